package strip

import (
	"encoding/json"
	"strings"
	"testing"
)

// Python compiles each pair of source and stripped text, and prints the faults and then how many sources were valid.
const compilePairs = `
import json, sys, warnings
warnings.simplefilter("ignore")
valid = 0
for source, stripped in json.load(sys.stdin):
    try:
        compile(source, "source", "exec")
    except SyntaxError:
        continue
    valid += 1
    try:
        compile(stripped, "stripped", "exec")
    except SyntaxError as e:
        print(repr(source), repr(stripped), e)
print("enough" if valid > 2000 else valid)
`

func TestStrippedPythonCompiles(t *testing.T) {
	literals := []string{
		`"GONE"`, `''`, `b'GONE'`, `f"GONE {{}}"`, `f"{x}"`, `r"GONE\""`, `u'GONE é'`, `""""""`, `'''GONE'''`,
		"\"\"\"GONE\n  GONE\n\"\"\"", "rb'''GONE\\\n'''", "f'''GONE\n'''", "'GONE\\\nGONE'", "'GONE\\\\\\\n'",
	}
	shapes := []string{"§", "§ §", "§§", "(§)", "(\n§ # c \\\n  §\n)", "((§) )", "§ \\\n  §", "§ \\\n", "(§) \\\n"}
	places := []string{
		"¶", "¶\nfrom __future__ import annotations\n", "¶; from __future__ import annotations\n", "¶;\n", "def f():\n    ¶\n", "def f():\n\t¶ # c\n\treturn 1\n",
		"class A: ¶\nx = 1\n", "if x: ¶\nelse: ¶\n", "def f():\n    x = 1; ¶; return x\n", "try:\n    ¶\nfinally:\n    \\\n    ¶\n",
	}
	var pairs [][2]string
	for i, literal := range literals {
		for _, shape := range shapes {
			for n, place := range places {
				statement := strings.Replace(strings.Replace(shape, "§", literal, 1), "§", literals[(i+n)%len(literals)], 1)
				source := strings.ReplaceAll(place, "¶", statement)
				for _, text := range []string{source, strings.ReplaceAll(source, "\n", "\r\n")} {
					stripped := "(withheld" // a fault only if the source is valid
					if r, err := File("a.py", []byte(text)); err == nil {
						stripped = string(r.Code)
					}
					pairs = append(pairs, [2]string{text, stripped})
				}
			}
		}
	}
	input, err := json.Marshal(pairs)
	if err != nil {
		t.Fatal(err)
	}
	if got := output(t, string(input), "python3", "-c", compilePairs); got != "enough" {
		t.Error(got)
	}
}
