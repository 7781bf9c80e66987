package stats

import (
	"math"
	"math/big"
	"testing"
)

// A Wilson bound is a rate from which the observed one lies exactly z standard errors away.
func TestWilsonBoundsSolveTheScoreEquation(t *testing.T) {
	for n := 1; n <= 60; n++ {
		for hits := range n + 1 {
			low, high := Wilson(hits, n)
			seen := float64(hits) / float64(n)
			if low < 0 || low > seen || high < seen || high > 1 || low == high {
				t.Fatalf("Wilson(%d, %d) = %v, %v", hits, n, low, high)
			}
			for _, p := range []float64{low, high} {
				if off := math.Abs(seen-p) - 1.959964*math.Sqrt(p*(1-p)/float64(n)); math.Abs(off) > 1e-6 {
					t.Fatalf("Wilson(%d, %d): bound %v is off by %v", hits, n, p, off)
				}
			}
		}
	}
	if low, high := Wilson(0, 0); low != 0 || high != 1 {
		t.Errorf("Wilson(0, 0) = %v, %v", low, high)
	}
}

func TestMcNemarAgreesWithExactArithmetic(t *testing.T) {
	for _, b := range []int{0, 1, 2, 5, 6, 17, 90, 700} {
		for _, c := range []int{0, 1, 3, 17, 120, 800} {
			tail := new(big.Int)
			for k := range min(b, c) + 1 {
				tail.Add(tail, new(big.Int).Binomial(int64(b+c), int64(k)))
			}
			want, _ := new(big.Rat).SetFrac(tail.Lsh(tail, 1), new(big.Int).Lsh(big.NewInt(1), uint(b+c))).Float64()
			if want = min(want, 1); math.Abs(McNemar(b, c)-want) > 1e-9*want {
				t.Errorf("McNemar(%d, %d) = %v, want %v", b, c, McNemar(b, c), want)
			}
		}
	}
	if McNemar(MinDiscordant, 0) >= 0.05 || McNemar(MinDiscordant-1, 0) < 0.05 {
		t.Error("MinDiscordant is not where the test first reaches 0.05")
	}
}
