package gate_test

import (
	"testing"

	"github.com/driftgate/driftgate/gate"
)

func TestRecordedVersionIsTheProjectsOwn(t *testing.T) {
	p := adopt(t, "", map[string]string{"a": `[{"type":"a"}]`, "b": `[{"type":"a"}]`})
	// Each version outranks those before it.
	for _, tt := range []struct{ file, text, want string }{
		{"corpus/a/claude.provenance.json", `{"kind": "capture", "sdkVersion": "unknown"}`, ""},
		{"corpus/b/claude.provenance.json", `{"kind": "capture", "sdkVersion": "0.3.99"}`, "0.3.99"},
		{"corpus/a/claude.provenance.json", `{"kind": "capture", "sdkVersion": "0.3.100"}`, "0.3.100"},
		{gate.ConfigFile, `{"version": 1, "frameworks": {"claude": {"manifest": "sdk-surface.json"}}}`, "0.3.100"},
		{"sdk-surface.json", `{"members": {}, "verified": [{"sdkVersion": "0.3.3"}]}`, "0.3.3"},
		{"surface/claude.lock.json", `{"version": 1, "sdkVersion": "0.3.2", "members": {"A": ["a"]}, "frames": {"a": ["object"]}}`, "0.3.2"},
		{gate.ConfigFile, `{"version": 1, "frameworks": {"claude": {"sdkVersion": "0.3.1"}}}`, "0.3.1"},
	} {
		if err := p.Write(map[string][]byte{tt.file: []byte(tt.text)}); err != nil {
			t.Fatal(err)
		}
		p = must(gate.Open(p.Dir))
		if got, err := p.RecordedVersion(must(p.Framework("claude"))); got != tt.want || err != nil {
			t.Errorf("with %s, got %q and %v, want %q", tt.file, got, err, tt.want)
		}
	}
}
