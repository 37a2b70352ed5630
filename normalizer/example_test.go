package normalizer_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/driftgate/driftgate/normalizer"
)

// carrier keeps every frame verbatim in an extension event.
type carrier struct{ seq int }

func (c *carrier) Push(frame []byte) []json.RawMessage {
	event := fmt.Appendf(nil, `{"type":"ext.acme.frame","seq":%d,"frame":%s}`, c.seq, frame)
	c.seq++
	return []json.RawMessage{event}
}

func (*carrier) Flush() []json.RawMessage { return nil }

func ExampleInProcess() {
	runner := normalizer.InProcess(func(string) normalizer.Normalizer { return &carrier{} })
	defer runner.Close()

	events, err := runner.Run(context.Background(), normalizer.Input{Frames: []string{`{"a":1}`, `{"b":2}`}})
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(events)
	// Output:
	// {"type":"ext.acme.frame","seq":0,"frame":{"a":1}}
	// {"type":"ext.acme.frame","seq":1,"frame":{"b":2}}
}
