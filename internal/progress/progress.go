// Package progress shows on one terminal line how far a long job has come.
//
// Anywhere but on a terminal it prints nothing, so logs and pipes stay the same
// from run to run. A job that ends quickly shows nothing either.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
)

const interval = 250 * time.Millisecond

// A Meter counts finished work. Its methods are safe for concurrent use, and a
// nil Meter does nothing.
type Meter struct {
	label       string
	format      func(int64) string
	done, total atomic.Int64
	stop        func()
}

// Start shows "label done/total" on w until Stop. total is 0 when unknown. The
// label is printed as it is, so it must be our own text.
func Start(w io.Writer, label string, total int) *Meter {
	return start(w, label, int64(total), func(n int64) string { return fmt.Sprint(n) })
}

// StartBytes is [Start] for work that is counted in bytes.
func StartBytes(w io.Writer, label string, total int64) *Meter {
	return start(w, label, total, func(n int64) string { return fmt.Sprintf("%.0f MB", float64(n)/1e6) })
}

// IsTerminal reports whether w is a terminal that can redraw a line.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

func start(w io.Writer, label string, total int64, format func(int64) string) *Meter {
	if !IsTerminal(w) {
		return nil
	}
	m := &Meter{label: label, format: format}
	m.total.Store(total)
	m.show(w)
	return m
}

// show redraws with a carriage return and spaces, which every terminal knows.
func (m *Meter) show(w io.Writer) {
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	m.stop = sync.OnceFunc(func() {
		close(quit)
		drawing.Wait()
	})
	drawing.Go(func() {
		for width, tick := 0, time.Tick(interval); ; {
			select {
			case <-tick:
				line := m.line()
				width = max(width, utf8.RuneCountInString(line))
				fmt.Fprintf(w, "\r%-*s", width, line)
			case <-quit:
				if width > 0 {
					fmt.Fprintf(w, "\r%s\r", strings.Repeat(" ", width))
				}
				return
			}
		}
	})
}

func (m *Meter) line() string {
	done, total := m.done.Load(), m.total.Load()
	if total < max(done, 1) {
		return m.label + " " + m.format(done)
	}
	return fmt.Sprintf("%s %s/%s (%d%%)", m.label, m.format(done), m.format(total), 100*done/total)
}

// Add counts n more units as done.
func (m *Meter) Add(n int) {
	if m != nil {
		m.done.Add(int64(n))
	}
}

// Set replaces both counts, and so fits a func(done, total int) callback.
func (m *Meter) Set(done, total int) {
	if m != nil {
		m.done.Store(int64(done))
		m.total.Store(int64(total))
	}
}

// Stop erases the line. Call it before printing anything else.
func (m *Meter) Stop() {
	if m != nil {
		m.stop()
	}
}
