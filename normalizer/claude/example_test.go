package claude_test

import (
	"fmt"

	"github.com/driftgate/driftgate/normalizer/claude"
)

func Example() {
	n := claude.New(claude.Options{ThreadID: "thread_1"})
	events := n.Push([]byte(`{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"Hi"}]}}`))
	events = append(events, n.Flush()...) // the stream ends before its result
	for _, event := range events {
		fmt.Println(string(event))
	}
	// Output:
	// {"type":"turn.start","seq":0,"turnId":"turn_m","threadId":"thread_1"}
	// {"type":"message.start","seq":1,"id":"m","turnId":"turn_m","threadId":"thread_1","role":"assistant"}
	// {"type":"text.start","seq":2,"messageId":"m","turnId":"turn_m","id":"m:text:0"}
	// {"type":"text.delta","seq":3,"messageId":"m","turnId":"turn_m","id":"m:text:0","delta":"Hi"}
	// {"type":"text.end","seq":4,"messageId":"m","turnId":"turn_m","id":"m:text:0"}
	// {"type":"message.end","seq":5,"id":"m"}
	// {"type":"turn.abort","seq":6,"turnId":"turn_m","reason":"stream-truncated"}
}
