package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/gate"
	"github.com/driftgate/driftgate/report"
)

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [DIR | FILE... | -]",
		Short: "Run the gate on a project, or look for drift in logs",
		Long: `Check every seed of the project in DIR, or in the current directory: replay, golden,
schemas, invariants, guards, and each field against the registry.

Given files, check those against the project's registry, or else the built-in one.`,
		Example: `  driftgate check
  driftgate check --seed echo --update
  driftgate check --normalizer 'claude=python3 normalize.py'
  driftgate check logs/*.ndjson
  driftgate check --self-test`,
	}
	var opts gate.CheckOptions
	var selfTest bool
	cmd.Flags().StringArrayVar(&opts.Seeds, "seed", nil, "check only the seed with this `NAME`, without the corpus-wide rules (repeatable)")
	cmd.Flags().BoolVar(&opts.Update, "update", false, "rewrite the goldens, and nothing else")
	cmd.Flags().BoolVar(&selfTest, "self-test", false, "inject drift and normalizer faults, and report how many the gate catches")
	cmd.MarkFlagsMutuallyExclusive("self-test", "update")
	cmd.MarkFlagsMutuallyExclusive("self-test", "seed")
	normalizers, logs := normalizerFlags(cmd), a.logFlags(cmd)

	return a.reporting(cmd, func(cmd *cobra.Command, args []string) (*report.Report, error) {
		dir, isProject := projectArg(args)
		if !isProject {
			if opts.Update || selfTest || len(opts.Seeds) > 0 {
				return nil, errors.New("--seed, --update and --self-test apply to a project, not to files")
			}
			p, err := normalizers.open(gate.OpenOrBuiltin, ".")
			if err != nil {
				return nil, err
			}
			return p.CheckLogs(cmd.Context(), logs(args))
		}
		if logs(nil).Framework != "" {
			return nil, errors.New("--framework applies to files; a project's cassettes name their own")
		}
		p, err := normalizers.open(gate.Open, dir)
		if err != nil {
			return nil, err
		}
		if selfTest {
			return p.SelfTest(cmd.Context(), a.stderr)
		}
		opts.Examples, opts.Fields, opts.Progress = logs(nil).Examples, wantsFields(cmd), a.stderr
		return p.Check(cmd.Context(), opts)
	})
}

// projectArg returns the project's folder, if the arguments name one or none.
func projectArg(args []string) (dir string, ok bool) {
	if len(args) == 0 {
		return ".", true
	}
	info, err := os.Stat(args[0])
	return args[0], len(args) == 1 && err == nil && info.IsDir()
}

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project, or adopt a corpus",
		Long: `Adopt DIR/corpus, with the reference harness's registry files if they are there. Without
a corpus, start from the built-in project. No file is ever overwritten.`,
		Example: `  driftgate init
  driftgate init packages/e2e --module claude=dist/index.js#createNormalizer`,
		Args: cobra.MaximumNArgs(1),
	}
	normalizers := normalizerFlags(cmd)
	return a.reporting(cmd, func(cmd *cobra.Command, args []string) (*report.Report, error) {
		settings, err := normalizers.settings()
		if err != nil {
			return nil, err
		}
		return gate.Init(cmd.Context(), append(args, ".")[0], settings)
	})
}
