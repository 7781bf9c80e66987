// Package relay leaves requests in a folder, for a host that runs reviewers itself or for a person.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/folder"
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

func (dir relay) Ask(ctx context.Context, r reviewer.Request) (answer reviewer.Answer, err error) {
	if r.Tree != nil {
		r.Dir, err = dir.layOut(ctx, r.Tree)
		if err != nil {
			return answer, err
		}
	}
	answer, err = dir.exchange(r)
	answer.Dir = r.Dir
	return answer, err
}

// layOut keeps the folder for as long as the requests, unless its path would then name the repo and lead into it.
func (dir relay) layOut(ctx context.Context, tree *access.Tree) (string, error) {
	out := change.Real(string(dir))
	if _, inRepo := change.Within(tree.Root, out); inRepo {
		return folder.Lasting(ctx, tree)
	}
	return folder.In(ctx, tree, filepath.Join(out, "folders"))
}

func (dir relay) exchange(r reviewer.Request) (reviewer.Answer, error) {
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
