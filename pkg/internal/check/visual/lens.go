package visual

import (
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/strip"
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
	data, err = strip.Decode(data)
	text := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil || text == "" || len(text) > maxLens {
		return "", fmt.Errorf("%s is empty, over 32 KB or not text; write what to look for in Markdown, with a heading for each dimension", file)
	}
	return text, nil
}

// readOwn returns the map or a lens, or nil if there is no such file. A lens is sent to the model,
// so a link must not make one of a file outside the repo, or of a secret.
func (b *bounds) readOwn(name string) ([]byte, error) {
	real, folder, err := b.open(filepath.Join(b.root, name))
	if err != nil || folder != b.root {
		return nil, fmt.Errorf("%s is a link out of the repo, or to a private file; replace it with the file itself", name)
	}
	return config.ReadFile(real)
}
