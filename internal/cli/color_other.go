//go:build !windows

package cli

import "io"

func enableColor(io.Writer) bool { return true }
