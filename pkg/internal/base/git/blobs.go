package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// ErrTooLarge is returned for a blob past the reader's limit.
var ErrTooLarge = errors.New("too large")

// ErrNotFetched is returned for a blob that a partial clone lacks. Fetching it would write to the repository.
var ErrNotFetched = errors.New("not fetched")

// Blobs reads file contents from one long-lived git process. It is not safe for concurrent use.
type Blobs struct {
	ctx     context.Context
	repo    Repo
	limit   int64
	partial func() bool
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

// Blobs returns a reader of files up to limit bytes. Git starts at the first read; Close ends it.
func (r Repo) Blobs(ctx context.Context, limit int64) *Blobs {
	return &Blobs{ctx: ctx, repo: r, limit: limit, partial: sync.OnceValue(func() bool { return r.IsPartial(ctx) })}
}

// At returns path as it is in commit, or nil if it is not a file there or commit is empty.
func (b *Blobs) At(commit, path string) ([]byte, error) {
	if commit == "" {
		return nil, nil
	}
	name := commit + ":" + path
	if strings.ContainsAny(name, "\r\n") { // the batch protocol is line by line
		name = b.repo.Line(b.ctx, "rev-parse", "--quiet", "--verify", name)
		if name == "" {
			return nil, b.ctx.Err()
		}
	}
	data, err := b.Read(name)
	mode := func() string { return b.repo.Line(b.ctx, "ls-tree", "--full-tree", commit, "--", ":(literal)"+path) }
	// Asked for an object that it may not fetch, git says that it is missing or, in some versions, dies.
	if data == nil && !errors.Is(err, ErrTooLarge) && b.partial() && strings.HasPrefix(mode(), "100") {
		return nil, ErrNotFetched
	}
	// A link's blob is its target, which may be an absolute path. Only text with no line break can be one.
	if len(data) > 0 && len(data) < 4096 && !bytes.Contains(data, []byte("\n")) && strings.HasPrefix(mode(), "120000") {
		return nil, nil
	}
	return data, err
}

// Read returns the blob with that name, or nil if there is none.
func (b *Blobs) Read(name string) ([]byte, error) {
	data, err := b.read(name)
	if err != nil {
		b.Close() // the stream is mid-answer; the next read starts afresh
		return nil, fmt.Errorf("git cannot read %s in %s: %w", name, b.repo.Dir, err)
	}
	return data, nil
}

func (b *Blobs) read(name string) ([]byte, error) {
	if b.cmd == nil {
		if err := b.start(); err != nil {
			return nil, err
		}
	}
	if _, err := io.WriteString(b.in, name+"\n"); err != nil {
		return nil, err
	}
	return b.next()
}

// Each calls visit, in order, with each of the blobs that git has and that is within the limit.
// It asks for them all at once, which is several times faster than Read.
func (b *Blobs) Each(ids []string, visit func(i int, data []byte)) {
	defer b.Close()
	for i := 0; i < len(ids) && b.ctx.Err() == nil; i++ { // git starts again after a blob that is too large or not fetched
		b.Close()
		if b.start("--buffer") != nil {
			return
		}
		in, asked := b.in, strings.Join(ids[i:], "\n")+"\n"
		go func() { // the reader sees any failure
			_, _ = io.WriteString(in, asked)
			_ = in.Close()
		}()
		for ; i < len(ids); i++ {
			data, err := b.next()
			if err != nil {
				break
			}
			if data != nil {
				visit(i, data)
			}
		}
	}
}

// next reads one answer.
func (b *Blobs) next() ([]byte, error) {
	header, err := b.out.ReadString('\n')
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(header)
	size, err := strconv.ParseInt(fields[len(fields)-1], 10, 64)
	if err != nil { // it is the word "missing"
		return nil, nil //nolint:nilerr // an absent file is an answer
	}
	if size > b.limit {
		return nil, ErrTooLarge
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(b.out, data)
	if err != nil || fields[1] != "blob" {
		return nil, err
	}
	return data[:size], nil
}

func (b *Blobs) start(flags ...string) error {
	cmd := b.repo.command(b.ctx, append([]string{"cat-file", "--batch"}, flags...)...)
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.cmd, b.in, b.out = cmd, in, bufio.NewReaderSize(out, 1<<16)
	return nil
}

// Close ends the git process.
func (b *Blobs) Close() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
		b.cmd = nil
	}
}
