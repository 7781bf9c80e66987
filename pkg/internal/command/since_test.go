package command

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	now := time.Date(2026, 3, 15, 12, 0, 0, 0, zone)
	for typed, want := range map[string]string{
		"7d": "2026-03-08 12:00", " 7 Days ": "2026-03-08 12:00", "2.weeks.ago": "2026-03-01 12:00", "1 week ago": "2026-03-08 12:00",
		"36h": "2026-03-14 00:00", "30min": "2026-03-15 11:30", "2026-01-31": "2026-01-31 00:00", "2026-01-31 09:30": "2026-01-31 09:30",
		"Yesterday": "2026-03-14 00:00", "today": "2026-03-15 00:00", "1 month": "2026-02-13 12:00",
		"2026-01-31T09:30:00Z": "2026-01-31 11:30",
		"7":                    "", "3m": "", "-1d": "", "01/02/2026": "", "2026-02-30": "",
	} {
		got, err := parseSince(typed, now)
		if (err != nil) != (want == "") || err == nil && got.In(zone).Format("2006-01-02 15:04") != want {
			t.Errorf("parseSince(%q) = %v, %v; want %q", typed, got, err, want)
		}
	}
}
