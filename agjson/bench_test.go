package agjson

import (
	"fmt"
	"strings"
	"testing"
)

// shapes are streams that grow in different ways. Each takes its number of steps.
var shapes = map[string]func(n int) string{
	"turns":      func(n int) string { return strings.Join(talk(1, n/20).lines, "\n") },
	"one block":  repeat("OPEN; text.start", "text.delta delta=word_%d", "CLOSE"),
	"blocks":     repeat("OPEN", "text.start id=b%d", "CLOSE"),
	"metadata":   repeat("OPEN", `message.metadata metadata={"key%d":1}`, "CLOSE"),
	"removals":   repeat("turn.start", "message.start id=m%d; message.end id=m%[1]d; message.remove id=m%[1]d", "turn.done"),
	"open turns": repeat("turn.start", "subagent.start turnId=n%d", "turn.done"),
	"invokes":    repeat("", "turn.start seq=0 turnId=t%d; turn.done turnId=t%[1]d", ""),
	"patches":    repeat(`state.snapshot snapshot={"log":[]}`, `state.delta patch=[{"op":"add","path":"/log/-","value":%d}]`, ""),
	"snapshots":  repeat("", "turn.start turnId=t%d; turn.done turnId=t%[1]d; messages.snapshot", ""),
	"invalid":    repeat("OPEN", "text.start id=b%d undefined=1", "CLOSE"),
}

func repeat(first, step, last string) func(int) string {
	return func(n int) string {
		lines := []string{first}
		for i := range n {
			lines = append(lines, fmt.Sprintf(step, i))
		}
		return strings.Join(append(lines, last), "\n")
	}
}

// benchmark runs each shape at two sizes. Equal MB/s show that the time is linear.
func benchmark(b *testing.B, run func(text string) error) {
	for name, shape := range shapes {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				text := ndjson(script(shape(n)))
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					if err := run(text); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkValidate(b *testing.B) {
	benchmark(b, func(text string) error {
		_, err := Validate(strings.NewReader(text), "bench")
		return err
	})
}

func BenchmarkReduce(b *testing.B) {
	benchmark(b, func(text string) error {
		fold, err := Reduce(strings.NewReader(text), "bench")
		if fold.NeedsResync {
			return fmt.Errorf("parked:%s", describe(fold.Findings))
		}
		return err
	})
}
