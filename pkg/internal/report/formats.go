// Package report words a review for people, for programs and for the agent.
package report

import (
	"io"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/review"
)

// Formats are the ways to write a review, by name.
var Formats = map[string]func(io.Writer, *review.Result) error{
	"text":     Text,
	"markdown": writeMarkdown,
	"json":     writeJSON,
	"sarif":    writeSARIF,
	"html":     HTML,
}

// writeJSON writes the review as one object.
func writeJSON(w io.Writer, r *review.Result) error { return store.Print(w, r) }
