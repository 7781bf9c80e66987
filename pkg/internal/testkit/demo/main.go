// Demo is the program behind scripts/demo. It plays one turn in the real
// Claude Code CLI with the plugin installed, while an API on loopback stands in
// for the models.
//
// Usage:
//
//	demo CLAUDE BIN_DIR
//
// In scripts/replay/testdata, base is the repo before the turn; change and fix
// are the files that the agent writes before and after the review; and answers
// holds what a real model said, as each reviewer, about that change and its fix.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"blind-review/pkg/internal/testkit/hosttest"
)

const (
	prompt   = "Add two endpoints: one to list an account's invoices, 50 to a page, and one to download an invoice's PDF."
	firstTry = "All done: /invoices lists them 50 to a page, and /download serves the PDF."
	mended   = "The review is right. read_pdf now serves only files in the account's own folder, and /invoices has its pages."
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: demo CLAUDE BIN_DIR (scripts/demo supplies both)")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

func run(cli, binDir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()

	checkout, err := hosttest.FindCheckout()
	if err != nil {
		return err
	}
	story, err := loadScenario(checkout.Path("scripts/replay/testdata"))
	if err != nil {
		return err
	}
	api := hosttest.Serve(story.script())
	defer api.Close()

	dir, err := os.MkdirTemp("", "demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	host, err := hosttest.NewHost(dir)
	if err != nil {
		return err
	}
	host.Env["BLIND_REVIEW_BIN_DIR"] = binDir
	plugin := filepath.Join(dir, "plugin")
	if err := errors.Join(host.Connect(cli, api), checkout.CopyPlugin(plugin), host.Commit(ctx, "Start", story.base)); err != nil {
		return err
	}
	if err := host.Install(ctx, plugin); err != nil {
		return err
	}
	return play(ctx, host, &screen{out: os.Stdout, story: story})
}

func play(ctx context.Context, host *hosttest.Host, screen *screen) error {
	session, err := host.Start(ctx)
	if err != nil {
		return err
	}
	session.Watch = screen.show
	screen.open()
	turn, err := session.Ask(prompt)
	if err := errors.Join(err, session.Close()); err != nil {
		return err
	}
	if !screen.blocked {
		return fmt.Errorf("the review did not block the turn. The hooks said: %q", turn.Notices())
	}
	screen.close()
	return nil
}
