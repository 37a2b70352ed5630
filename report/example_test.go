package report_test

import (
	"fmt"
	"os"

	"github.com/driftgate/driftgate/report"
)

func ExampleReport_Render() {
	var r report.Report
	r.Check("seeds", 2)
	for _, frame := range []string{"result/success", "result/error_max_turns"} {
		r.Findings = append(r.Findings, report.Finding{
			Rule: report.NewField, Framework: "claude", Frame: frame, Path: "[*].safety_stops",
			Message: "a new array", Fix: "Decide on it.",
		})
	}
	if err := r.Render(os.Stdout, report.Text, report.Options{}); err != nil {
		fmt.Println(err)
	}
	fmt.Println("exit", r.ExitCode())
	// Output:
	// new-field (2)  the SDK changed: a field that nobody has decided on
	//
	//   claude [*].safety_stops: a new array
	//     on    result/error_max_turns, result/success
	//
	//   fix: Decide on it.
	//
	// 2 findings: checked 2 seeds
	// exit 1
}
