package agjson

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/driftgate/driftgate/internal/testenv"
	"github.com/driftgate/driftgate/report"
	"github.com/driftgate/driftgate/schemas"
)

var seqInMessage = regexp.MustCompile(`at seq (\d+)`)

// The reference's goldens give exactly these invariant findings. Those of the
// older draft also break the usage rules that came later, and only those.
func TestReferenceGoldens(t *testing.T) {
	root := testenv.Shared(t, "reference")
	want := map[string][]string{
		"sealed-message-reopened/bad":      {"INV-MSG 7"},
		"tool-result-after-turn-close/bad": {"INV-MSG 11"},
		"phantom-turn/bad":                 {"INV-TURN 28", "INV-TURN 29"}, // 28: a nested turn without a terminal
		"turn-never-closed/bad":            {"INV-TURN 0", "INV-MSG 9"},    // 9: a result in a sealed message
		"multi-turn/adk":                   {"INV-BLOCK 21"},
		"thinking-gemini37/adk":            {"INV-BLOCK 13"},
		"complete-result/claude":           {"INV-TURN 0"},
		"text-tool-turn/claude":            {"INV-TURN 28"}, // a nested turn without a terminal
	}
	laterRule := regexp.MustCompile(`^(claude|bad): .*cacheReadTokens|^adk: .*(reasoningTokens|totalTokens)`)
	for pattern, count := range map[string]int{"current/*/*.agjson.json": 10, "bad-goldens/*/*.agjson.json": 5, "e2e/corpus/*/*.agjson.json": 25} {
		files, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(files) != count {
			t.Fatalf("%d files match %s, want %d", len(files), pattern, count)
		}
		for _, file := range files {
			text, _ := os.ReadFile(file)
			author := strings.TrimSuffix(filepath.Base(file), ".agjson.json")
			name, isCurrent := filepath.Base(filepath.Dir(file))+"/"+author, strings.HasPrefix(pattern, "current")
			result, err := Validate(strings.NewReader(string(text)), name)
			var got []string
			for _, f := range result.Findings {
				if f.Rule != report.Usage || isCurrent || !laterRule.MatchString(author+": "+f.Message) {
					got = append(got, strings.Split(f.Message, ":")[0]+" "+seqInMessage.FindStringSubmatch(f.Message)[1])
				}
			}
			if err != nil || !slices.Equal(got, want[name]) {
				t.Errorf("%s: want %v, got %v%s", name, want[name], err, describe(result.Findings))
			}
			folded, _ := Reduce(strings.NewReader(string(text)), name)
			if violation, _ := schemas.Validate(schemas.Result, tree(folded.JSON)); violation != nil || got == nil && folded.Findings != nil {
				t.Errorf("%s folds badly: %v%s", name, violation, describe(folded.Findings))
			}
		}
	}
}

func TestNothingIsNeverValid(t *testing.T) {
	for _, text := range []string{"", "\n", "[]", "not JSON"} {
		result, err := Validate(strings.NewReader(text), "in")
		if _, foldErr := Reduce(strings.NewReader(text), "in"); !errors.Is(err, ErrNoEvents) || !errors.Is(foldErr, ErrNoEvents) || result.ExitCode() != 2 {
			t.Errorf("%q: %v and %v, exit %d", text, err, foldErr, result.ExitCode())
		}
	}
	if _, err := Validate(iotest.ErrReader(os.ErrPermission), "in"); !errors.Is(err, os.ErrPermission) {
		t.Errorf("a failed read gives %v", err)
	}
}

const exampleEvents = `
{"type":"turn.start","seq":0,"turnId":"t1","threadId":"th1"}
{"type":"message.start","seq":1,"id":"m1","role":"assistant","turnId":"t1","threadId":"th1"}
{"type":"text.start","seq":2,"id":"b1"}
{"type":"text.delta","seq":3,"id":"b1","delta":"Hello"}`

func ExampleValidate() {
	result, _ := Validate(strings.NewReader(exampleEvents), "events.ndjson")
	for _, f := range result.Findings {
		fmt.Printf("%s:%d: %s\n", f.File, f.Line, f.Message)
	}
	// Output: events.ndjson:2: INV-TURN: turn "t1", opened at seq 0, is still open when its invoke ends
}

func ExampleReducer() {
	var r Reducer
	for i, event := range strings.Fields(exampleEvents) {
		r.PushJSON([]byte(event), i+1)
	}
	fmt.Printf("%s\n", r.Fold().JSON)
	// Output: {"messages":[{"id":"m1","role":"assistant","content":[{"type":"text","text":"Hello"}],"turnId":"t1","threadId":"th1"}],"turns":[{"turnId":"t1","threadId":"th1"}],"artifacts":[],"memory":[]}
}
