package reviewer

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"blind-review/pkg/internal/base/store"
)

func todayFile() string { return store.Path("spend", time.Now().Format(time.DateOnly)) }

// SpentToday is what all reviews have cost since local midnight.
func SpentToday() (usd float64) {
	data, _ := os.ReadFile(todayFile())
	for field := range bytes.FieldsSeq(data) {
		if n, err := strconv.ParseFloat(string(field), 64); err == nil && n > 0 {
			usd += n
		}
	}
	return usd
}

// recordSpend adds to today's total. One short append is atomic, so reviews need no lock.
// A disk that refuses it fails the report too, and the user is told of that.
func recordSpend(usd float64) {
	if usd <= 0 {
		return
	}
	if err := os.MkdirAll(store.Path("spend"), 0o700); err != nil {
		return
	}
	f, err := os.OpenFile(todayFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	_, _ = fmt.Fprintf(f, "\n%.6f", usd)
	_ = f.Close()
}
