package report

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxMarkdown is in bytes. GitHub takes 65,536 characters in a comment; the rest
// is left for what a workflow adds.
const maxMarkdown = 64000

// renderMarkdown shows less and less until the report fits.
func renderMarkdown(w *bufio.Writer, r *Report, _ Options) error {
	l := limits{changes: 200, names: 8, lines: 40, rows: 1000, width: 1000}
	text := markdown(newView(r, l))
	for len(text) > maxMarkdown && l.rows > 0 {
		l = limits{changes: l.changes * 2 / 3, names: max(l.names-1, 2), lines: max(l.lines*2/3, 10), rows: l.rows * 2 / 3, width: max(l.width*2/3, 200)}
		text = markdown(newView(r, l))
	}
	_, err := w.WriteString(text)
	return err
}

func markdown(v *view) string {
	blocks := []string{
		fmt.Sprintf("## %s %s: %s", []string{"✅", "❌", "⚠️"}[v.Status], prose(v.Title), v.Verdict),
		prose(v.Tally()),
		fenced("", "text", v.Error),
	}
	for _, s := range v.Sections {
		blocks = append(blocks, fmt.Sprintf("### %s (%d)", code(s.Rule), s.Findings), when(s.About != "", "_"+s.About+"_"))
		for _, c := range s.Changes {
			blocks = append(blocks, markdownChange(c, s.Fix == ""))
		}
		blocks = append(blocks,
			when(s.Omitted > 0, fmt.Sprintf("… and %d more", s.Omitted)),
			when(s.Fix != "", "**Fix:** "+advice(s.Fix)))
	}
	for _, t := range v.Tables {
		blocks = append(blocks, when(t.Title != "", "### "+prose(t.Title)), markdownTable(t))
	}
	for _, s := range v.Skips {
		blocks = append(blocks, "**Skipped** "+prose(s.What+": "+s.Why))
	}
	for _, note := range v.Notes {
		blocks = append(blocks, advice(note))
	}
	blocks = append(blocks, when(v.Omitted > 0, fmt.Sprintf("_%d more did not fit here; the JSON report has everything._", v.Omitted)))
	return joinNonEmpty("\n\n", blocks...) + "\n"
}

func markdownChange(c change, withFixes bool) string {
	subject := joinNonEmpty(" ", prose(c.Framework), code(c.Path))
	lines := []string{"- " + joinNonEmpty(": ", subject, prose(c.Message))}
	for _, f := range c.Facts {
		names := make([]string, len(f.Names))
		for i, name := range f.Names {
			names[i] = code(name)
		}
		f.Names = names
		lines = append(lines, "  - "+f.Label+" "+f.String())
	}
	for _, fix := range c.Fixes {
		lines = append(lines, when(withFixes, "  - **Fix:** "+advice(fix)))
	}
	language := "text"
	if c.IsDiff {
		language = "diff"
	}
	return joinNonEmpty("\n", append(lines, fenced("  ", language, c.Detail))...)
}

func markdownTable(t Table) string {
	width := max(len(t.Columns), 1)
	for _, row := range t.Rows {
		width = max(width, len(row))
	}
	line := func(row []string) string {
		cells := make([]string, width)
		for i, cell := range row {
			cells[i] = strings.ReplaceAll(prose(cell), "|", `\|`)
		}
		return "| " + strings.Join(cells, " | ") + " |"
	}
	lines := []string{line(t.Columns), strings.Repeat("|---", width) + "|"}
	for _, row := range t.Rows {
		lines = append(lines, line(row))
	}
	return strings.Join(lines, "\n")
}

// plainWord matches a word or number that means nothing to Markdown or GitHub.
var plainWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\(?(\pL+(['-]\pL+)*|\d+(\.\d+)*%?)\)?[.,;:]?$`)
})

// prose puts every other word in a code span. A backslash would not do: GitHub
// finds mentions, issue numbers, links and emoji after it has removed escapes.
func prose(s string) string {
	var out, literal []string
	for i, word := range strings.Fields(s) {
		listMarker := i == 0 && '0' <= word[0] && word[0] <= '9' && strings.ContainsAny(word[len(word)-1:], ".)")
		if listMarker || !plainWord().MatchString(word) {
			literal = append(literal, word)
			continue
		}
		out, literal = append(out, literalWords(literal), word), nil
	}
	return joinNonEmpty(" ", append(out, literalWords(literal))...)
}

// literalWords sets words as code, but for the punctuation that ends them.
func literalWords(words []string) string {
	s := strings.Join(words, " ")
	if last := len(s) - 1; last > 0 && s[last-1] != ' ' && strings.ContainsAny(s[last:], ".,;:") {
		return code(s[:last]) + s[last:]
	}
	return code(s)
}

// advice is prose in which `commands` are already marked.
func advice(s string) string {
	before, rest, _ := strings.Cut(s, " `")
	command, after, closed := strings.Cut(rest, "`")
	if !closed || command == "" {
		return prose(s)
	}
	tail := strings.TrimLeft(after, ".,;:")
	return joinNonEmpty(" ", prose(before), code(command)+after[:len(after)-len(tail)], advice(tail))
}

func code(s string) string {
	if strings.TrimSpace(s) == "" {
		return ""
	}
	ticks := fenceFor(1, s)
	pad := when(strings.ContainsAny(s[:1]+s[len(s)-1:], "` "), " ")
	return ticks + pad + s + pad + ticks
}

func fenced(indent, language string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	fence := fenceFor(3, strings.Join(lines, "\n"))
	return indent + strings.Join(slices.Concat([]string{fence + language}, lines, []string{fence}), "\n"+indent)
}

// fenceFor returns at least n backticks, and more than s has in a row.
func fenceFor(n int, s string) string {
	run := 0
	for _, r := range s {
		if run++; r != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}
