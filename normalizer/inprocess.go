package normalizer

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"strings"
)

// InProcess returns a Runner that calls a Go normalizer. A panic is a
// [*CrashError]. The context is honoured between frames only, since Go cannot
// stop a call that never returns.
func InProcess(factory Factory) Runner { return inProcess(factory) }

type inProcess Factory

func (inProcess) Close() error { return nil }

func (factory inProcess) Run(ctx context.Context, in Input) (ndjson string, err error) {
	defer func() {
		if p := recover(); p != nil {
			reason, _, _ := strings.Cut(fmt.Sprint("panicked: ", p), "\n")
			err = &CrashError{Reason: reason, Stderr: string(debug.Stack())}
		}
	}()
	var out strings.Builder
	out.Grow(in.size())
	limit := in.outputLimit()
	write := func(events []json.RawMessage) error {
		for _, event := range events {
			if out.Len()+len(event) > limit {
				return tooMuchOutput(limit)
			}
			out.Write(event)
			out.WriteByte('\n')
		}
		return ctx.Err()
	}
	n := factory(in.ThreadID)
	for _, frame := range in.Frames {
		if err := write(n.Push([]byte(frame))); err != nil {
			return "", err
		}
	}
	if err := write(n.Flush()); err != nil {
		return "", err
	}
	return out.String(), nil
}
