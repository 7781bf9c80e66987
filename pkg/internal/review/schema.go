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
	`"assumption":{"type":"string"},` +
	`"against":{"type":["object","null"],"required":["source","quote"],"properties":{` +
	`"source":{"type":"string","enum":["request","rule","closing"]},"quote":{"type":"string"}}}}}}}}`

func verdictsSchema(claims []*Located) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","required":["verdicts"],"properties":{"verdicts":{"type":"array","items":{"type":"object",`+
		`"required":["id","verdict","reason"],"properties":{"id":%s,"reason":{"type":"string"},`+
		`"verdict":{"type":"string","enum":["confirmed","refuted","unsure","requested"]},"severity":%s,"same_as":{"type":["string","null"]},`+
		`"proof":{"type":["object","null"],"required":["path","line","quote"],`+
		`"properties":{"path":{"type":"string"},"line":{"type":"integer"},"quote":{"type":"string"}}},`+
		`"request_quote":{"type":["string","null"]}}}}}}`, LabelSchema(claims), level)
}

// LabelSchema is the schema of a string that names one of the claims.
func LabelSchema(claims []*Located) []byte {
	var labels []string
	for _, c := range claims {
		labels = append(labels, c.Label)
	}
	schema, _ := json.Marshal(struct { // strings always encode
		Type string   `json:"type"`
		Enum []string `json:"enum"`
	}{"string", labels})
	return schema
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
	Against    *Against `json:"against,omitempty"`
}

type ruling struct {
	ID           string    `json:"id"`
	Verdict      Verdict   `json:"verdict"`
	SameAs       string    `json:"same_as"`
	Reason       string    `json:"reason"`
	Proof        *Citation `json:"proof"`
	Severity     Severity  `json:"severity"`
	RequestQuote string    `json:"request_quote"`
}

// Citation is a line as a reviewer quoted it. Nothing in it is trusted.
type Citation struct {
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
