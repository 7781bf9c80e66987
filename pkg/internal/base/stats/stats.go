// Package stats holds the two pieces of statistics that our measurements need.
package stats

import "math"

// z is the normal quantile of a two-sided 95% interval.
const z = 1.959963984540054

// Wilson is the 95% score interval for hits out of n. With no trials it is all of 0 to 1.
func Wilson(hits, n int) (low, high float64) {
	if n <= 0 {
		return 0, 1
	}
	lower := func(hits, n float64) float64 {
		if hits == 0 {
			return 0
		}
		return (hits + z*z/2 - z*math.Sqrt(hits*(n-hits)/n+z*z/4)) / (n + z*z)
	}
	return lower(float64(hits), float64(n)), 1 - lower(float64(n-hits), float64(n))
}

// MinDiscordant is the fewest discordant pairs with which McNemar can fall below 0.05.
const MinDiscordant = 6

// McNemar is the two-sided p-value of the exact test on paired outcomes, where b pairs went one way
// and c the other. With no such pairs it is 1.
func McNemar(b, c int) float64 {
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	n, tail := b+c, 0.0
	for k := range min(b, c) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(1, 2*tail)
}
