package normalizer

import (
	"bytes"
	"sync"
)

// output collects a child's standard output, up to a limit.
type output struct {
	batch   bool
	changed chan struct{} // Signalled when take may have something to return.

	mu      sync.Mutex
	buf     bytes.Buffer
	limit   int
	full    bool
	line    int // Where the unfinished line starts.
	endLine int // Where the first empty line starts, if ended.
	ended   bool
}

func (o *output) setLimit(limit int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.limit = limit
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.full = o.full || o.buf.Len()+len(p) > o.limit; !o.full {
		o.buf.Write(p)
		o.findEnd(o.buf.Len() - len(p))
	}
	if o.full || o.ended {
		select {
		case o.changed <- struct{}{}:
		default:
		}
	}
	return len(p), nil
}

// findEnd looks for the empty line in what was written from offset on.
func (o *output) findEnd(offset int) {
	for data := o.buf.Bytes(); o.batch && !o.ended; {
		i := bytes.IndexByte(data[offset:], '\n')
		if i < 0 {
			return
		}
		line := data[o.line : offset+i]
		o.ended, o.endLine = len(line) == 0 || string(line) == "\r", o.line
		offset += i + 1
		o.line = offset
	}
}

// take returns the stream's answer once it has ended or broken a limit.
func (o *output) take() (text string, done bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.full:
		return "", true, tooMuchOutput(o.limit)
	case !o.ended:
		return "", false, nil
	case o.buf.Len() > o.line:
		return "", true, &CrashError{Reason: "went on printing after the empty line that ends a stream in batch mode"}
	}
	text = string(o.buf.Bytes()[:o.endLine])
	o.buf.Reset()
	o.line, o.ended = 0, false
	return text, true, nil
}
