package visual

import (
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// lensDir holds a project's own lenses as NAME.md, and their fixtures under NAME/.
const lensDir = "design/prototype/lenses"

const maxLens = 32 << 10

//go:embed lenses
var builtIn embed.FS

// loadLens returns the text of the project's lens of that name, or else of the built-in one.
func loadLens(name string, read func(path string) ([]byte, error)) (string, error) {
	file := lensDir + "/" + name + ".md"
	data, err := read(file)
	if err != nil {
		return "", err
	}
	if data == nil {
		if data, err = fs.ReadFile(builtIn, "lenses/"+strings.ToLower(name)+".md"); err != nil {
			return "", fmt.Errorf("there is no lens named %q; write %s, or use the built-in lens, ui", name, file)
		}
	}
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if !utf8.Valid(data) {
		data, _ = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	text := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if text == "" || len(text) > maxLens || strings.Contains(text, "\x00") {
		return "", fmt.Errorf("%s is empty, over 32 KB or not text; write what to look for in Markdown, with a heading for each dimension", file)
	}
	return text, nil
}

// readOwn returns the map or a lens, or nil if there is no such file. A lens is sent to the model,
// so a link must not make one of a file outside the repo, or of a secret.
func readOwn(root, name string) ([]byte, error) {
	real := change.Real(filepath.Join(root, name))
	if rel, inside := change.Within(root, real); !inside || private(rel) {
		return nil, fmt.Errorf("%s is a link out of the repo, or to a private file; replace it with the file itself", name)
	}
	return config.ReadFile(real)
}
