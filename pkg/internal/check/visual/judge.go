package visual

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/strip"
)

// What a side turns out to be, and the third outcome.
const (
	candidate = "candidate"
	reference = "reference"
	tie       = "tie"
)

const blocking = "blocking"

const mark = `{"type":"number","minimum":0,"maximum":10}`

// The findings come first, so that a model looks before it decides.
const answerSchema = `{"type":"object","required":["findings","score","winner"],"properties":{` +
	`"findings":{"type":"array","items":{"type":"object","required":["dimension","weaker","observation","severity"],"properties":{` +
	`"dimension":{"type":"string"},"weaker":{"type":"string","enum":["A","B"]},"observation":{"type":"string"},` +
	`"severity":{"type":"string","enum":["blocking","advisory"]}}}},` +
	`"score":{"type":"object","required":["A","B"],"properties":{"A":` + mark + `,"B":` + mark + `}},` +
	`"winner":{"type":"string","enum":["A","B","tie"]}}}`

type answer struct {
	Winner   string
	Score    struct{ A, B float64 }
	Findings []struct{ Dimension, Weaker, Observation, Severity string }
}

// bothWays asks about two images twice, the second time with their places swapped.
func bothWays(r *review.Review, lens string, a, b []byte) []*review.Call {
	ask := func(first, second []byte) *review.Call {
		return r.NewCall(critic, reviewer.Request{
			Schema: []byte(answerSchema),
			Prompt: "The first image is A and the second is B. Judge them through this lens.\n\n" + lens + "\n",
			Images: []string{base64.StdEncoding.EncodeToString(first), base64.StdEncoding.EncodeToString(second)},
		})
	}
	calls := []*review.Call{ask(a, b), ask(b, a)}
	if bytes.Equal(a, b) {
		calls[1].Request.Repetition++
	}
	return calls
}

// key says what A and B are.
type key struct{ A, B string }

func (k key) side(letter string) string {
	return cmp.Or(map[string]string{"A": k.A, "B": k.B}[letter], tie)
}

// drawSides tosses a coin for the two sides, and writes them to dir with their key. The draw stands
// for as long as the folder does.
func drawSides(dir string, images map[string][]byte) error {
	k := key{candidate, reference}
	if rand.IntN(2) == 1 {
		k = key{reference, candidate}
	}
	return errors.Join(
		store.Write(filepath.Join(dir, "A.png"), images[k.A]),
		store.Write(filepath.Join(dir, "B.png"), images[k.B]),
		store.WriteJSON(filepath.Join(dir, "key.json"), k))
}

// questions reads the images in dir, and not their key.
func questions(r *review.Review, dir, lens string) ([]*review.Call, error) {
	a, errA := os.ReadFile(filepath.Join(dir, "A.png"))
	b, errB := os.ReadFile(filepath.Join(dir, "B.png"))
	return bothWays(r, lens, a, b), cmp.Or(errA, errB)
}

// unblind opens the key in dir, and makes one judgement of the two answers.
func unblind(dir string, view viewport, calls []*review.Call) (View, error) {
	var first, second answer
	if !calls[0].Decode(&first) || !calls[1].Decode(&second) {
		return View{}, cmp.Or(calls[0].Err, calls[1].Err)
	}
	var k key
	if err := store.ReadJSON(filepath.Join(dir, "key.json"), &k); err != nil {
		return View{}, fmt.Errorf("the key to the images is lost (%w); run the critic again", err)
	}
	swapped := key{k.B, k.A}
	scores := map[string]float64{k.A: rounded((first.Score.A + second.Score.B) / 2), k.B: rounded((first.Score.B + second.Score.A) / 2)}
	images := map[string]string{k.A: filepath.Join(dir, "A.png"), k.B: filepath.Join(dir, "B.png")}
	v := View{
		viewport: view, Winner: tie, Answers: []string{k.side(first.Winner), swapped.side(second.Winner)},
		Score: Sides[float64]{scores[candidate], scores[reference]}, Images: Sides[string]{images[candidate], images[reference]},
		Findings: []Fault{},
	}
	if v.Answers[0] == v.Answers[1] {
		v.Winner = v.Answers[0]
	}
	// The second answer mostly says the same in other words. What it adds is a dimension, or a graver view of one.
	said := first.faults(k)
	v.Findings = append(v.Findings, said...)
	for _, f := range second.faults(swapped) {
		if i := slices.IndexFunc(v.Findings, func(o Fault) bool { return o.Observation == f.Observation }); i >= 0 {
			if f.Severity == blocking {
				v.Findings[i].Severity = blocking
			}
		} else if !slices.ContainsFunc(said, func(o Fault) bool { return o.Dimension == f.Dimension && o.rank() >= f.rank() }) {
			v.Findings = append(v.Findings, f)
		}
	}
	slices.SortStableFunc(v.Findings, func(a, b Fault) int { return b.rank() - a.rank() })
	return v, nil
}

var namedImage = regexp.MustCompile(`\b(?:[Ii]mage|[Ss]ide) ([AB])\b`)

// faults returns what the answer holds against the candidate.
func (a answer) faults(k key) (faults []Fault) {
	const most = 12
	for _, f := range a.Findings {
		text := namedImage.ReplaceAllStringFunc(f.Observation, func(name string) string { return "the " + k.side(name[len(name)-1:]) })
		text = inert.Line(text, 600)
		if k.side(f.Weaker) == candidate && text != "" {
			faults = append(faults, Fault{inert.Line(strings.ToLower(f.Dimension), 40), text, f.Severity})
		}
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return b.rank() - a.rank() })
	return faults[:min(len(faults), most)]
}

// rounded rounds away the error of binary fractions, by which 4.4 - 4.1 is more than 0.3.
func rounded(score float64) float64 { return math.Round(score*1000) / 1000 }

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
