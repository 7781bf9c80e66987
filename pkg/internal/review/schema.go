package review

import (
	"encoding/json"
	"fmt"
)

// The schemas are written out, not derived, because their every character is sent with every call.

const level = `{"type":"string","enum":["high","medium","low"]}`

// FindingsSchema is the answer of a pass that looks for defects.
const FindingsSchema = `{"type":"object","required":["findings"],"properties":{"findings":{"type":"array","items":{"type":"object",` +
	`"required":["path","side","line","quote","severity","confidence","category","claim","evidence"],"properties":{` +
	`"path":{"type":"string"},` +
	`"side":{"type":"string","enum":["+","-"],"description":"- only for a removed row"},` +
	`"line":{"type":"integer"},` +
	`"quote":{"type":"string","description":"the code on that line"},` +
	`"severity":` + level + `,"confidence":` + level + `,` +
	`"category":{"type":"string"},` +
	`"claim":{"type":"string","description":"what is wrong, in one short sentence"},` +
	`"evidence":{"type":"string","description":"the failing input or path and its outcome, in two sentences at most"},` +
	`"assumption":{"type":"string"}}}}}}`

const quoteSchema = `{"type":["object","null"],"required":["path","line","quote"],` +
	`"properties":{"path":{"type":"string"},"line":{"type":"integer"},"quote":{"type":"string"}}}`

func verdictsSchema(ids []string) json.RawMessage {
	enum, _ := json.Marshal(ids)
	return fmt.Appendf(nil, `{"type":"object","required":["verdicts"],"properties":{"verdicts":{"type":"array","items":{"type":"object",`+
		`"required":["id","verdict","reason"],"properties":{`+
		`"id":{"type":"string","enum":%s},"reason":{"type":"string"},`+
		`"verdict":{"type":"string","enum":["confirmed","refuted","unsure"]},"same_as":{"type":["string","null"]},`+
		`"proof":%s,"comment":%[2]s}}}}}`, enum, quoteSchema)
}

// Claim is one finding as a reviewer gave it. Nothing in it is trusted.
type Claim struct {
	Path       string   `json:"path"`
	Side       string   `json:"side"`
	Line       number   `json:"line"`
	Quote      string   `json:"quote"`
	Severity   Severity `json:"severity"`
	Confidence string   `json:"confidence"`
	Category   string   `json:"category"`
	Claim      string   `json:"claim"`
	Evidence   string   `json:"evidence"`
	Assumption string   `json:"assumption,omitempty"`
}

type ruling struct {
	ID      string    `json:"id"`
	Verdict Verdict   `json:"verdict"`
	SameAs  string    `json:"same_as"`
	Reason  string    `json:"reason"`
	Proof   *citation `json:"proof"`
	Comment *citation `json:"comment"`
}

type citation struct {
	Path  string `json:"path"`
	Line  number `json:"line"`
	Quote string `json:"quote"`
}

// number is a line number. To a schema 12.0 and 1e30 are integers too; no file has the second.
type number int

func (n *number) UnmarshalJSON(data []byte) error {
	var f float64
	err := json.Unmarshal(data, &f)
	*n = number(max(-1e9, min(f, 1e9)))
	return err
}
