package hosttest

import "sync"

// A Script says how each role is answered. A role left out gets the dullest
// answer there is: the agent says "Done." and a reviewer finds nothing.
type Script map[Role]Responder

// A Responder answers a request. It may be called from several goroutines.
type Responder func(*Request) Reply

// A Reply is a model's turn, or a failure in its place.
type Reply struct {
	Text   string
	Calls  []Call
	Status int               // an HTTP error to send instead, with Text as its message
	Header map[string]string // of that error
	After  <-chan struct{}   // if set, nothing is sent until it is closed
}

// A Call is a use of a tool. Input is marshalled as JSON.
type Call struct {
	Tool  string
	Input any
}

// Say is a reply in prose, which ends the model's turn.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls one tool.
func Use(tool string, input any) Reply { return Reply{Calls: []Call{{tool, input}}} }

// Rewrite is a reply that replaces a file, having read it as the CLI requires.
func Rewrite(path, content string) Reply {
	return Reply{Calls: []Call{
		{"Read", object{"file_path": path}},
		{"Write", object{"file_path": path, "content": content}},
	}}
}

// Answer is a reviewer's structured answer.
func Answer(answer any) Reply { return Use(answerTool, answer) }

// Hang is a reply that never comes.
func Hang() Reply { return Reply{After: make(chan struct{})} }

// Steps gives the replies in order, then repeats the last.
func Steps(replies ...Reply) Responder {
	var mu sync.Mutex
	return func(*Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		next := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return next
	}
}

func (s Script) reply(r *Request) Reply {
	role := r.Role()
	if respond := s[role]; respond != nil {
		return respond(r)
	}
	switch role {
	case Blind, Context:
		return Answer(object{"findings": []any{}})
	case Divergence:
		return Answer(object{"comments": []any{}})
	case Recheck:
		return Answer(object{"verdicts": []any{}, "findings": []any{}})
	case Verify:
		return Answer(object{"verdicts": []any{}})
	}
	return Say("Done.")
}
