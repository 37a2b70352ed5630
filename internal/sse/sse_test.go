package sse_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/driftgate/driftgate/internal/npm"
	"github.com/driftgate/driftgate/internal/sse"
	"github.com/driftgate/driftgate/internal/stream"
	"github.com/driftgate/driftgate/internal/testenv"
	"github.com/driftgate/driftgate/jsontree"
	"github.com/driftgate/driftgate/report"
)

// connections are the two halves of a session. The second starts by replaying
// the end of the first.
var connections = []string{"testdata/first.sse", "testdata/second.sse"}

func session(t testing.TB) string {
	t.Helper()
	var text []byte
	for _, name := range connections {
		part, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		text = append(text, part...)
	}
	return string(text)
}

type reading struct {
	Frames []string // canonical JSON
	UUIDs  string
	Faults []int // lines
	report.Transcript
}

func read(in io.Reader, from uint64) (got reading, err error) {
	r := stream.NewReader(in, "", stream.Options{SSE: true, FromSequence: from})
	records, err := r.ReadAll()
	var uuids []string
	for _, rec := range records {
		if rec.Err != nil {
			got.Faults = append(got.Faults, rec.Line)
			continue
		}
		if again, err := jsontree.Parse(rec.Text); err != nil || !jsontree.Equal(again, rec.Value) {
			return got, fmt.Errorf("line %d: the text %s is not the frame %s", rec.Line, rec.Text, rec.Value)
		}
		got.Frames, uuids = append(got.Frames, rec.Value.Canonical()), append(uuids, rec.Value.Get("uuid").Str())
	}
	var described report.Report
	r.Describe(&described)
	got.UUIDs, got.Transcript = strings.Join(uuids, " "), described.Transcripts[0]
	return got, err
}

func mustRead(t *testing.T, text string, from uint64) reading {
	t.Helper()
	got, err := read(strings.NewReader(text), from)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestAgreesWithBrowserSDK(t *testing.T) {
	testenv.NPM(t)
	node := testenv.Program(t, "node")
	const sdk = "@anthropic-ai/claude-agent-sdk"
	dir, err := npm.Install(t.Context(), npm.Request{Packages: map[string]string{sdk: "0.3.292"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, from := range []uint64{0, 2} {
		t.Run(fmt.Sprint("from ", from), func(t *testing.T) {
			t.Parallel()
			args := []string{"testdata/oracle.mjs", filepath.Join(dir, "node_modules", sdk, "browser-sdk.js"), strconv.FormatUint(from, 10)}
			oracle := exec.CommandContext(t.Context(), node, append(args, connections...)...)
			oracle.Env, oracle.Stderr = []string{}, t.Output()
			out, err := oracle.Output()
			if err != nil {
				t.Fatal(err)
			}
			want, err := jsontree.Parse(string(out))
			if err != nil {
				t.Fatal(err)
			}
			got := mustRead(t, session(t), from)
			var frames []string
			for _, frame := range want.Get("frames").Elems() {
				frames = append(frames, frame.Canonical())
			}
			drops := map[string]int{}
			for _, drop := range want.Get("drops").Members() {
				drops[drop.Key], _ = strconv.Atoi(drop.Raw)
			}
			if diff := cmp.Diff(frames, got.Frames) + cmp.Diff(drops, got.Drops); diff != "" || len(frames) == 0 {
				t.Errorf("frames and drops (-SDK +ours):\n%s", diff)
			}
			if cursor := strconv.FormatUint(got.Cursor, 10); cursor != want.Get("cursor").Raw {
				t.Errorf("the cursor is %s, the SDK's %s", cursor, want.Get("cursor"))
			}
		})
	}
}

func TestSession(t *testing.T) {
	text := session(t)
	want := mustRead(t, text, 0)
	if want.UUIDs != "u1 i1 t1 s1 s2 s3 a1 s4 a2 r1 c1 l1 p33 p34 p35 w1 a3 z1 g1" || want.Cursor != 41 || want.Skipped != 2 || len(want.Faults) != 4 {
		t.Errorf("got %s; cursor %d, %d skipped, faults at %v", want.UUIDs, want.Cursor, want.Skipped, want.Faults)
	}
	if all := strings.Join(want.Frames, ""); strings.Contains(all, "ccr_event") || strings.Contains(all, "smuggled") {
		t.Errorf("a member that the SDK strips is in %s", all)
	}
	for name, in := range map[string]io.Reader{
		"CRLF":         iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(text, "\n", "\r\n"))),
		"CR":           strings.NewReader(strings.ReplaceAll(text, "\n", "\r")),
		"BOM":          strings.NewReader("\ufeff" + text),
		"byte by byte": iotest.OneByteReader(strings.NewReader(text)),
	} {
		got, err := read(in, 0)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func durable(n int) string {
	return fmt.Sprintf("id: %d\nevent: client_event\n"+`data: {"event_id":"e","source":"worker","payload":{"type":"x","uuid":"%[1]d"}}`+"\n\n", n)
}

func live(uuid string) string {
	return "event: ephemeral_event\n" + `data: {"payload":{"type":"stream_event","uuid":"` + uuid + `"}}` + "\n\n"
}

func TestSequence(t *testing.T) {
	const damaged = "id: 2\nevent: client_event\ndata: {\"eve\n\n"
	for _, tt := range []struct {
		why, text    string
		from, cursor uint64
		uuids        string
		faults       int
	}{
		{"gaps are normal", durable(1) + durable(500), 0, 500, "1 500", 0},
		{"a late event is no replay", durable(5) + durable(4) + durable(5), 0, 5, "5 4", 0},
		{"live frames before the start are stale", live("a") + durable(1) + live("b") + durable(2) + live("c") + durable(3), 2, 3, "c 3", 0},
		{"a resumed connection may start with live frames", live("a") + durable(3), 2, 3, "a 3", 0},
		{"the cursor is the start until a frame passes it", durable(1) + live("a"), 9, 9, "a", 0},
		{"a replay makes up for damage, which counts once", damaged + damaged + durable(2), 0, 2, "2", 1},
		{"comments alone are an idle session", ": ping\n\n", 0, 0, "", 0},
	} {
		got := mustRead(t, tt.text, tt.from)
		if got.UUIDs != tt.uuids || got.Cursor != tt.cursor || len(got.Faults) != tt.faults {
			t.Errorf("%s: got %q, cursor %d and faults at %v", tt.why, got.UUIDs, got.Cursor, got.Faults)
		}
	}
}

func TestTruncatedCatchUpIsAFault(t *testing.T) {
	rec, err := stream.FromText("event: catch_up_truncated\ndata: {}\n\n", "saved.sse", stream.Options{}).Next()
	if err != nil || !errors.Is(rec.Err, sse.ErrTruncated) || rec.Line != 2 {
		t.Errorf("got %+v, %v", rec, err)
	}
}

// Any input gives the same frames whole and in pieces.
func FuzzTranscript(f *testing.F) {
	f.Add([]byte(live("a")+durable(1)+durable(3)+"data: x\r\r"), uint64(2))
	f.Add([]byte(session(f)), uint64(0))
	f.Fuzz(func(t *testing.T, data []byte, from uint64) {
		whole, wholeErr := read(bytes.NewReader(data), from)
		pieces, piecesErr := read(iotest.OneByteReader(bytes.NewReader(data)), from)
		if diff := cmp.Diff(whole, pieces); diff != "" || (wholeErr == nil) != (piecesErr == nil) {
			t.Errorf("%v, %v\n%s", wholeErr, piecesErr, diff)
		}
	})
}
