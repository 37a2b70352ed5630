package agjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/jsontree"
	"github.com/driftgate/driftgate/report"
	"github.com/driftgate/driftgate/schemas"
)

// A Reducer folds events into a conversation by the table of AgJSON §5, in time
// linear in their size. It reads as a consumer does: it passes undefined members
// through, and skips and reports an event that it cannot read. The zero Reducer
// is ready to use.
type Reducer struct {
	parser  jsontree.Parser
	event   event
	events  int
	lastSeq float64
	started bool

	parked   *park
	repaired []string
	findings findings

	turns     turnFold
	messages  messageFold
	artifacts *node
	store     store
}

// A park is a stretch of the stream that the Reducer discards.
type park struct {
	cause     report.Finding
	discarded int
}

// A Fold is what a stream of events folds to.
type Fold struct {
	// JSON is the object {messages, turns, artifacts, memory, state?}.
	JSON json.RawMessage
	// NeedsResync says that the fold is parked: an event could not be folded,
	// and JSON holds only what came before it.
	NeedsResync bool
	// Findings are what JSON lacks: events that were skipped, and the cause of
	// each park that no messages.snapshot made good.
	Findings []report.Finding
	// Notes tell of each park that a messages.snapshot made good.
	Notes []string
	// Events is how many events were pushed.
	Events int
}

// Push folds an event. It keeps no reference to it. The line appears in findings.
func (r *Reducer) Push(v *jsontree.Value, line int) {
	e := &r.event
	e.read(v, line)
	r.events++
	valid := schemas.Consumer.Accepts(v)
	if !valid {
		r.findings.addSchema(e, schemas.Consumer)
		if !e.wellFormed() {
			return
		}
	}
	if e.seq == 0 {
		r.messages.newInvoke()
	}
	resyncs := valid && (e.kind == "messages.snapshot" || e.kind == "state.snapshot")
	if r.parked == nil && r.started && e.seq != 0 && (e.seq <= r.lastSeq || e.seq > r.lastSeq+1) {
		r.park(fmt.Errorf("INV-SEQ: it follows seq %s", figure(r.lastSeq)))
		resyncs = resyncs && e.seq > r.lastSeq // a re-delivered snapshot is stale
	}
	if r.parked != nil && !resyncs {
		r.parked.discarded++
		return
	} else if r.parked != nil {
		r.resync()
	}
	r.lastSeq, r.started = e.seq, true
	if valid {
		if err := r.fold(e); err != nil {
			r.park(err)
			r.parked.discarded++
		}
	}
}

func (r *Reducer) park(cause error) {
	r.parked = &park{cause: report.Finding{
		Rule: report.Invariant, Line: r.event.line,
		Message: fmt.Sprintf("%v, so the fold parks at %s", cause, r.event.subject()),
		Fix:     "Run `driftgate validate` for every fault of the stream, or resume it with a messages.snapshot.",
	}}
}

func (p *park) finding() report.Finding {
	f := p.cause
	f.Message += fmt.Sprintf("; events discarded: %d", p.discarded)
	return f
}

func (r *Reducer) resync() {
	if r.event.kind != "messages.snapshot" {
		r.findings.add("park", r.parked.finding)
	} else if len(r.repaired) < perKind {
		r.repaired = append(r.repaired, fmt.Sprintf("line %d: %s; %s resumed it", r.parked.cause.Line, r.parked.finding().Message, r.event.subject()))
	}
	r.parked = nil
}

// fold applies one row of the table. After an error the fold is unchanged.
func (r *Reducer) fold(e *event) error {
	switch e.kind {
	case "text.delta", "text.end", "reasoning.delta", "reasoning.end", "reasoning.opaque", "reasoning.opaque.delta",
		"tool.args.delta", "tool.args.assembled":
		return r.messages.updateBlock(e)
	case "text.start", "reasoning.start", "tool.start":
		return r.startBlock(e)
	case "content.block":
		return r.addBlock(e)
	case "tool.done":
		return r.landResult(e)
	case "message.start":
		return r.startMessage(e)
	case "message.end":
		r.messages.end(e)
	case "message.remove":
		r.removeMessages(e)
	case "message.metadata":
		if m := r.named(e); m != nil {
			m.record.merge(e.Value, "metadata")
		}
	case "turn.start", "subagent.start":
		r.turns.start(e)
	case "turn.done", "turn.error", "turn.abort":
		return r.closeTurn(e)
	case "prompt.blocked", "guardrail.result", "agent.capabilities", "source", "handoff", "display.required":
		t, err := r.soleOwner(e)
		if err != nil {
			return err
		}
		r.turns.land(t, e.Value)
	case "artifact.start", "artifact.delta":
		r.foldArtifact(e)
	case "messages.snapshot":
		r.restore(e)
		fallthrough
	case "state.snapshot", "state.delta", "memory.write":
		if err := r.store.fold(e); err != nil {
			return fmt.Errorf("INV-FOLD: %w", err)
		}
	}
	return nil
}

