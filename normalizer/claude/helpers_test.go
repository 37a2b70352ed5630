package claude_test

import (
	"github.com/driftgate/driftgate/internal/stream"
	"github.com/driftgate/driftgate/jsontree"
	"github.com/driftgate/driftgate/normalizer/claude"
)

// failer is what the helpers need of a test, a fuzz target or a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// read returns the text of each record in a file, compacted if it is a frame.
func read(t failer, path string) []string {
	t.Helper()
	in, err := stream.Open(path, nil, stream.Options{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer in.Close()
	var frames []string
	for rec, err := range in.All() {
		switch {
		case err != nil:
			t.Fatalf("%v", err)
		case rec.Value != nil:
			frames = append(frames, rec.Value.String())
		default:
			frames = append(frames, rec.Text)
		}
	}
	return frames
}

func parse(t failer, text string) *jsontree.Value {
	t.Helper()
	v, err := (&jsontree.Parser{Events: true}).Parse(text)
	if err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return v
}

// normalize pushes the frames and flushes.
func normalize(t failer, opts claude.Options, frames ...string) []*jsontree.Value {
	t.Helper()
	n := claude.New(opts)
	var events []*jsontree.Value
	for _, frame := range frames {
		for _, event := range n.Push([]byte(frame)) {
			events = append(events, parse(t, string(event)))
		}
	}
	for _, event := range n.Flush() {
		events = append(events, parse(t, string(event)))
	}
	return events
}
