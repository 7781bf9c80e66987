package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Move is one entry of HEAD's reflog.
type Move struct {
	To     string
	Time   int64  // seconds since the epoch
	Action string // such as "commit (amend): subject"
}

// Reflog returns the last n moves of HEAD, newest first. Every prompt asks, so where the log is a
// plain file it is read without starting git.
func (r Repo) Reflog(ctx context.Context, n int) (moves []Move) {
	if f, err := os.Open(filepath.Join(r.GitDir(), "logs", "HEAD")); err == nil {
		defer f.Close()
		return tail(f, n)
	}
	out, _ := r.Run(ctx, "log", "--walk-reflogs", "-z", "--date=unix", "--format=%H %gd %gs", "-n", strconv.Itoa(n), "HEAD", "--")
	for _, rec := range records(out) {
		if f := strings.SplitN(rec, " ", 3); len(f) == 3 {
			_, stamp, _ := strings.Cut(strings.TrimSuffix(f[1], "}"), "@{")
			when, _ := strconv.ParseInt(stamp, 10, 64)
			moves = append(moves, Move{f[0], when, f[2]})
		}
	}
	return moves
}

// WasPushed reports whether the last move of a remote branch was a push from here.
func (r Repo) WasPushed(ctx context.Context, ref string) bool {
	return r.Line(ctx, "log", "--walk-reflogs", "-n", "1", "--format=%gs", ref, "--") == "update by push"
}

// tail parses the end of a log whose lines read "OLD NEW NAME <EMAIL> TIME ZONE", a tab, and the action.
func tail(f *os.File, n int) (moves []Move) {
	size, _ := f.Seek(0, io.SeekEnd)
	start := max(0, size-int64(n)*512-16<<10)
	data, _ := io.ReadAll(io.NewSectionReader(f, start, size-start))
	lines := strings.Split(string(data), "\n")
	if start > 0 {
		lines = lines[1:]
	}
	for _, line := range slices.Backward(lines) {
		meta, action, _ := strings.Cut(line, "\t")
		// Renaming a branch logs a move to no commit.
		if f := strings.Fields(meta); len(f) >= 4 && strings.Trim(f[1], "0") != "" && len(moves) < n {
			when, _ := strconv.ParseInt(f[len(f)-2], 10, 64)
			moves = append(moves, Move{f[1], when, strings.ToValidUTF8(action, "?")})
		}
	}
	return moves
}
