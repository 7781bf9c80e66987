package command

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/ledger"
)

// logScope is the flags that narrow the logs.
type logScope struct{ repo, since string }

func (s *logScope) flags(c *cobra.Command, repo string) {
	c.Flags().StringVar(&s.repo, "repo", repo, "only the repository in this `DIR`, with all its work trees")
	c.Flags().StringVar(&s.since, "since", "", "only from this `TIME` on: a date such as 2026-01-31, or an age such as 12h, 7d or 2w")
}

func (s logScope) filter() (f ledger.Filter, err error) {
	if s.repo != "" {
		f.Root, err = projectRoot(s.repo)
	}
	if err == nil && s.since != "" {
		f.Since, err = parseSince(s.since, time.Now())
	}
	return f, err
}

// A bare "m" is no unit, since it could be minutes or months.
var ageUnits = map[string]time.Duration{
	"min": time.Minute, "minute": time.Minute, "h": time.Hour, "hour": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "w": 7 * 24 * time.Hour, "week": 7 * 24 * time.Hour, "month": 30 * 24 * time.Hour,
}

// parseSince reads an age, or a time. One without a zone is local.
func parseSince(typed string, now time.Time) (time.Time, error) {
	typed = strings.TrimSpace(typed)
	if days := slices.Index([]string{"today", "yesterday"}, strings.ToLower(typed)); days >= 0 {
		return time.Date(now.Year(), now.Month(), now.Day()-days, 0, 0, 0, 0, now.Location()), nil
	}
	age := regexp.MustCompile(`^(\d{1,4})[ .]?([a-z]+?)s?(?:[ .]ago)?$`).FindStringSubmatch(strings.ToLower(typed))
	if age != nil && ageUnits[age[2]] != 0 {
		n, _ := strconv.Atoi(age[1]) // the pattern allows only digits
		return now.Add(-time.Duration(n) * ageUnits[age[2]]), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if at, err := time.ParseInLocation(layout, typed, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since cannot be %q; give a date such as 2026-01-31, or an age such as 30min, 12h, 7d or 2w", typed)
}
