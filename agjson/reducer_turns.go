package agjson

import (
	"container/list"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// A turn is what the Reducer knows of a turn id. It has a record only once its
// thread is known, since a record must carry one and none is ever invented.
type turn struct {
	id        string
	thread    string
	hasThread bool
	record    *node
	// held are the events that wait for the record.
	held []*node

	seen, closed, paused bool
	// restarted says that a turn.start has named the turn since its last terminal.
	restarted bool
	// place is the turn's element in the list of open turns.
	place *list.Element

	messages []*message
	latest   pointers[*message]
}

type turnFold struct {
	byID    map[string]*turn
	records []*node
	open    list.List
	// root is the turn that showed the fold its first thread.
	root *turn
	// opened are the turns that a snapshot with turns makes the fold forget.
	opened []*turn
}

func (f *turnFold) get(id string) *turn {
	t := f.byID[id]
	if t == nil {
		if f.byID == nil {
			f.byID = map[string]*turn{}
		}
		t = &turn{id: strings.Clone(id)}
		f.byID[t.id] = t
	}
	return t
}

// latest returns the last turn that was opened and is not closed, or nil.
func (f *turnFold) latest() *turn { return lastOf[turn](&f.open) }

// lastOf returns the last element of a list of *T, or nil.
func lastOf[T any](l *list.List) *T {
	if last := l.Back(); last != nil {
		return last.Value.(*T)
	}
	return nil
}

// see notes that the turn was opened, and gives it the thread if it has none.
func (f *turnFold) see(t *turn, thread *jsontree.Value) {
	if !t.seen {
		t.seen, f.opened = true, append(f.opened, t)
	}
	if thread != nil && !t.hasThread {
		f.setThread(t, thread.Str())
	}
}

func (f *turnFold) setThread(t *turn, thread string) {
	t.thread, t.hasThread = strings.Clone(thread), true
	if f.root == nil {
		f.root = &turn{thread: t.thread, hasThread: true}
	}
	held := t.held
	t.held = nil
	for _, e := range held {
		f.land(t, e.tree())
	}
}

// recordOf returns the record of a turn whose thread is known.
func (f *turnFold) recordOf(t *turn) *node {
	if t.record == nil {
		t.record = newObject().set("turnId", newString(t.id)).set("threadId", newString(t.thread))
		f.records = append(f.records, t.record)
	}
	return t.record
}

func (f *turnFold) markOpen(t *turn) {
	if t.place == nil && !t.closed {
		t.place = f.open.PushBack(t)
	}
}

// start folds turn.start and subagent.start.
func (f *turnFold) start(e *event) {
	t := f.get(e.turnID)
	f.see(t, nil)
	f.markOpen(t)
	if e.kind == "turn.start" {
		t.restarted = true
		f.setThread(t, e.Get("threadId").Str())
	} else if parent := f.get(e.Get("parentTurnId").Str()); !t.hasThread && parent.hasThread {
		f.setThread(t, parent.thread)
	} else if !t.hasThread && f.root != nil {
		f.setThread(t, f.root.thread)
	}
	f.land(t, e.Value)
}

// land puts an opener or a record event on the turn's record, or holds it.
func (f *turnFold) land(t *turn, e *jsontree.Value) {
	if !t.hasThread {
		t.held = append(t.held, copyOf(e))
		return
	}
	record := f.recordOf(t)
	switch e.Get("type").Str() {
	case "turn.start":
		record.take(e, "threadId", "trigger")
	case "subagent.start":
		record.take(e, "parentTurnId")
	case "prompt.blocked":
		record.set("promptBlocked", newObject().take(e, "reason", "reasonRaw", "safety"))
		for _, safety := range e.Get("safety").Elems() {
			record.push("safety", copyOf(&safety))
		}
	case "guardrail.result":
		record.push("guardrails", newObject().take(e, "target", "passed", "action", "reason", "guardrailName", "safety"))
	case "agent.capabilities":
		record.take(e, "capabilities")
	case "source":
		record.push("sourceIds", copyOf(e.Get("sourceId")))
		record.push("sources", newObject().take(e, "sourceId", "source", "chunkIndex", "providerMetadata"))
	case "handoff":
		record.push("handoffs", newObject().take(e, "kind", "fromAgentId", "toAgentId", "toAgentName"))
	case "display.required":
		record.push("displayRequired", newObject().take(e, "provider", "html"))
	}
}

// close folds a terminal onto a turn whose thread is known.
func (f *turnFold) close(t *turn, e *event) {
	record := f.recordOf(t)
	switch e.kind {
	case "turn.done":
		record.take(e.Value, "outcome", "finishReason", "finishReasonRaw", "usage", "safety", "taskState")
		if e.pauses() {
			record.take(e.Get("outcome"), "asks")
		}
	case "turn.error":
		outcome := newObject().set("type", newString("error")).take(e.Value, "message", "code", "retriable")
		record.set("outcome", outcome).take(e.Value, "usage")
	default:
		record.set("outcome", newObject().set("type", newString("aborted")).take(e.Value, "reason"))
	}
	t.closed, t.paused, t.restarted = true, e.pauses(), false
	f.leave(t)
}

// leave takes the turn off the list of open ones.
func (f *turnFold) leave(t *turn) {
	if t.place != nil {
		f.open.Remove(t.place)
		t.place = nil
	}
}

// restore replaces every turn by a snapshot's. Held events and the permission
// for a paused refresh survive.
func (f *turnFold) restore(records []jsontree.Value) {
	for _, t := range f.opened {
		*t = turn{id: t.id, held: t.held, restarted: t.restarted}
	}
	f.opened, f.records = nil, nil
	f.open.Init()
	for i := range records {
		record := &records[i]
		t := f.get(record.Get("turnId").Str())
		if t.record != nil {
			continue
		}
		t.record = copyOf(record)
		t.closed, t.paused = record.Get("outcome") != nil, record.Get("outcome", "type").Str() == "paused"
		f.records = append(f.records, t.record)
		f.see(t, record.Get("threadId"))
		f.markOpen(t)
	}
}
