package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/normpath"
	"github.com/driftgate/driftgate/registry"
	"github.com/driftgate/driftgate/report"
)

// A Triage records decisions in a project's registries. Its methods take the
// keys that reports print; a key picks a field and all inside it. Nothing is
// written before Save. Close it.
type Triage struct {
	project *Project
	sweep   *sweep
	editors []*editor
	// before is the check with which it began, and findings all that was open then.
	before   *report.Report
	findings []report.Finding
	// manifests are the edited sdk-surface.json files.
	manifests      map[string][]byte
	decidedMembers map[string]bool
}

// Triage checks and probes the project. Any logs add their fields, which then
// rest on live traffic; logs.Framework, if set, limits it to one framework.
func (p *Project) Triage(ctx context.Context, logs Logs) (_ *Triage, err error) {
	if p.Config.Version == 0 || p.Dir == "" {
		return nil, fmt.Errorf("triage needs a project with a %s; run `driftgate init` first", ConfigFile)
	}
	s, err := p.sweep(ctx, CheckOptions{Progress: logs.Progress}, true)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	var live *reading
	if len(logs.Names) > 0 {
		if live, err = logs.start(p); err != nil {
			return nil, err
		}
		logs.Framework = live.fw.Name
	}
	tallies, err := s.chosen(logs.Framework)
	if err != nil {
		return nil, err
	}
	result, err := s.conclude(ctx)
	if err != nil {
		return nil, err
	}
	t := &Triage{project: p, sweep: s, before: result, findings: result.Findings, manifests: map[string][]byte{}, decidedMembers: map[string]bool{}}
	for _, tally := range tallies {
		if err := t.open(ctx, tally, live, logs.Progress); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Triage) open(ctx context.Context, tally *tally, live *reading, terminal io.Writer) error {
	if crashes := tally.crashes(); len(crashes) > 0 {
		return fmt.Errorf("%s: %s; nothing can be proven until `driftgate check` reports no crash", crashes[0].File, crashes[0].Message)
	}
	d, err := newDesk(ctx, tally, live)
	if err == nil && d.runner != nil && len(d.cassettes()) > 0 {
		err = d.probe(ctx, nil, terminal)
	}
	if err != nil {
		return err
	}
	t.findings, t.editors = append(t.findings, t.beyondCheck(d)...), append(t.editors, newEditor(d))
	return nil
}

// Close stops the normalizers.
func (t *Triage) Close() { t.sweep.close() }

// each calls edit for every field that a key picks, containers first.
func (t *Triage) each(key string, edit func(*editor, *known, selector) error) error {
	chosen, err := parseSelector(key)
	if err != nil {
		return err
	}
	found := false
	for _, ed := range t.editors {
		for _, k := range ed.fields {
			if chosen.selects(k.Key) && !isSubtree(k.Key) {
				found, err = true, cmp.Or(err, edit(ed, k, chosen))
			}
		}
	}
	if !found && chosen.event == "" {
		return fmt.Errorf("no field matches %s; use a key that `driftgate check` prints", key)
	}
	return err
}

// AcceptProven records every flow that probing finds. It never accepts a drop,
// the loss of a recorded flow, a decided field as a new source of a recorded event
// field, or a new type or value.
func (t *Triage) AcceptProven() {
	for _, ed := range t.editors {
		ed.growOutputs = true
		for _, k := range ed.fields {
			ed.prove(k, false)
		}
	}
}

// Accept records the fields as they are now: their types and values, and the
// flows that probing finds in place of the old ones. A field without effect
// still needs Drop. The key of an event field accepts how that has changed,
// and records its sources.
func (t *Triage) Accept(key string) error {
	chosen, err := parseSelector(key)
	if err != nil {
		return err
	}
	if chosen.event != "" && !slices.ContainsFunc(t.findings, func(f report.Finding) bool { return strings.HasPrefix(f.Key, key) }) {
		return fmt.Errorf("no finding has the key %s", key)
	}
	for _, ed := range t.editors {
		ed.outputs, ed.growOutputs = append(ed.outputs, chosen), ed.growOutputs || chosen == selector{path: normpath.Root}
		if chosen.event != "" {
			ed.proveSources(chosen)
		}
	}
	return t.each(key, func(ed *editor, k *known, _ selector) error {
		if !ed.prove(k, true) && (k.entry != nil || !ed.HasNormalizer() && k.observed != nil) {
			ed.put(k, ed.facts(k), ed.decision(k))
		}
		return nil
	})
}

// Decide records a disposition, with its reason, for a field and for those in
// it that still need one. Where probing proves another for a field inside, that
// is recorded instead; for the field itself it is an error.
func (t *Triage) Decide(key string, decision registry.Decision) error {
	if err := decision.Validate(); err != nil {
		return err
	} else if decision.Disposition == "" || decision.Disposition == registry.Unreviewed {
		return errors.New("choose a disposition: handled, carried, router-plane, not-applicable or silently-dropped")
	}
	if isMember(key) {
		return t.decideMember(key, decision)
	}
	decided := false
	err := t.each(key, func(ed *editor, k *known, chosen selector) error {
		isRoot := k.Path == chosen.path
		if !isRoot && !ed.pending(k) && !ed.sharesDrop[k.Key] {
			return nil
		}
		took, err := ed.decide(k, decision, isRoot)
		decided = decided || took
		return err
	})
	if err == nil && !decided {
		return fmt.Errorf("%s is not %s: probing shows that it has an effect; use --accept", key, decision.Disposition)
	}
	return err
}

// decide reports whether the field took the decision.
func (ed *editor) decide(k *known, decision registry.Decision, isRoot bool) (bool, error) {
	if !isRoot {
		decision.Only = nil
	}
	e, proposed := ed.evidenceFor(k), ed.proposal(k)
	switch {
	case proposed.Disposition == decision.Disposition:
		ed.prove(k, true)
		if isRoot && decision.Reason != "" {
			proposed.Reason = decision.Reason
			ed.put(k, k.entry.Facts, proposed)
		}
		return true, nil
	case proposed.Disposition != "" && isRoot && decision.Disposition.IsKept():
		return false, fmt.Errorf("%s is %s, not %s: probing shows it %s", k.Key, proposed.Disposition, decision.Disposition, summarize(e.Flows))
	case proposed.Disposition != "":
		ed.prove(k, false)
		return false, nil
	case decision.Disposition.IsKept() && !isRoot:
		return false, nil
	case decision.Disposition.IsKept() && e != nil && !e.Synthetic:
		return false, fmt.Errorf("%s has no effect on the events, so it is not %s; teach the normalizer, or record a drop", k.Key, decision.Disposition)
	}
	for _, f := range ed.decision(k).Flows {
		ed.givenUp = append(ed.givenUp, f.Target())
	}
	ed.put(k, ed.facts(k), decision)
	return true, nil
}

// Retire accepts that the SDK no longer sends a field, or no longer always. The
// entry stays, so that logs of older versions still pass.
func (t *Triage) Retire(key string) error {
	if isMember(key) {
		return t.decideMember(key, registry.Decision{})
	}
	retired := false
	err := t.each(key, func(ed *editor, k *known, _ selector) error {
		if k.entry == nil {
			return nil
		}
		facts, witness := k.entry.Facts, ed.inCorpus[k.Key]
		facts.Always = facts.Always && witness != nil && ed.alwaysThere(witness)
		switch {
		case witness != nil, facts.Basis == registry.Live:
		case k.declared != nil:
			facts.Basis = registry.Declared
		default:
			facts.Basis = registry.Retired
		}
		if !facts.Same(k.entry.Facts) {
			for _, f := range k.entry.Flows {
				ed.givenUp = append(ed.givenUp, f.Target())
			}
			retired = true
			ed.put(k, facts, k.entry.Decision)
		}
		return nil
	})
	if err == nil && !retired {
		return fmt.Errorf("%s is not lost: the corpus and the declared types are as its entry says", key)
	}
	return err
}

// Prune removes the entries that rest on declared types which no longer have
// them. It needs the whole corpus to have been read.
func (t *Triage) Prune() error {
	if i := slices.IndexFunc(t.findings, func(f report.Finding) bool { return f.Rule == report.Unreadable }); i >= 0 {
		return fmt.Errorf("%s is unreadable, and pruning needs a full run; repair it first", t.findings[i].File)
	}
	for _, ed := range t.editors {
		if lock, err := ed.lock(); err != nil || lock == nil {
			continue
		}
		for _, k := range ed.fields {
			parent := ed.registry.Parent(k.Key)
			stale := k.entry != nil && (k.entry.Basis == registry.Declared && k.declared == nil || isSubtree(k.Key) && parent == nil)
			if stale && k.observed == nil {
				ed.registry.Remove(k.Key)
				k.entry, ed.changed = nil, true
			}
		}
		ed.fields = slices.DeleteFunc(ed.fields, func(k *known) bool { return k.entry == nil && k.observed == nil && k.declared == nil })
	}
	return t.pruneMembers()
}

// Save writes the registries that changed, all or none.
func (t *Triage) Save() error {
	files := map[string][]byte{}
	for _, ed := range t.editors {
		data, err := ed.file()
		if err := cmp.Or(err, t.followFrames(ed)); err != nil {
			return err
		}
		if ed.changed {
			files[registry.Path(ed.Name)] = data
		}
	}
	maps.Copy(files, t.manifests)
	return t.project.Write(files)
}

// Finish saves, and reports what is still open.
func (t *Triage) Finish(ctx context.Context) (*report.Report, error) {
	if err := cmp.Or(t.Save(), ctx.Err()); err != nil {
		return nil, err
	}
	result, err := t.project.Check(ctx, CheckOptions{})
	if err != nil {
		return result, err
	}
	for _, ed := range t.editors {
		result.Findings = append(result.Findings, t.beyondCheck(ed.desk)...)
		if ed.changed {
			result.Notes = append(result.Notes, "Wrote "+t.project.Path(registry.Path(ed.Name))+".")
		}
	}
	result.Findings = foldRepeats(result.Findings)
	err = t.project.LogVerified(result)
	settle(result)
	return result, err
}

// beyondCheck returns the findings that only probing and the logs show.
func (t *Triage) beyondCheck(d *desk) []report.Finding {
	more := &report.Report{Findings: append(d.contradictions(), t.project.memberContradictions(d)...)}
	if d.logs != nil {
		more.Findings = append(more.Findings, t.project.logDrift(d.records, d.logs.Fields())...)
	}
	for i := range more.Findings {
		more.Findings[i].Example = ""
	}
	t.project.waive(more)
	return more.Findings
}

// List reports the findings with the proposed answer to each, and changes nothing.
func (t *Triage) List(ctx context.Context, examples bool) *report.Report {
	result := t.before
	result.Findings = foldRepeats(t.findings)
	for _, q := range t.Questions(ctx) {
		var detail []string
		for _, line := range q.Evidence {
			if line[0] != "observed" && (examples || line[0] != "example") {
				detail = append(detail, line[0]+": "+line[1])
			}
		}
		for i, f := range result.Findings {
			if f.Rule == q.Rule && f.Framework == q.Framework && slices.Contains(q.Keys, f.Key) {
				result.Findings[i].Detail = strings.Join(append(detail, "proposal: "+q.Proposal), "\n")
				result.Findings[i].Fix = q.Action.command()
			}
		}
	}
	settle(result)
	return result
}
