package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/agjson"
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
	}, func(_ *cobra.Command, args []string) (*report.Report, error) {
		in, err := a.openEvents(inputName(args))
		if err != nil {
			return nil, err
		}
		defer in.Close()
		result, _ := agjson.Validate(in, inputName(args)) // the report holds the error
		return result, nil
	})
}

// openEvents opens the named file, or stdin.
func (a *app) openEvents(name string) (io.ReadCloser, error) {
	if name == stream.Stdin {
		return io.NopCloser(a.stdin), nil
	}
	return os.Open(name)
}
