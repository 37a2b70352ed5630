package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/gate"
)

// normalizerChoice is the flags that replace a project's normalizers.
type normalizerChoice struct {
	commands, modules []string
	batch             bool
	timeout           time.Duration
}

func normalizerFlags(cmd *cobra.Command) *normalizerChoice {
	n := new(normalizerChoice)
	cmd.Flags().StringArrayVar(&n.commands, "normalizer", nil, "use this normalizer, as `FRAMEWORK=COMMAND` (repeatable)")
	cmd.Flags().StringArrayVar(&n.modules, "module", nil, "use this JavaScript normalizer, as `FRAMEWORK=FILE#factory` (repeatable)")
	cmd.Flags().BoolVar(&n.batch, "batch", false, "the --normalizer command speaks the batch protocol")
	cmd.Flags().DurationVar(&n.timeout, "timeout", 0, "a normalizer's time for one stream (default 20s)")
	return n
}

// settings returns the chosen normalizers, by framework.
func (n *normalizerChoice) settings() (map[string]gate.Settings, error) {
	all := map[string]gate.Settings{}
	for i, value := range slices.Concat(n.commands, n.modules) {
		name, what, _ := strings.Cut(value, "=")
		if strings.TrimSpace(what) == "" || strings.ContainsAny(name, " /") {
			return nil, fmt.Errorf("%q must name the framework first, as in claude=%s", value, value)
		}
		s := gate.Settings{Normalizer: what, Batch: n.batch, TimeoutSeconds: n.timeout.Seconds()}
		if i >= len(n.commands) {
			s.Normalizer, s.Module, s.Batch = "", what, false
		}
		all[name] = s
	}
	return all, nil
}

// open opens a project with the chosen normalizers in place.
func (n *normalizerChoice) open(open func(string) (*gate.Project, error), dir string) (*gate.Project, error) {
	settings, err := n.settings()
	if err != nil {
		return nil, err
	}
	p, err := open(dir)
	if err != nil {
		return nil, err
	}
	for name, s := range settings {
		if err := p.SetNormalizer(name, s); err != nil {
			return nil, err
		}
	}
	if n.timeout > 0 {
		for _, fw := range p.Frameworks() {
			fw.TimeoutSeconds = n.timeout.Seconds()
		}
	}
	return p, nil
}

// logFlags adds the flags of a command that reads logs. The function that it
// returns gives the logs with these names.
func (a *app) logFlags(cmd *cobra.Command) func(names []string) gate.Logs {
	logs, input := gate.Logs{Stdin: a.stdin, Progress: a.stderr}, frameFlags(cmd)
	cmd.Flags().StringVar(&logs.Framework, "framework", "", "the `NAME` of the framework that wrote the files (default claude)")
	cmd.Flags().BoolVar(&logs.Examples, "examples", false, "show captured values, which may be private")
	return func(names []string) gate.Logs {
		logs.Names, logs.SSE, logs.FromSequence = names, input.SSE, input.FromSequence
		return logs
	}
}
