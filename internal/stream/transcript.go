package stream

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/driftgate/driftgate/internal/sse"
	"github.com/driftgate/driftgate/jsontree"
	"github.com/driftgate/driftgate/report"
)

// A transcript is the state of a Reader whose input is server-sent events.
type transcript struct {
	*sse.Transcript
	items   []sse.Item // not yet returned
	size    int        // of the event being read
	afterCR bool       // the last line ended in CR, which an LF may complete
	hasText bool
	ended   bool
}

func isTranscript(name string, opts Options) bool {
	return opts.SSE || strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".sse")
}

// looksLikeTranscript recognizes a line of server-sent events in other input.
func looksLikeTranscript(line string) bool {
	return strings.HasPrefix(line, "data: {") || strings.HasPrefix(line, "data:{")
}

func (r *Reader) nextOfTranscript() (Record, error) {
	t := r.transcript
	for len(t.items) == 0 {
		if t.ended {
			return Record{}, io.EOF
		}
		if err := r.readEventLine(); err != nil {
			return Record{}, err
		}
	}
	item := t.items[0]
	t.items = t.items[1:]
	if item.Frame == nil && item.Err == nil {
		item.Frame, item.Err = r.parser.Parse(item.Text)
	}
	if errors.Is(item.Err, jsontree.ErrTooDeep) {
		return Record{}, fmt.Errorf("%s:%d: %w", r.name, item.Line, item.Err)
	}
	return Record{Value: item.Frame, Text: item.Text, Line: item.Line, Err: item.Err}, nil
}

// readEventLine passes on the next line, which ends in CR, LF or both.
func (r *Reader) readEventLine() error {
	t := r.transcript
	end := lineEnd(r.text)
	for end < 0 && !r.eof {
		searched := len(r.text)
		if _, err := r.read(); err != nil {
			return err
		}
		if end = lineEnd(r.text[searched:]); end >= 0 {
			end += searched
		}
	}
	switch {
	case r.text == "":
		t.items, t.ended = t.End(), true
		if t.hasText && t.Events == 0 {
			return fmt.Errorf("%s holds no server-sent event of the browser transport, such as client_event; is it a transcript?", r.name)
		}
		return nil
	case end < 0:
		end, r.text = len(r.text), r.text+"\n"
	}
	line, terminator := strings.TrimPrefix(r.text[:end], byteOrderMark), r.text[end]
	r.text = r.text[end+1:]
	if end == 0 && terminator == '\n' && t.afterCR {
		t.afterCR = false
		return nil
	}
	if t.size += end; end == 0 {
		t.size = 0
	} else if t.size > MaxFrame {
		return fmt.Errorf("%s:%d: an event is larger than the limit of %d MiB", r.name, r.line, MaxFrame>>20)
	}
	t.afterCR, t.hasText = terminator == '\r', t.hasText || line != "" && line[0] != ':'
	t.items = t.Line(line, r.line)
	r.line++
	return nil
}

// lineEnd finds the first CR or LF. It searches a window at a time, so that a
// text with only one of the two is not searched to its end for the other.
func lineEnd(text string) int {
	const window = 4096
	for from := 0; from < len(text); from += window {
		part := text[from:min(from+window, len(text))]
		end := strings.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		}
		if end >= 0 {
			return from + end
		}
	}
	return -1
}

// IsTranscript reports whether the input is read as server-sent events.
func (r *Reader) IsTranscript() bool { return r.transcript != nil }

// Describe adds a transcript's resume cursor and drop counts to a report. Call
// it after reading. For other input it does nothing.
func (r *Reader) Describe(result *report.Report) {
	t := r.transcript
	if t == nil {
		return
	}
	result.Transcripts = append(result.Transcripts, report.Transcript{File: r.name, Cursor: t.Cursor, Drops: t.Drops, Skipped: t.Skipped})
	result.Notes = append(result.Notes, r.name+": "+t.String()+".")
}
