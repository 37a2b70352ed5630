package cli

import (
	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/jsonfile"
	"github.com/driftgate/driftgate/report"
)

// reporting makes cmd a command whose result is a report: it adds the output
// flags, renders what run returns, and sets the exit status. An error from run
// becomes the report's Error; the report may then be nil.
func (a *app) reporting(cmd *cobra.Command, run func(cmd *cobra.Command, args []string) (*report.Report, error)) *cobra.Command {
	cmd.Flags().String("format", "json", "report format")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := run(cmd, args)
		if result == nil {
			result = new(report.Report)
		}
		if err != nil {
			result.Error = err.Error()
		}
		result.Command = cmd.Name()
		result.Finish()
		a.exit = result.ExitCode()
		data, err := jsonfile.Encode(result)
		if err == nil {
			_, err = a.stdout.Write(data)
		}
		return err
	}
	return cmd
}
