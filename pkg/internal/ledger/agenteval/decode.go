package agenteval

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"
)

// Why a line is skipped.
var (
	errNotObject = errors.New("not a JSON object")
	errNotV1     = errors.New("not an agent-eval v1 record")
	errNoID      = errors.New("a record without an id")
	errType      = errors.New("an unknown type of record")
	errVerdict   = errors.New("an unknown verdict")
)

// decode reads one line of the ledger. A bench run, which is of no use here, gives nil.
func decode(line []byte) (Record, error) {
	var record Record = &Header{}
	switch gjson.GetBytes(line, "type").Str {
	case "review_run":
		record = &Run{}
	case "finding":
		record = &Finding{}
	case "verdict":
		record = &Verdict{}
	case "escape":
		record = &Escape{}
	}
	if line[0] != '{' || unmarshal(line, record) != nil {
		return nil, errNotObject
	}
	switch h := record.header(); {
	case h.SchemaVersion != 1:
		return nil, errNotV1
	case h.Type == "bench_run":
		return nil, nil
	case record.kind() == "":
		return nil, errType
	case h.ID == "":
		return nil, errNoID
	}
	if v, ok := record.(*Verdict); ok && !slices.Contains(verdicts, v.Verdict) {
		return nil, errVerdict
	}
	return record, nil
}

// unmarshal is json.Unmarshal for what other programs write: 7.0 is a whole number, and a value
// of the wrong type costs its field rather than the record.
func unmarshal(line []byte, record Record) error {
	err := json.Unmarshal(line, record)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); !wrongType {
		return err
	}
	var fields any
	_ = json.Unmarshal(line, &fields) // the line is valid JSON
	plain, _ := json.Marshal(fields)
	_ = json.Unmarshal(plain, record)
	return nil
}
