package cli

import (
	"github.com/driftgate/driftgate/internal/stream"
)

// inputName returns the one optional FILE argument, which defaults to stdin.
func inputName(args []string) string {
	if len(args) == 0 {
		return stream.Stdin
	}
	return args[0]
}
