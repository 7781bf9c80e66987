package openai

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/tools"
)

// finalObject takes the answer out of the reasoning, sentences and fence around it: the last object with a key that
// the schema requires. It is nil in doubt, since a draft or an example that found nothing must not pass for the answer.
func finalObject(message string, schema json.RawMessage) []byte {
	if whole := reviewer.Unwrap([]byte(message)); json.Valid(whole) {
		return whole
	}
	var last, lastSetApart []byte
	for _, o := range objects(withoutReasoning(message)) {
		if !slices.ContainsFunc(gjson.GetBytes(schema, "required").Array(), func(key gjson.Result) bool { return o.has(key.Str) }) {
			continue
		}
		last = o.json
		if o.startsLine {
			lastSetApart = o.json
		}
	}
	if lastSetApart != nil && !bytes.Equal(last, lastSetApart) { // the one in a sentence may be a correction, or a remark
		return nil
	}
	return last
}

func withoutReasoning(message string) string {
	for _, tags := range [][2]string{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<reasoning>", "</reasoning>"}, {"[THINK]", "[/THINK]"}} {
		_, after, closed := strings.Cut(message, tags[1])
		if closed || strings.HasPrefix(strings.TrimSpace(message), tags[0]) {
			return after
		}
	}
	return message
}

// object is what starts at an opening brace in a message.
type object struct {
	json       json.RawMessage // nil if it is broken
	rest       string          // the message from the brace on
	startsLine bool
}

// objects leaves out those that lie within a whole one.
func objects(message string) (all []object) {
	for at := 0; at < len(message); at++ {
		if message[at] != '{' {
			continue
		}
		before := strings.TrimRight(message[:at], " \t")
		o := object{rest: message[at:], startsLine: before == "" || strings.HasSuffix(before, "\n")}
		_ = json.NewDecoder(strings.NewReader(o.rest)).Decode(&o.json)
		all = append(all, o)
		at += max(len(o.json)-1, 0)
	}
	return all
}

// has reports whether the object has the key. A broken one is read as far as it goes, with single quotes for double ones.
func (o object) has(key string) bool {
	if o.json != nil {
		return gjson.GetBytes(o.json, key).Exists()
	}
	return gjson.Get(o.rest, key).Exists() || strings.HasPrefix(strings.TrimLeft(o.rest, "{' \t\r\n"), key)
}

// spellsToolCall reports whether a message has a call of one of our tools as text, which its server did not take for one.
func spellsToolCall(message string) bool {
	return slices.ContainsFunc(objects(message), func(o object) bool {
		name := gjson.GetBytes(o.json, "name").Str
		return slices.ContainsFunc(tools.Definitions(), func(d tools.Definition) bool { return d.Name == name })
	})
}
