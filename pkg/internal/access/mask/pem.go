package mask

import "strings"

var (
	keyHeader = lazy(`^-----BEGIN[ A-Z0-9]*(?:PRIVATE KEY|STATIC KEY|Static key)[ A-Z0-9]*-----`)
	keyFooter = lazy(`^(?:\W|\\[nr])*?-----END`)
)

// privateKeys finds the lines of a PEM private key, however they are quoted and joined.
func (s *scanner) privateKeys() {
	const fullLine, longestGap = 32, 160
	for begin := range s.each("-----begin") {
		header := keyHeader().FindString(s.after(begin, 80))
		if header == "" {
			continue
		}
		s.unsure = true
		last, started, first := begin+len(header), false, true
		for at := last; at < min(last+longestGap, len(s.text)) && !strings.HasPrefix(s.text[at:], "-----"); at++ {
			if s.text[at] == '\\' && s.at(at+1) != '/' {
				at++
				continue
			}
			end := at
			for isBase64(s.at(end)) || s.at(end) == '\\' && s.at(end+1) == '/' {
				end++
			}
			run := s.text[at:end]
			isLine := len(run) >= fullLine || first && len(run) >= 20 || len(run) >= 16 && isRandom(run)
			isLast := len(run) >= 4 && (started || len(run) >= 16) && (strings.Contains(run, "=") || keyFooter().MatchString(s.ahead(end, longestGap)))
			if isLine || isLast {
				s.add(at, end)
				last, started = end, true
			}
			first = first && len(run) < 4
			at = max(at, end-1)
		}
	}
}
