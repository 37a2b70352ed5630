package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/agjson"
	"github.com/driftgate/driftgate/internal/progress"
	"github.com/driftgate/driftgate/internal/stream"
	"github.com/driftgate/driftgate/report"
)

func validateCommand(a *app) *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   "validate [FILE]",
		Short: "Check AgJSON events: schemas, invariants, usage rules",
		Long: `Validate judges a stream of AgJSON 1.0.0-draft.8 events as its producer must:
each event against its schema, and the stream against the invariants and the
usage rules. The stream may hold several invokes. Without FILE it reads stdin.`,
		Example: `  driftgate validate corpus/echo/claude.agjson.json
  driftgate normalize session.ndjson | driftgate validate`,
		Args: cobra.MaximumNArgs(1),
	}, func(cmd *cobra.Command, args []string) (*report.Report, error) {
		in, err := a.openEvents(cmd.Context(), inputName(args))
		if err != nil {
			return nil, err
		}
		defer in.Close()
		result, _ := agjson.Validate(in, inputName(args)) // the report holds the error
		return result, nil
	})
}

// An eventInput is a file of events, or stdin. Reading it shows progress, and
// fails once the command is interrupted.
type eventInput struct {
	in    io.ReadCloser
	ctx   context.Context
	meter *progress.Meter
}

// openEvents opens the named file, or stdin. Close it before printing.
func (a *app) openEvents(ctx context.Context, name string) (*eventInput, error) {
	if name == stream.Stdin {
		return &eventInput{in: io.NopCloser(a.stdin), ctx: ctx}, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	return &eventInput{file, ctx, progress.StartBytes(a.stderr, "reading events", size)}, nil
}

func (e *eventInput) Read(p []byte) (int, error) {
	if err := e.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := e.in.Read(p)
	e.meter.Add(n)
	return n, err
}

func (e *eventInput) Close() error {
	e.meter.Stop()
	return e.in.Close()
}
