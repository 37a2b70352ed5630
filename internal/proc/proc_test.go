//go:build unix

package proc_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/driftgate/driftgate/internal/proc"
	"github.com/driftgate/driftgate/internal/testenv"
)

func TestOutputAndStderrTail(t *testing.T) {
	cmd := proc.Command(t.Context(), testenv.Program(t, "sh"), "-c", `yes noise | head -n 100000 >&2; echo cause >&2; cat; exit 3`)
	cmd.Stdin = strings.NewReader("in")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || string(out) != "in" {
		t.Errorf("got %q, %v", out, err)
	}
	if tail := cmd.StderrTail(); len(tail) > 9000 || !strings.HasPrefix(tail, "…") || !strings.HasSuffix(tail, "noise\ncause") {
		t.Errorf("the tail has %d bytes: %.40q", len(tail), tail)
	}
}

// Every descendant inherits a pipe, so that pipe ends when the last one is dead.
func TestNoDescendantSurvives(t *testing.T) {
	tests := []struct {
		name, script string
		cancel       bool
	}{
		{"the child exits", `sleep 600 & echo up >&3`, false},
		{"the context ends", `sleep 600 & echo up >&3; wait`, true},
		{"they ignore the request to stop", `trap '' TERM; sleep 600 & echo up >&3; wait`, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := proc.Command(ctx, testenv.Program(t, "sh"), "-c", tt.script)
			cmd.Stdout, cmd.ExtraFiles = io.Discard, []*os.File{w}
			if err := errors.Join(cmd.Start(), w.Close(), r.SetReadDeadline(time.Now().Add(time.Minute))); err != nil {
				t.Fatal(err)
			}
			if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			if tt.cancel {
				cancel()
			}
			if err := cmd.Wait(); (err != nil) != tt.cancel {
				t.Errorf("Wait: %v", err)
			}
			if _, err := io.ReadAll(r); err != nil {
				t.Errorf("a descendant is still alive: %v", err)
			}
		})
	}
}
