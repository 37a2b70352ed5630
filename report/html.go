package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// page is what page.html shows. The findings are plain HTML, so they survive a
// viewer that blocks scripts; page.js draws the views of Fields.
type page struct {
	*view
	Fields []Field
	Policy string
	Style  template.CSS
	Script template.JS
}

func renderHTML(w *bufio.Writer, r *Report, opts Options) error {
	t, err := template.New("page").Funcs(template.FuncMap{"split": strings.Split}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	l := opts.limits(fileLimits)
	rest := *r
	rest.ListFields = false
	// A browser hashes the text after it has normalized the line ends.
	style, script := strings.ReplaceAll(pageStyle, "\r", ""), strings.ReplaceAll(pageScript, "\r", "")
	return t.Execute(w, page{
		view:   newView(&rest, l),
		Fields: printableFields(r.Fields, l),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", sourceHash(style), sourceHash(script)),
		Style:  template.CSS(style),
		Script: template.JS(script),
	})
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func printableFields(fields []Field, l limits) []Field {
	out := make([]Field, len(fields))
	for i, f := range fields {
		for _, s := range []*string{&f.Framework, &f.Frame, &f.Variant, &f.Path, &f.File, &f.Disposition, &f.Reason, &f.Effect, &f.Example} {
			*s = l.text(*s)
		}
		for _, list := range []*[]string{&f.Types, &f.Values, &f.Seeds, &f.Flows} {
			*list = l.texts(*list)
		}
		out[i] = f
	}
	return out
}
