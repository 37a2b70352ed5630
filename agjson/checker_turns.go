package agjson

import (
	"container/list"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

type turnState struct {
	spot
	id, thread, parent string
	nested             bool
	// assumed says that no opener was seen, so the turn owes no terminal either.
	assumed bool
	// faulty says that the turn has a finding which explains its later events.
	faulty bool

	// threadless says that a nested turn came before any thread, and has none yet.
	threadless bool

	closed, paused bool
	// refreshing says that a turn.start has named the turn since it paused.
	refreshing bool
	// terminal is the type of the event that closed it, and closedAt its seq.
	terminal string
	closedAt float64
	// bracketed says that its subagent.done has come.
	bracketed bool
	place     *list.Element

	messages []*messageState
	latest   pointers[*messageState]
	// streaming are the blocks that have had a scratch, which may still be unsealed.
	streaming []*blockState
}

func (c *Checker) markOpen(t *turnState) {
	if t.closed = false; t.place == nil {
		t.place = c.open.PushBack(t)
	}
}

func (c *Checker) markClosed(t *turnState, paused bool) {
	t.closed, t.paused, t.closedAt = true, paused, c.event.seq
	if t.place != nil {
		c.open.Remove(t.place)
		t.place = nil
	}
}

// assumeTurn returns the turn, as if it had been opened if it was not. Such a
// turn does not count as open, so that it confuses no event without a turnId.
func (c *Checker) assumeTurn(id string) *turnState {
	t := c.turns[id]
	if t == nil {
		t = &turnState{spot: spot{c.event.seq, c.event.line}, id: strings.Clone(id), thread: c.thread, assumed: true}
		put(&c.turns, id, t)
	}
	return t
}

// restoreTurns keeps only the turns of a snapshot, each open or closed as it says.
func (c *Checker) restoreTurns(records []jsontree.Value) {
	before := c.turns
	for c.turns = nil; c.open.Len() > 0; {
		c.open.Remove(c.open.Front()).(*turnState).place = nil
	}
	for _, record := range records {
		id := record.Get("turnId").Str()
		if t := before[id]; t != nil {
			put(&c.turns, id, t)
		}
		t := c.assumeTurn(id)
		t.thread = strings.Clone(record.Get("threadId").Str())
		if outcome := record.Get("outcome"); outcome != nil {
			c.markClosed(t, outcome.Get("type").Str() == "paused")
		} else {
			t.assumed = t.assumed || t.closed
			c.markOpen(t)
		}
	}
}

func (c *Checker) startTurn(e *event) {
	if !c.hasID(e.turnID) {
		return
	}
	nested, known := e.kind == "subagent.start", c.turns[e.turnID] != nil
	if thread := e.Get("threadId").Str(); !nested && thread != c.thread {
		c.thread = strings.Clone(thread)
	}
	t := c.assumeTurn(e.turnID)
	if past, ok := c.pastTurns[t.id]; ok && !known && past.thread == c.thread {
		t.closed, t.paused = true, past.paused
	}
	switch {
	case t.closed && t.paused && !nested:
		t.refreshing = true
	case t.closed && !known:
		c.flag(turnIDReused, quoted(t.id))
		t.faulty = true
	case t.closed:
		c.flag(turnReopened, quoted(t.id), figure(t.closedAt))
	case !t.assumed:
		c.flag(turnOpenedTwice, quoted(t.id), figure(t.seq))
		t.faulty = t.faulty || nested != t.nested
		return
	case nested && e.Get("parentTurnId").Str() == t.id:
		c.flag(ownParent, quoted(t.id))
	}
	t.spot, t.assumed, t.thread, t.bracketed = spot{e.seq, e.line}, false, c.thread, false
	t.nested, t.parent = nested, strings.Clone(e.Get("parentTurnId").Str())
	c.hasThread = c.hasThread || !nested || c.snapshots > 0
	t.threadless = !c.hasThread
	c.markOpen(t)
}

// owner returns the turn that the event names, itself or through its message, or nil.
func (c *Checker) owner(e *event) *turnState {
	if e.turnID == "" && e.Get("turnId") == nil {
		if m := c.messages[e.messageID]; c.live(m) {
			return m.turn
		}
		return nil
	}
	if t := c.turns[e.turnID]; t != nil {
		return t
	}
	c.absent(turnNotOpened, quoted(e.turnID))
	t := c.assumeTurn(e.turnID)
	t.faulty = true
	return t
}

// ownerOrLatest resolves the owner of a block event.
func (c *Checker) ownerOrLatest(e *event) *turnState {
	if t := c.owner(e); t != nil {
		return t
	}
	if t := lastOf[turnState](&c.open); t != nil && !t.refreshing {
		return t
	}
	if c.turns[""] == nil {
		c.absent(noOwner, "none")
		c.assumeTurn("").faulty = true
	}
	return c.turns[""]
}

// soleOwner resolves the owner of a terminal or a record event.
func (c *Checker) soleOwner(e *event) *turnState {
	if c.open.Len() > 1 && c.owner(e) == nil {
		c.flag(noOwner, "more than one")
	}
	return c.ownerOrLatest(e)
}

// checkThread requires that a message or artifact starts in its turn's thread.
func (c *Checker) checkThread(e *event, t *turnState) {
	if thread := e.Get("threadId").Str(); thread != t.thread && !t.nested && !t.assumed && !t.faulty {
		c.flag(otherThread, quoted(thread), quoted(t.thread))
		t.faulty = true
	}
}

// writable requires that the turn can take content.
func (c *Checker) writable(t *turnState) {
	if (t.closed || t.refreshing) && !t.faulty {
		c.flag(turnClosed, quoted(t.id))
		t.faulty, t.refreshing = true, false
	}
}

func (c *Checker) closeTurn(e *event) {
	t := c.soleOwner(e)
	switch {
	case t.faulty && t.closed:
		return
	case t.closed:
		c.flag(turnClosedTwice, quoted(t.id), figure(t.closedAt))
		return
	case t.refreshing && !e.pauses():
		c.flag(pausedTurnResumed, quoted(t.id))
	case t.nested && e.turnID == "":
		c.flag(nestedWithoutID, quoted(t.id))
	case t.nested && e.usage != nil:
		c.flag(nestedUsage, quoted(t.id))
	case e.kind == "turn.done":
		if e.messageID != "" || e.Get("messageMetadata") != nil {
			c.checkNamed(e)
		}
		c.checkAssembled(t, e)
	case e.Get("reason").Str() == "stream-truncated":
		c.checkTruncation(t)
	}
	c.markClosed(t, e.pauses())
	t.terminal, t.refreshing, t.streaming = strings.Clone(e.kind), false, nil
	if t.nested && !t.bracketed {
		c.unbracketed = t
	}
}

// checkBracket requires subagent.done right after a nested turn's terminal,
// unless that may have come from a flush.
func (c *Checker) checkBracket(e *event) {
	t := c.unbracketed
	if t == nil || e.kind == "subagent.done" {
		return
	}
	c.unbracketed = nil
	// After a flush come other closes, and then perhaps a turn of the host's.
	if t.terminal == "turn.done" || !closesAtFlush(e) && e.kind != "turn.start" {
		c.absent(bracketMissing, quoted(t.id))
		t.faulty = true
	}
}

func (c *Checker) endBracket(e *event) {
	t := c.unbracketed
	c.unbracketed = nil
	if t != nil && t.id != e.turnID {
		c.flag(bracketMissing, quoted(t.id))
		t.faulty = true
		return
	}
	inPlace := t != nil
	t = c.ownerOrLatest(e)
	switch {
	case t.faulty:
	case !t.nested && !t.assumed:
		c.flag(notNested, quoted(t.id))
		return
	case !t.closed:
		c.absent(bracketEarly, quoted(t.id))
		t.faulty = true
		c.markClosed(t, false)
	case !inPlace:
		c.flag(bracketLate, quoted(t.id))
	case e.Get("parentTurnId").Str() != t.parent && !t.assumed:
		c.flag(otherParent, quoted(t.id), quoted(t.parent))
	}
	t.bracketed = true
}

// closesAtFlush reports whether INV-FLUSH lets a flush emit the event.
func closesAtFlush(e *event) bool {
	switch e.kind {
	case "message.end", "turn.abort", "turn.error", "text.end", "reasoning.end", "step.done", "subagent.done":
		return true
	case "turn.done":
		return e.Get("outcome", "type").Str() != "success"
	}
	return e.family() == "ext"
}

func (c *Checker) checkFlush(e *event) {
	switch {
	case !c.flushing:
	case !closesAtFlush(e):
		c.flag(flushAddsContent)
	case e.family() == "ext" && c.truncated != nil:
		c.flag(flushCarryLate)
	}
}

// checkTruncation applies the order of INV-FLUSH to the one close that a stream
// shows to be a flush's.
func (c *Checker) checkTruncation(t *turnState) {
	for _, m := range t.messages {
		if c.owesEnd(m) {
			c.absent(flushLeavesMessage, quoted(m.id))
			m.assumed = true
		}
	}
	if outer := c.truncated; t.nested && outer != nil && outer.seq < t.seq && t.seq < outer.closedAt {
		c.flag(flushOrder, quoted(t.id), quoted(outer.id))
	} else if !t.nested {
		c.truncated = t
	}
}
