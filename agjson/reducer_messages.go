package agjson

import (
	"errors"
	"fmt"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

type message struct {
	id     string
	record *node
	// turn is nil for a message of a snapshot that names none.
	turn *turn
	status
	// data holds the position in content of each data block that has an id.
	data map[string]int
}

// writable says why the message takes no more block events, or nil.
func (m *message) writable() error {
	switch {
	case m.sealed:
		return fmt.Errorf("INV-MSG: message %s is sealed", quoted(m.id))
	case m.turn != nil:
		return m.turn.writable()
	}
	return nil
}

func (t *turn) writable() error {
	if t.closed {
		return fmt.Errorf("INV-MSG: turn %s is closed", quoted(t.id))
	}
	return nil
}

type messageFold struct {
	byID  map[string]*message
	order []*message
	// blocks and results are what later events find by id. A snapshot clears them.
	blocks, results map[string]*block
	// started and finished hold the block ids and the final results of this
	// invoke, each with its message, whose removal frees the id.
	started, finished map[string]*message
	// parted are the reasoning blocks whose text must be joined from parts.
	parted []*block
}

func (f *messageFold) newInvoke() { f.started, f.finished = nil, nil }

// put sets a key of a map that may not exist yet. It clones the key, which
// would otherwise keep a whole block of the input alive.
func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[strings.Clone(key)] = value
}

func (f *messageFold) add(id string, record *node, t *turn) *message {
	m := &message{id: strings.Clone(id), record: record, turn: t}
	put(&f.byID, id, m)
	f.order = append(f.order, m)
	if t != nil {
		t.messages = append(t.messages, m)
	}
	return m
}

func (r *Reducer) startMessage(e *event) error {
	t, m := r.turns.get(e.turnID), r.messages.byID[e.id]
	if err := t.writable(); err != nil {
		return err
	}
	// A message that is started again keeps its blocks, so a client can resume
	// one that a snapshot gave it in part.
	if m == nil {
		m = r.messages.add(e.id, newObject().take(e.Value, "id", "role").set("content", newArray()), t)
	} else if err := m.writable(); err != nil {
		return err
	} else if m.turn != t {
		return fmt.Errorf("INV-MSG: message %s belongs to another turn", quoted(m.id))
	}
	m.record.take(e.Value, "turnId", "threadId", "extensions", "candidateIndex", "agentId", "agentName", "agentRole", "noticeSource", "model")
	r.turns.see(t, e.Get("threadId"))
	r.turns.markOpen(t)
	t.latest.push(e.candidate(), m)
	return nil
}

func (f *messageFold) end(e *event) {
	if m := f.byID[e.id]; m != nil {
		m.sealed = true
		m.record.take(e.Value, "usage")
	}
}

func (r *Reducer) removeMessages(e *event) {
	doomed := []*message{r.messages.byID[e.id]}
	if e.id == "*" {
		t := r.turns.get(e.turnID)
		doomed, t.messages = t.messages, nil
	}
	for _, m := range doomed {
		if m != nil && !m.removed {
			m.removed, m.record = true, nil
			delete(r.messages.byID, m.id)
		}
	}
}

// ownerOrLatest resolves the owner of a block event. It is nil if no turn is open.
func (r *Reducer) ownerOrLatest(e *event) *turn {
	if t := r.owner(e); t != nil {
		return t
	}
	return r.turns.latest()
}

// target returns the message that a block-creating event attaches to.
func (r *Reducer) target(e *event) (*message, error) {
	t := r.ownerOrLatest(e)
	if t == nil {
		return nil, errors.New("INV-OWNER: the event names no turn, and none is open")
	}
	if m := t.latest.current(e.candidate()); m != nil {
		return m, m.writable()
	}
	return nil, fmt.Errorf("INV-MSG: turn %s has no open message", quoted(t.id))
}

// named returns the message that a message-level merge lands on, or nil: the
// one that the event names, even if it is sealed, or else the open one.
func (r *Reducer) named(e *event) *message {
	if e.Get("messageId") != nil {
		return r.messages.byID[e.messageID]
	}
	if m, err := r.target(e); err == nil {
		return m
	}
	return nil
}

func (f *messageFold) restore(records []jsontree.Value, turns *turnFold) {
	for _, m := range f.order {
		if m.record = nil; m.turn != nil {
			m.turn.messages, m.turn.latest = nil, nil
		}
	}
	*f = messageFold{started: f.started, finished: f.finished}
	for i := range records {
		record := &records[i]
		var t *turn
		if id := record.Get("turnId"); id != nil {
			t = turns.get(id.Str())
			turns.see(t, record.Get("threadId"))
		}
		f.add(record.Get("id").Str(), copyOf(record), t)
	}
}

func (f *messageFold) result() *node {
	for _, b := range f.parted {
		b.joinParts()
	}
	result := &node{kind: jsontree.Array, kids: make([]*node, len(f.order))}
	for i, m := range f.order {
		result.kids[i] = m.record
	}
	return result
}
