package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/cli"
)

// The test would hang if an event waited for the next frame.
func TestNormalizeWritesBeforeItWaits(t *testing.T) {
	for _, tt := range []struct{ flag, format string }{
		{"--sse=false", "%s\n"},
		{"--sse", "event: client_event\r\n" + `data: {"source":"worker","payload":%s}` + "\r\n\r\n"},
	} {
		stdin, frames := io.Pipe()
		output, stdout := io.Pipe()
		exit := make(chan int)
		go func() { exit <- cli.Main([]string{"normalize", tt.flag}, stdin, stdout, io.Discard) }()
		events := bufio.NewReader(output)
		for _, kind := range []string{"first", "second"} {
			fmt.Fprintf(frames, tt.format, `{"type":"`+kind+`"}`)
			if event, err := events.ReadString('\n'); !strings.Contains(event, kind) {
				t.Fatalf("%s: got %q, %v for the %s frame", tt.flag, event, err, kind)
			}
		}
		frames.Close()
		if status := <-exit; status != 0 {
			t.Errorf("%s: exit status %d", tt.flag, status)
		}
	}
}
