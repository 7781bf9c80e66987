package probes

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"blind-review/pkg/strip"
)

const maxProfile = 256 << 20

// profile is a coverage file, read.
type profile struct {
	path    string             // absolute
	files   map[string][]block // by the name that the file gives them
	sources []string           // Cobertura's folders, from which those names start
	golang  bool               // the names are import paths
}

// block is a run of lines that a test run did or did not reach.
type block struct {
	from, to int
	hit      bool
}

var lcovRecord = regexp.MustCompile(`(?im)^\s*SF\s*:`)

// read takes a Go profile, LCOV or Cobertura XML, whatever the file is called.
func (p *profile) read(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("%w; check the path", cmp.Or(errors.Unwrap(err), err))
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxProfile+1))
	if err != nil {
		return fmt.Errorf("%w; name the report itself", cmp.Or(errors.Unwrap(err), err))
	}
	if len(data) > maxProfile {
		return errors.New("it is over 256 MB; measure only the packages that changed")
	}
	if data, err = strip.Decode(data); err != nil {
		return errors.New("it is not text; export it as a Go profile, LCOV or Cobertura XML")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	switch start := strings.TrimSpace(text); {
	case start == "":
		return errors.New("it is empty; run the tests with coverage first")
	case start[0] == '<':
		err = p.cobertura(start)
	case goMode.MatchString(start):
		p.golang, err = true, eachLine(text, p.goLine)
	case lcovRecord.MatchString(text):
		err = p.lcov(text)
	default:
		return errors.New("it is not a Go profile (mode: ...), LCOV (SF:...) or Cobertura XML; export it as one of those")
	}
	if err == nil && len(p.files) == 0 {
		return errors.New("it has no line data; run the tests with coverage first")
	}
	return err
}

// eachLine gives read the lines that are not blank, and stops at the first that it refuses.
func eachLine(text string, read func(line string) bool) error {
	n := 0
	for line := range strings.Lines(text) {
		n++
		line = strings.TrimSpace(line)
		if line != "" && !read(line) {
			return fmt.Errorf("line %d is damaged (%.80q); write the file again", n, line)
		}
	}
	return nil
}

// add records a block from the text of its numbers, and reports whether they were numbers.
func (p *profile) add(name, from, to, hits string) bool {
	first, err1 := strconv.Atoi(strings.TrimSpace(from))
	last, err2 := strconv.Atoi(strings.TrimSpace(to))
	count, err3 := strconv.ParseFloat(strings.TrimSpace(hits), 64)
	if name == "" || errors.Join(err1, err2, err3) != nil || last < first {
		return false
	}
	p.files[name] = append(p.files[name], block{first, last, count != 0}) // a counter that overflowed is negative
	return true
}

var (
	goMode  = regexp.MustCompile(`(?i)^mode\s*:`)
	goBlock = regexp.MustCompile(`^(\d+)\.\d+,(\d+)\.\d+\s+(\d+)\s+(\d+)$`)
)

func (p *profile) goLine(line string) bool {
	if goMode.MatchString(line) { // profiles joined with cat have several
		return true
	}
	colon := strings.LastIndexByte(line, ':')
	m := goBlock.FindStringSubmatch(line[colon+1:])
	return colon > 0 && m != nil && (m[3] == "0" || p.add(line[:colon], m[1], m[2], m[4]))
}

func (p *profile) lcov(text string) error {
	name := ""
	err := eachLine(text, func(line string) bool {
		key, value, _ := strings.Cut(line, ":")
		switch strings.ToUpper(strings.TrimSpace(key)) {
		case "SF":
			name = strings.TrimSpace(value)
		case "END_OF_RECORD":
			name = ""
		case "DA":
			fields := strings.Split(value, ",")
			return len(fields) >= 2 && p.add(name, fields[0], fields[0], fields[1])
		}
		return true
	})
	if err == nil && name != "" {
		return fmt.Errorf("it stops in the middle of %.80q, with no end_of_record; write the file again", name)
	}
	return err
}

func (p *profile) cobertura(text string) error {
	d := xml.NewDecoder(strings.NewReader(text))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // it is UTF-8 by now
	name, root := "", true
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w; write the file again", err)
		}
		e, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		attr := map[string]string{}
		for _, a := range e.Attr {
			attr[strings.ToLower(a.Name.Local)] = a.Value
		}
		switch tag := strings.ToLower(e.Name.Local); {
		case root && tag != "coverage", tag == "project":
			return errors.New("it is XML, but not Cobertura's (JaCoCo and Clover differ); export it as Cobertura or LCOV")
		case tag == "source":
			var source string
			if err := d.DecodeElement(&source, &e); err != nil {
				return fmt.Errorf("%w; write the file again", err)
			}
			p.sources = append(p.sources, strings.TrimSpace(source))
		case tag == "class":
			name = strings.TrimSpace(attr["filename"])
		case tag == "line" && !p.add(name, attr["number"], attr["number"], attr["hits"]):
			line, _ := d.InputPos()
			return fmt.Errorf("line %d has a <line> without a file, a number or hits; write the file again", line)
		}
		root = false
	}
}
