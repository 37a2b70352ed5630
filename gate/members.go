package gate

import (
	"fmt"
	"maps"
	"strings"

	"github.com/driftgate/driftgate/framework"
	"github.com/driftgate/driftgate/normpath"
	"github.com/driftgate/driftgate/registry"
	"github.com/driftgate/driftgate/report"
)

// isMember reports whether a key names a member of a manifest.
func isMember(key string) bool { return strings.HasPrefix(key, MemberKey) }

// decideMember records a decision, or with the zero one its removal, for the
// member that a finding names.
func (t *Triage) decideMember(key string, decision registry.Decision) error {
	for _, f := range t.findings {
		if f.Key != key {
			continue
		}
		p, err := t.project.With(t.manifests)
		if err != nil {
			return err
		}
		files, err := p.DecideMember(p.frameworks[f.Framework], key, decision.Disposition, decision.Reason)
		maps.Copy(t.manifests, files)
		t.decidedMembers[key] = true
		return err
	}
	return fmt.Errorf("no finding has the key %s", key)
}

// followFrames gives each new member the decision on its frame kind.
func (t *Triage) followFrames(ed *editor) error {
	for _, f := range t.findings {
		if f.Rule != report.NewFrame || f.Framework != ed.Name || !isMember(f.Key) || t.decidedMembers[f.Key] {
			continue
		}
		frame := ed.registry.Get(framework.Key{Frame: f.Frame, Path: normpath.Root})
		if frame != nil && (frame.Disposition.IsKept() || frame.Disposition.IsDrop()) {
			if err := t.decideMember(f.Key, frame.Decision); err != nil {
				return err
			}
		}
	}
	return nil
}

// pruneMembers removes the members that the SDK no longer declares.
func (t *Triage) pruneMembers() error {
	for _, f := range t.findings {
		if f.Rule == report.StaleEntry && isMember(f.Key) {
			if err := t.decideMember(f.Key, registry.Decision{}); err != nil {
				return err
			}
		}
	}
	return nil
}
