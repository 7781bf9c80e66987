package reviewer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"blind-review/pkg/internal/base/store"
)

// relay leaves requests in a folder, for a host that runs reviewers itself or for a person.
type relay string

// ID names a request by its content and its repetition.
func (r Request) ID() string { return store.Key(fmt.Sprintf("%s%d", r.JSON(), r.Repetition)) }

func (dir relay) files(r Request) (request, answer string) {
	name := r.ID() + ".json"
	return filepath.Join(string(dir), "requests", name), filepath.Join(string(dir), "answers", name)
}

func (dir relay) Ask(_ context.Context, r Request) (Answer, error) {
	request, answer := dir.files(r)
	asked, err := os.Stat(request)
	if err != nil {
		err = errors.Join(store.Write(request, r.JSON()), os.MkdirAll(filepath.Dir(answer), 0o700))
		if err == nil {
			asked, err = os.Stat(request)
		}
		if err != nil {
			return Answer{}, fmt.Errorf("cannot write the request: %w; choose another --out", err)
		}
	}
	answered, err := os.Stat(answer)
	if errors.Is(err, fs.ErrNotExist) {
		return Answer{}, ErrWaiting
	}
	data, readErr := os.ReadFile(answer)
	if err := errors.Join(err, readErr); err != nil {
		return Answer{}, err
	}
	return Answer{JSON: unwrap(data), Cost: Cost{Calls: 1}, Asked: asked.ModTime(), Answered: answered.ModTime()}, nil
}
