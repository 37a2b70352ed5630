package conform_test

import (
	"context"
	"fmt"
	"regexp"

	"github.com/driftgate/driftgate/gate/conform"
	"github.com/driftgate/driftgate/normalizer"
	"github.com/driftgate/driftgate/normalizer/claude"
)

func ExampleRun() {
	// normalizer.Command runs a program in any language instead.
	runner := normalizer.InProcess(func(threadID string) normalizer.Normalizer {
		return claude.New(claude.Options{ThreadID: threadID})
	})
	defer runner.Close()
	result, err := conform.Run(context.Background(), runner, conform.Options{Run: regexp.MustCompile("/auth$")})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, c := range result.Cases[:3] {
		fmt.Println(c.Name, c.Status)
	}
	// Output:
	// valid/auth pass
	// usage/auth pass
	// conversation/auth pass
}