// owner returns the turn that the event names, itself or through its message.
func (r *Reducer) owner(e *event) *turn {
	if e.turnID != "" || e.Get("turnId") != nil {
		return r.turns.get(e.turnID)
	}
	if m := r.messages.byID[e.messageID]; m != nil {
		return m.turn
	}
	return nil
}

// soleOwner resolves the owner of a terminal or a record event.
func (r *Reducer) soleOwner(e *event) (*turn, error) {
	if t := r.owner(e); t != nil {
		return t, nil
	}
	if r.turns.open.Len() != 1 {
		return nil, errors.New("INV-OWNER: the event names no turn, and not exactly one is open")
	}
	return r.turns.latest(), nil
}

func (r *Reducer) closeTurn(e *event) error {
	t, err := r.soleOwner(e)
	if err != nil {
		return err
	}
	if !t.seen || !t.hasThread { // there is no record to close
		r.turns.leave(t)
		return nil
	}
	if t.closed && (!t.paused || !t.restarted || !e.pauses()) {
		return fmt.Errorf("INV-MSG: turn %s is already closed", quoted(t.id))
	}
	if e.kind == "turn.done" {
		if m := r.named(e); m != nil {
			m.record.take(e.Value, "messageMetadata")
		}
	}
	r.turns.close(t, e)
	return nil
}

func (r *Reducer) artifactRecords() *node {
	if r.artifacts == nil {
		r.artifacts = newObject()
	}
	return r.artifacts
}

// artifactKey cannot be the one key that an object drops.
func artifactKey(v *jsontree.Value) string { return "/" + v.Get("artifactId").Str() }

func (r *Reducer) foldArtifact(e *event) {
	artifact := r.artifactRecords().get(artifactKey(e.Value))
	if e.kind == "artifact.start" {
		// A second start replaces the first, as A2A's update of a whole artifact does (§8.0 item 11).
		artifact = newObject().take(e.Value, "artifactId", "turnId", "threadId", "name", "description", "extensions", "_meta")
		r.artifacts.set(artifactKey(e.Value), artifact.set("parts", newArray()))
		return
	}
	if artifact == nil {
		return
	}
	part, parts := e.Get("part"), artifact.get("parts").open().kids
	if e.Get("append").True() && part.Get("type").Str() == "text" && len(parts) > 0 {
		if last := parts[len(parts)-1]; last.get("type").tree().Str() == "text" {
			last.get("text").concat(part.Get("text").Raw)
			return
		}
	}
	artifact.push("parts", copyOf(part))
}

// restore folds a messages.snapshot, but for its memory.
func (r *Reducer) restore(e *event) {
	if records := e.Get("turns"); records != nil {
		r.turns.restore(records.Kids)
	}
	r.messages.restore(e.Get("messages").Kids, &r.turns)
	if records := e.Get("artifacts"); records != nil {
		r.artifacts = newObject()
		for i := range records.Kids {
			r.artifacts.set(artifactKey(&records.Kids[i]), copyOf(&records.Kids[i]))
		}
	}
}

// Fold returns what the events so far fold to. More may be pushed afterwards.
func (r *Reducer) Fold() Fold {
	result := newObject().
		set("messages", r.messages.result()).
		set("turns", &node{kind: jsontree.Array, kids: r.turns.records}).
		set("artifacts", &node{kind: jsontree.Array, kids: r.artifactRecords().kids}).
		set("memory", &node{kind: jsontree.Array, kids: r.store.records().kids})
	if r.store.state != nil {
		result.set("state", r.store.state)
	}
	fold := Fold{
		JSON: result.append(make([]byte, 0, result.size())), NeedsResync: r.parked != nil, Events: r.events,
		Findings: slices.Clone(r.findings.list), Notes: slices.Clone(r.repaired),
	}
	if r.parked != nil {
		fold.Findings = append(fold.Findings, r.parked.finding())
	}
	return fold
}
