package cli_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestExportedGo(t *testing.T) {
	t.Parallel()
	repotest.Bin(t) // so that the packages are compiled once
	list := exec.Command("go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...")
	list.Dir, list.Stderr = repotest.Checkout(), os.Stderr
	out, err := list.Output()
	check(t, err)
	var facts []string
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if file == "" || strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(file) }).Import(path)
		check(t, err)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				for _, fact := range describe(pkg.Scope().Lookup(name)) {
					facts = append(facts, path+": "+fact)
				}
			}
		}
	}
	pin(t, "go", facts)
}

// describe gives a fact for a declaration, and one for each exported field and method.
func describe(o types.Object) (facts []string) {
	switch o := o.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", o.Name(), spell(o.Type()), o.Val())}
	case *types.Var:
		return []string{fmt.Sprintf("var %s %s", o.Name(), spell(o.Type()))}
	case *types.Func:
		return []string{"func " + o.Name() + strings.TrimPrefix(spell(o.Type()), "func")}
	}
	kind := spell(o.Type().Underlying())
	if s, ok := o.Type().Underlying().(*types.Struct); ok {
		kind = "struct"
		for f := range s.Fields() {
			if f.Exported() {
				facts = append(facts, fmt.Sprintf("field %s.%s %s", o.Name(), f.Name(), spell(f.Type())))
			}
		}
	}
	for _, receiver := range []types.Type{o.Type(), types.NewPointer(o.Type())} {
		for m := range types.NewMethodSet(receiver).Methods() {
			if m.Obj().Exported() {
				facts = append(facts, fmt.Sprintf("method (%s).%s%s", spell(receiver), m.Obj().Name(), strings.TrimPrefix(spell(m.Type()), "func")))
			}
		}
	}
	return append(facts, fmt.Sprintf("type %s %s", o.Name(), kind))
}

// spell writes a type without the names of parameters, which no caller depends on.
func spell(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		unnamed := func(list *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range list.Variables() {
				vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		t = types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}
