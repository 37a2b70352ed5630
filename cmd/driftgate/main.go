// Driftgate is a conformance and fixture-drift gate for AgJSON normalizers.
package main

import (
	"os"

	"github.com/driftgate/driftgate/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
