package cli

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// enableColor asks the console to obey ANSI sequences, which an old one cannot.
func enableColor(terminal io.Writer) bool {
	f, ok := terminal.(*os.File)
	var mode uint32
	return ok && windows.GetConsoleMode(windows.Handle(f.Fd()), &mode) == nil &&
		windows.SetConsoleMode(windows.Handle(f.Fd()), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
