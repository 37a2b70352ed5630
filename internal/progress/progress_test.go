package progress

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSilentOffTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		m := StartBytes(&out, "reading", 10)
		m.Add(1)
		m.Set(2, 3)
		time.Sleep(10 * interval)
		m.Stop()
		if out.Len() > 0 {
			t.Errorf("printed %q to something that is no terminal", out.String())
		}
	})
}

func TestDrawsAndErases(t *testing.T) {
	tests := []struct {
		name        string
		done, total int
		takes       time.Duration
		want        string
	}{
		{"a quick job shows nothing", 1, 4, interval / 2, ""},
		{"a known total", 1, 4, interval * 3 / 2, "\rgo 1/4 (25%)\r            \r"},
		{"an unknown total", 7, 0, interval * 3 / 2, "\rgo 7\r    \r"},
		{"a total that was too low", 7, 5, interval * 3 / 2, "\rgo 7\r    \r"},
	}
	for _, tt := range tests {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			m := &Meter{label: "go", format: func(n int64) string { return fmt.Sprint(n) }}
			m.show(&out)
			m.Set(0, tt.total)
			m.Add(tt.done)
			time.Sleep(tt.takes)
			m.Stop()
			m.Stop()
			if out.String() != tt.want {
				t.Errorf("%s: got %q, want %q", tt.name, out.String(), tt.want)
			}
		})
	}
}
