package agenteval

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	errNotObject = errors.New("not a JSON object")
	errNotV1     = errors.New("not an agent-eval v1 record")
	errNoID      = errors.New("a record without an id")
	errType      = errors.New("an unknown type of record")
	errVerdict   = errors.New("an unknown verdict")
)

// object parses one line. Its strings share the line's memory.
func object(line string) (gjson.Result, error) {
	const shallow = 1 << 16 // gjson recurses without limit, and encoding/json does not
	if !strings.HasPrefix(line, "{") || len(line) <= shallow && !gjson.Valid(line) || len(line) > shallow && !json.Valid([]byte(line)) {
		return gjson.Result{}, errNotObject
	}
	return gjson.Parse(line), nil
}

// decode reads one line of the ledger. A bench run, which is of no use here, gives nil.
func decode(line string) (Record, error) {
	obj, err := object(line)
	if err != nil {
		return nil, err
	}
	if obj.Get("schema_version").Num != 1 {
		return nil, errNotV1
	}
	name := obj.Get("type").Str
	kind, ok := kinds[name]
	if name == "bench_run" {
		return nil, nil
	} else if !ok {
		return nil, errType
	}
	record := kind.fill(obj)
	if record.header().ID == "" {
		return nil, errNoID
	}
	if v, ok := record.(*Verdict); ok && !v.Verdict.Dismisses() && v.Verdict != Accepted && v.Verdict != LikelyAddressed && v.Verdict != Duplicate {
		return nil, errVerdict
	}
	return record, nil
}

// layout is a record's type with its fields by JSON name. Filling one from gjson is several times
// as fast as encoding/json, and an odd value costs one field rather than the record.
type layout struct {
	record reflect.Type
	fields map[string][]int
}

var kinds = layouts(&Run{}, &Finding{}, &Verdict{}, &Escape{})

func layouts(records ...Record) map[string]layout {
	all := map[string]layout{}
	for _, r := range records {
		l := layout{reflect.TypeOf(r).Elem(), map[string][]int{}}
		for _, f := range reflect.VisibleFields(l.record) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
				l.fields[name] = f.Index
			}
		}
		all[r.kind()] = l
	}
	return all
}

func (l layout) fill(obj gjson.Result) Record {
	record := reflect.New(l.record)
	for name, value := range obj.ForEach {
		index, known := l.fields[name.Str]
		if !known || value.Type == gjson.Null {
			continue
		}
		switch field := record.Elem().FieldByIndex(index); field.Kind() {
		case reflect.String:
			field.SetString(value.String())
		case reflect.Bool:
			field.SetBool(value.Bool())
		case reflect.Float64:
			field.SetFloat(value.Float())
		case reflect.Pointer:
			field.Set(reflect.ValueOf(new(value.Int())))
		default:
			field.SetInt(value.Int())
		}
	}
	return record.Interface().(Record)
}
