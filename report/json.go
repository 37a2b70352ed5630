package report

import (
	"bufio"

	"github.com/driftgate/driftgate/internal/jsonfile"
)

func renderJSON(w *bufio.Writer, r *Report, _ Options) error {
	result := *r
	if !r.ListFields {
		result.Fields = nil
	}
	data, err := jsonfile.Encode(&result)
	if err != nil {
		return err
	}
	_, err = w.WriteString(escapeHidden(string(data), "\n"))
	return err
}
