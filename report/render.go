package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// A Format is a way to render a Report.
type Format string

// The formats. Only JSON lists each finding; the others show once a change that
// many frame kinds or seeds share.
const (
	Text     Format = "text"
	JSON     Format = "json"
	JUnit    Format = "junit"
	GitHub   Format = "github"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// Options adjust a rendering. The zero value suits a file.
type Options struct {
	// Color adds ANSI colours to Text.
	Color bool
	// Width is the terminal's, at which Text wraps its sentences. Zero wraps nothing.
	Width int
	// NoLimit shows everything in Text, GitHub and HTML, which otherwise cut long
	// lists. Markdown always fits a pull-request comment.
	NoLimit bool
	// ErrorShown leaves the report's Error out of Text: the reader has seen it.
	ErrorShown bool
	// Workspace is the repository's root, to which GitHub needs file names to be
	// relative. Empty leaves them as they are.
	Workspace string
}

// A renderer need not check its writes: the writer keeps its first error.
type renderer func(*bufio.Writer, *Report, Options) error

var renderers = map[Format]renderer{
	Text: renderText, JSON: renderJSON, JUnit: renderJUnit,
	GitHub: renderGitHub, Markdown: renderMarkdown, HTML: renderHTML,
}

// Formats lists the names of the formats.
func Formats() []string {
	return []string{string(Text), string(JSON), string(JUnit), string(GitHub), string(Markdown), string(HTML)}
}

// ParseFormat returns the format with that name.
func ParseFormat(name string) (Format, error) {
	if renderers[Format(name)] == nil {
		return "", fmt.Errorf("unknown format %q (the formats are %s)", name, strings.Join(Formats(), ", "))
	}
	return Format(name), nil
}

// Render finishes the report and writes it. Whatever its strings hold stays
// text: it cannot become markup, a terminal sequence or a command to a CI runner.
func (r *Report) Render(w io.Writer, format Format, opts Options) error {
	if _, err := ParseFormat(string(format)); err != nil {
		return err
	}
	r.Finish()
	buffered := bufio.NewWriterSize(w, 64<<10)
	if err := renderers[format](buffered, r, opts); err != nil {
		return err
	}
	return buffered.Flush()
}
