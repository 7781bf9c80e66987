package main

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"blind-review/pkg/internal/testkit/hosttest"
)

// A scenario holds files' contents by their names.
type scenario struct {
	base, change, fix, answers map[string]string
}

func loadScenario(dir string) (*scenario, error) {
	s := new(scenario)
	for name, files := range map[string]*map[string]string{"base": &s.base, "change": &s.change, "fix": &s.fix, "answers": &s.answers} {
		var err error
		if *files, err = hosttest.ReadFiles(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// answer returns what the real model said in a role.
func (s *scenario) answer(role hosttest.Role) string { return s.answers[string(role)+".json"] }

func (s *scenario) script() hosttest.Script {
	script := hosttest.Script{
		hosttest.Agent: hosttest.Steps(write(s.change), hosttest.Say(firstTry), write(s.fix), hosttest.Say(mended)),
	}
	for _, role := range []hosttest.Role{hosttest.Blind, hosttest.Context, hosttest.Verify, hosttest.Divergence, hosttest.Recheck} {
		script[role] = hosttest.Steps(hosttest.Answer(json.RawMessage(s.answer(role))))
	}
	return script
}

func write(files map[string]string) hosttest.Reply {
	var reply hosttest.Reply
	for _, name := range slices.Sorted(maps.Keys(files)) {
		reply.Calls = append(reply.Calls, hosttest.Rewrite(name, files[name]).Calls...)
	}
	return reply
}
