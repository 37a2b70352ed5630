package claude_test

import (
	"path/filepath"
	"testing"

	"github.com/driftgate/driftgate/internal/testenv"
	"github.com/driftgate/driftgate/jsontree"
)

// The reference normalizer's goldens for live models are an outside test: no
// event may differ, in anything but the order of its members.
func TestReferenceGoldens(t *testing.T) {
	cassettes, _ := filepath.Glob(testenv.Shared(t, "reference", "current", "*", "claude.native.json"))
	if len(cassettes) < 10 {
		t.Fatalf("found %d cassettes, want at least 10", len(cassettes))
	}
	for _, cassette := range cassettes {
		dir := filepath.Dir(cassette)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			got, _, _ := check(t, read(t, cassette)...)
			want := read(t, filepath.Join(dir, "claude.agjson.json"))
			for i := range min(len(got), len(want)) {
				if !jsontree.Equal(got[i], parse(t, want[i])) {
					t.Fatalf("event %d:\n got %s\nwant %s", i, got[i], want[i])
				}
			}
			if len(got) != len(want) {
				t.Errorf("got %d events, want %d", len(got), len(want))
			}
		})
	}
}
