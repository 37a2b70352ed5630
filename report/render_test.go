package report_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/driftgate/driftgate/report"
)

var update = flag.Bool("update", false, "rewrite the expected renderings")

func render(t rapid.TB, r *report.Report, format report.Format, opts report.Options) string {
	var out strings.Builder
	if err := r.Render(&out, format, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func drifted() *report.Report {
	r := &report.Report{
		Command: "check",
		Checked: map[string]int{"frames": 812, "seeds": 25},
		Counts:  map[string]int{"unreviewed": 4, "unproven": 0},
		Skipped: []report.Skip{
			{Check: "replay", Framework: "openai", Seed: "echo", Why: "no normalizer is set"},
			{Check: "replay", Framework: "openai", Seed: "image", Why: "no normalizer is set"},
		},
		Notes: []string{"Nothing was written; add `--update` for that."},
		Findings: []report.Finding{
			{
				Rule: report.Golden, Framework: "claude", Seed: "echo", File: "corpus/echo/claude.agjson.json", Line: 40,
				Message: "1 event differs", Detail: " {\n-\t\"outputTokens\": 7\n+\t\"outputTokens\": 9\n }\n", Fix: "Run `driftgate check --update`.",
			},
			{
				Rule: report.NewField, Framework: "claude", Seed: "image", Frame: "user", Variant: "tool_result/image", Path: "[*].message.content[*].alt",
				File: "corpus/image/claude.native.json", Line: 96, Count: 3, Message: "a new string", Example: `"a cat"`, Fix: "Run `driftgate triage`.",
			},
			{Rule: report.StaleEntry, File: "driftgate.json", Message: "a waiver matches nothing", Fix: "Remove the waiver."},
			{Rule: report.StaleEntry, Framework: "claude", Path: "[*].cost", Message: "no seed shows it", Fix: "Prune the registry."},
		},
	}
	for seed, frame := range map[string]string{"echo": "result/success", "max-turns": "result/error_max_turns"} {
		r.Findings = append(r.Findings, report.Finding{
			Rule: report.NewField, Framework: "claude", Seed: seed, Frame: frame, Path: "[*].safety_stops", Key: "claude:[*].safety_stops",
			File: "corpus/" + seed + "/claude.native.json", Line: 212, Message: "a new array", Fix: "Run `driftgate triage`.",
		})
	}
	return r
}

func TestRenderings(t *testing.T) {
	reports := map[string]*report.Report{
		"findings": drifted(),
		"error":    {Command: "check", Error: "cannot start the normalizer:\nno such file"},
		"listing": {
			Command: "census", Checked: map[string]int{"files": 1, "frames": 3}, ListFields: true,
			Fields: []report.Field{
				{Frame: "user", Path: "[*].type", Types: []string{"string"}, Values: []string{`"user"`}, Count: 2},
				{Frame: "user", Path: "[*].parent_tool_use_id", Types: []string{"null", "string"}, Optional: true, Count: 1},
				{Frame: "assistant", Variant: "text", Path: "[*].content[*].text", Types: []string{"string"}, Effect: "copied", Flows: []string{"text.delta delta"}},
			},
			Tables: []report.Table{{Title: "Scorecard", Columns: []string{"class", "caught"}, Rows: [][]string{{"new field", "100%"}, {"ragged"}}}},
		},
	}
	for name, r := range reports {
		var got txtar.Archive
		for _, format := range []report.Format{report.Text, report.GitHub, report.Markdown, report.JUnit, report.JSON} {
			got.Files = append(got.Files, txtar.File{Name: string(format), Data: []byte(render(t, r, format, report.Options{}))})
		}
		file := filepath.Join("testdata", name+".txtar")
		if *update {
			if err := os.WriteFile(file, txtar.Format(&got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if diff := cmp.Diff(string(want), string(txtar.Format(&got))); err != nil || diff != "" {
			t.Errorf("%s (-want +got; -update rewrites it): %v\n%s", file, err, diff)
		}
	}
}

func TestEachNewFrameKindIsShown(t *testing.T) {
	var r report.Report
	for i := range 20 {
		r.Findings = append(r.Findings, report.Finding{Rule: report.NewFrame, Frame: fmt.Sprint("kind", i), Path: "[*]", Message: "new"})
	}
	if got := render(t, &r, report.Text, report.Options{}); len(regexp.MustCompile(`(?m)^  kind\d+: new$`).FindAllString(got, -1)) != 20 {
		t.Errorf("got\n%s", got)
	}
}

func TestColorAddsNothingElse(t *testing.T) {
	plain, colored := render(t, drifted(), report.Text, report.Options{}), render(t, drifted(), report.Text, report.Options{Color: true})
	if stripped := regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, ""); colored == plain || stripped != plain {
		t.Errorf("coloured text:\n%s", cmp.Diff(plain, stripped))
	}
}

func TestTextWrapsBetweenWords(t *testing.T) {
	r := &report.Report{Findings: []report.Finding{{
		Rule: report.NewField, Path: "[*].a", Message: "a new field with a long story", Fix: "Decide.",
		Frame: "one-word-that-is-wider-than-the-screen", Detail: "Its doc comment goes on and on.",
	}}}
	want := `
  [*].a: a new field
      with a long story
    on    one-word-that-is-wider-than-the-screen
    | Its doc comment
    | goes on and on.
`
	if got := render(t, r, report.Text, report.Options{Width: 24}); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestAnnotationsNameFilesFromTheWorkspace(t *testing.T) {
	workspace := t.TempDir()
	project := filepath.Join(workspace, "e2e")
	if err := os.Mkdir(project, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Chdir(project)
	for file, want := range map[string]string{
		"a.json":                         "file=e2e/a.json,line=7,",
		filepath.Join(project, "b.json"): "file=e2e/b.json,line=7,",
		"../../outside.json":             "file=../../outside.json,line=7,",
		"50%, c:d.json":                  "file=e2e/50%25%2C c%3Ad.json,line=7,",
	} {
		r := &report.Report{Findings: []report.Finding{{Rule: report.Schema, File: file, Line: 7}}}
		if got := render(t, r, report.GitHub, report.Options{Workspace: workspace}); !strings.HasPrefix(got, "::error "+want) {
			t.Errorf("%s: got %s", file, got)
		}
	}
}

// large has n findings, spread over all rules, and n fields. Every free text ends in filler.
func large(n int, filler string) *report.Report {
	r := &report.Report{Command: "check", Checked: map[string]int{"fields": n}, Error: filler}
	rules := report.Rules()
	dispositions := []string{"handled", "handled", "carried", "router-plane", "not-applicable", "silently-dropped", "unreviewed"}
	for i := range n {
		path, frame, seed := fmt.Sprintf("[*].field_%d.%s", i, filler), fmt.Sprintf("system/kind_%d", i%50), fmt.Sprint("seed-", i%30)
		r.Findings = append(r.Findings, report.Finding{
			Rule: rules[i%len(rules)].Rule, Framework: "claude", Frame: frame, Seed: seed, Path: path, Message: "changed" + filler, Detail: filler,
		})
		r.Fields = append(r.Fields, report.Field{
			Framework: "claude", Frame: frame, Path: path, Types: []string{"string"}, Declared: i%2 == 0,
			Count: 1, Seeds: []string{seed}, Disposition: dispositions[i%len(dispositions)],
		})
	}
	return r
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, filler := range []string{"", strings.Repeat("\x00`", 150), strings.Repeat("語 @\n", 100)} {
		r := large(400, filler)
		r.ListFields, r.Notes = true, strings.Fields(strings.Repeat("note ", 2000))
		got := render(t, r, report.Markdown, report.Options{NoLimit: true})
		if len(got) > 65536 || !strings.Contains(got, "400 findings") || !strings.Contains(got, "more did not fit here") {
			t.Errorf("filler %.9q: %d bytes, ending in %q", filler, len(got), got[len(got)-200:])
		}
		for _, info := range report.Rules() {
			if !strings.Contains(got, "### `"+string(info.Rule)+"` (") {
				t.Errorf("filler %.9q: the rule %s was cut", filler, info.Rule)
			}
		}
	}
}

func TestTextSaysWhatItCuts(t *testing.T) {
	rules := len(report.Rules())
	r := large(130*rules, "")
	cut, whole := render(t, r, report.Text, report.Options{}), render(t, r, report.Text, report.Options{NoLimit: true})
	if got := strings.Count(cut, "[*].field_"); got != 100*rules || strings.Count(cut, "… and 30 more; --no-limit") != rules {
		t.Errorf("shows %d findings, or does not count the rest", got)
	}
	if got := strings.Count(whole, "[*].field_"); got != len(r.Findings) {
		t.Errorf("without limits it shows %d of %d findings", got, len(r.Findings))
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteErrorIsReturned(t *testing.T) {
	for _, format := range report.Formats() {
		if err := drifted().Render(fullDisk{}, report.Format(format), report.Options{}); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	for _, format := range report.Formats() {
		for _, n := range []int{5_000, 50_000} {
			b.Run(fmt.Sprint(format, "/", n), func(b *testing.B) {
				r := large(n, "")
				for b.Loop() {
					render(b, r, report.Format(format), report.Options{})
				}
			})
		}
	}
}
