package claude

import (
	"container/list"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// A message is an open assistant message. The SDK sends it as one frame for
// each block and, with partial messages on, as stream events too.
type message struct {
	id, nativeID string
	turn         *turn
	place        *list.Element
	usage        usage
	nextIndex    int64 // of the next block

	streamed bool             // it had a message_start
	partials map[int64]*block // streamed blocks that have not ended, by native index
	unechoed []*block         // streamed blocks that no complete frame has repeated yet
	// notices wait for the end of the streaming: a message that started now
	// would take the blocks that follow.
	notices []*jsontree.Value

	// Every frame of a message repeats these, and they are carried once.
	bindingCarried, diagnosticsCarried, ttftCarried bool
}

// A messageList holds the open messages, oldest first.
type messageList struct {
	list.List
	// settled are those that are not streaming, which the next frame may seal.
	settled []*message
}

func (l *messageList) first() *message {
	m, _ := l.Front().Value.(*message)
	return m
}

func (l *messageList) settle(m *message) {
	l.unsettle(m)
	l.settled = append(l.settled, m)
}

func (l *messageList) unsettle(m *message) {
	l.settled = slices.DeleteFunc(l.settled, func(other *message) bool { return other == m })
}

// messageOf returns the open message that a frame with a BetaMessage adds to.
// It seals the messages that the frame shows to be over, and opens a new one
// if need be: a continuation, if the native id was sealed before.
func (n *Normalizer) messageOf(frame, native *jsontree.Value) *message {
	id := native.Get("id").Str()
	if t := n.openTurnOf(frame); t != nil && t.message != nil {
		if t.message.nativeID == id {
			return t.message
		}
		n.seal(t.message)
	}
	n.sealSettled()
	t := n.turnOf(frame, id)
	m := &message{id: n.ids.claim(id), nativeID: strings.Clone(id), turn: t}
	t.message, m.place = m, n.open.PushBack(m)
	n.open.settle(m)
	n.startMessage(m.id, t, "assistant").str("model", native.Get("model")).end()
	return m
}

func (n *Normalizer) startMessage(id string, t *turn, role string) *writer {
	return n.event("message.start").text("id", id).text("turnId", t.id).text("threadId", t.thread).text("role", role)
}

// sealSettled seals every message that is not still streaming.
func (n *Normalizer) sealSettled() {
	for len(n.open.settled) > 0 {
		n.seal(n.open.settled[0])
	}
}

// seal ends a message, if there is one, with the blocks that it has open.
func (n *Normalizer) seal(m *message) {
	if m == nil {
		return
	}
	for _, b := range m.openBlocks() {
		n.finishBlock(m, b)
	}
	n.endMessage(m)
	for _, frame := range m.notices {
		n.notice(frame)
	}
}

// cutOff is seal at the end of the stream, where no content may land.
func (n *Normalizer) cutOff(m *message) {
	for _, b := range m.openBlocks() {
		if b.kind == textBlock || b.kind == thinkingBlock {
			n.endText(m, b)
		}
	}
	n.endMessage(m)
	for _, frame := range m.notices {
		n.carry("informational", frame)
	}
}

func (n *Normalizer) endMessage(m *message) {
	n.open.unsettle(m)
	n.open.Remove(m.place)
	m.turn.message = nil
	n.event("message.end").text("id", m.id).messageUsage(m.usage, m.streamed).end()
}

// inMessage starts an event that belongs to m.
func (n *Normalizer) inMessage(kind string, m *message) *writer {
	return n.event(kind).text("messageId", m.id).text("turnId", m.turn.id)
}

// metadata emits a message.metadata event, if members writes any.
func (n *Normalizer) metadata(m *message, members func()) {
	mark := n.mark()
	n.inMessage("message.metadata", m).object("metadata")
	if members(); n.closeIfUsed(mark) {
		n.end()
	}
}

// noteStop keeps a message's stop_details for the turn's terminal.
func (m *message) noteStop(details *jsontree.Value) {
	if present(details) {
		m.turn.stopDetails, m.turn.stopMessage = save(details), m.id
	}
}

// remember notes that a frame made a message, for a retraction to find it.
func (n *Normalizer) remember(frame *jsontree.Value, messageID string) {
	if uuid := strings.Clone(frame.Get("uuid").Str()); uuid != "" {
		n.produced[0][uuid] = append(n.produced[0][uuid], messageID)
	}
}

// retract removes the messages that were made of the frames with these uuids.
func (n *Normalizer) retract(uuids *jsontree.Value) {
	if len(uuids.Elems()) == 0 {
		return
	}
	n.sealSettled()
	removed := map[string]bool{}
	for i := range uuids.Kids {
		uuid := uuids.Kids[i].Str()
		for _, id := range slices.Concat(n.produced[1][uuid], n.produced[0][uuid]) {
			if !removed[id] {
				removed[id] = true
				n.remove(id)
			}
		}
	}
}

func (n *Normalizer) remove(id string) {
	for e := n.open.Front(); e != nil; e = e.Next() {
		if m, _ := e.Value.(*message); m.id == id {
			n.seal(m)
			break
		}
	}
	if n.top != nil && n.top.stopMessage == id {
		n.top.stopDetails = ""
	}
	n.event("message.remove").text("id", id).end()
}
