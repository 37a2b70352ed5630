package normalizer

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed host.cjs
var hostScript string

// What host.cjs adds to the batch protocol.
const (
	// exitCannotLoad is its exit status when the module or the export is unusable.
	exitCannotLoad = 78
	// thrownMark starts an answer that is an exception instead of events. Probing
	// provokes many, and a new process for each would cost more than the probes.
	thrownMark = "\x00"
)

// argv is the command line that starts the normalizer.
func (s Spec) argv() ([]string, error) {
	if (s.Module == "") == (len(s.Argv) == 0) {
		return nil, errors.New("a normalizer needs either a command or a module")
	}
	if s.Module == "" {
		return s.Argv, nil
	}
	file, export := s.Module, "default"
	if i := strings.LastIndexByte(file, '#'); i >= 0 && !strings.ContainsAny(file[i:], `/\`) {
		file, export = file[:i], file[i+1:]
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(s.Dir, file)
	}
	file, err := filepath.Abs(file)
	if err == nil {
		_, err = os.Stat(file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the normalizer %s: %w", s.Module, err)
	}
	return []string{"node", "--eval", hostScript, "--", file, export}, nil
}

// moduleResult tells the host's two kinds of answer apart.
func moduleResult(answer string) (string, error) {
	stack, thrown := strings.CutPrefix(answer, thrownMark)
	if !thrown {
		return answer, nil
	}
	reason, stack, _ := strings.Cut(strings.TrimSpace(stack), "\n")
	return "", &CrashError{Reason: reason, Stderr: stack}
}
