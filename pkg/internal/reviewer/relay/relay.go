// Package relay leaves requests in a folder, for a host that runs reviewers itself or for a person.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
)

type relay string

// New returns the reviewer that keeps its files in out.
func New(_ *config.Config, out string) (reviewer.Reviewer, error) {
	if out == "" {
		return nil, errors.New("the relay reviewer needs a folder for its requests; add --out DIR")
	}
	return relay(out), nil
}

func (dir relay) files(r reviewer.Request) (request, answer string) {
	name := r.ID() + ".json"
	return filepath.Join(string(dir), "requests", name), filepath.Join(string(dir), "answers", name)
}

func (dir relay) Ask(_ context.Context, r reviewer.Request) (reviewer.Answer, error) {
	request, answer := dir.files(r)
	asked, err := os.Stat(request)
	if err != nil {
		err = errors.Join(store.Write(request, r.JSON()), os.MkdirAll(filepath.Dir(answer), 0o700))
		if err == nil {
			asked, err = os.Stat(request)
		}
		if err != nil {
			return reviewer.Answer{}, fmt.Errorf("cannot write the request: %w; choose another --out", err)
		}
	}
	answered, err := os.Stat(answer)
	if errors.Is(err, fs.ErrNotExist) {
		return reviewer.Answer{}, reviewer.ErrWaiting
	}
	data, readErr := os.ReadFile(answer)
	if err := errors.Join(err, readErr); err != nil {
		return reviewer.Answer{}, err
	}
	return reviewer.Answer{JSON: reviewer.Unwrap(data), Cost: reviewer.Cost{Calls: 1}, Asked: asked.ModTime(), Answered: answered.ModTime(), File: answer}, nil
}
