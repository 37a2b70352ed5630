package agjson

import (
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

type blockState struct {
	id      string
	seq     float64
	message *messageState
	// family is the first segment of the types of its events.
	family string
	ended  bool
	// faulty says that the block has a finding which explains its later events.
	faulty bool
	// scratch joins the deltas of a call's input or of a signature, as a JSON
	// string, until the event that seals them.
	scratch *node
}

type resultState struct {
	seq     float64
	message *messageState
	final   bool
}

// families maps each family to a string that does not point into the input.
var families = map[string]string{"text": "text", "reasoning": "reasoning", "tool": "tool"}

func (c *Checker) addBlock(id, family string, m *messageState) *blockState {
	b := &blockState{id: strings.Clone(id), seq: c.event.seq, message: m, family: families[family]}
	if c.blocks == nil {
		c.blocks = map[string]*blockState{}
	}
	c.blocks[b.id] = b
	return b
}

func (c *Checker) startBlock(e *event) {
	id := e.blockID()
	if !c.hasID(id) {
		return
	}
	if earlier := c.blocks[id]; earlier != nil && !earlier.message.removed && !earlier.faulty {
		c.flag(blockIDReused, quoted(id), figure(earlier.seq))
	} else if result := c.results[id]; result != nil && e.kind == "tool.start" && !result.message.removed {
		c.flag(callAfterResult, quoted(id), figure(result.seq))
	}
	c.addBlock(id, e.family(), c.target(e))
}

// addWholeBlock checks content.block. A call that comes whole gets its result
// as a streamed one does.
func (c *Checker) addWholeBlock(e *event) {
	if e.transient() {
		return
	}
	m, whole := c.target(e), e.Get("block")
	if id := whole.Get("toolCallId").Str(); whole.Get("type").Str() == "tool-call" && c.blocks[id] == nil {
		c.addBlock(id, "tool", m).ended = true
	}
}

// updateBlock checks a delta or a finalizing event.
func (c *Checker) updateBlock(e *event) {
	id := e.blockID()
	if !c.hasID(id) {
		return
	}
	b := c.blocks[id]
	if b == nil || b.family != e.family() && !b.faulty {
		if c.snapshots == 0 { // else a snapshot may hold the block
			c.absent(blockNotStarted, e.family(), quoted(id))
		}
		if b == nil {
			b = c.addBlock(id, e.family(), &messageState{turn: new(turnState)})
		}
		b.faulty = true
	}
	if b.faulty || !c.live(b.message) {
		return
	}
	m := b.message
	c.accepts(m)
	switch {
	case e.turnID != "" && e.turnID != m.turn.id && !m.turn.faulty && !m.faulty:
		c.flag(otherOwner, "turn", quoted(e.turnID), quoted(m.turn.id))
		b.faulty = true
	case e.messageID != "" && e.messageID != m.id && !m.faulty:
		c.flag(otherOwner, "message", quoted(e.messageID), quoted(m.id))
		b.faulty = true
	case b.ended && e.kind != "reasoning.opaque" && e.kind != "reasoning.opaque.delta" && e.kind != "tool.args.assembled":
		c.flag(blockEnded, quoted(id))
		b.faulty = true
	}
	switch e.kind {
	case "text.end", "reasoning.end":
		b.ended = true
	case "tool.args.delta", "reasoning.opaque.delta":
		c.collect(b, e.Get("delta"))
	case "reasoning.opaque":
		b.scratch = nil
	case "tool.args.assembled":
		c.compareArgs(b, e.Get("input"))
		b.ended, b.scratch = true, nil
	}
}

func (c *Checker) collect(b *blockState, delta *jsontree.Value) {
	if c.quiet { // the delta may be malformed, or be there twice
		b.faulty = true
		return
	}
	if b.scratch == nil {
		b.scratch = newString("")
		b.message.turn.streaming = append(b.message.turn.streaming, b)
	}
	b.scratch.concat(delta.Raw)
}

// compareArgs requires the input to be what the deltas spell. A model may send
// arguments that are no JSON, for which a normalizer has no object to give.
func (c *Checker) compareArgs(b *blockState, input *jsontree.Value) {
	if b.scratch == nil || input == nil {
		return
	}
	text := (&jsontree.Value{Kind: jsontree.String, Raw: string(b.scratch.text)}).Str()
	if text == input.Raw || strings.TrimSpace(text) == "" {
		return
	}
	joined, err := jsontree.Parse(text)
	if err != nil && len(input.Members()) > 0 || err == nil && !jsontree.Equal(joined, input) && !jsontree.Equal(copyOf(joined).tree(), input) {
		c.absent(argsDiffer, quoted(b.id))
	}
}

// checkAssembled requires each input and signature of a turn that ran to its end.
func (c *Checker) checkAssembled(t *turnState, e *event) {
	if reason := e.Get("finishReason").Str(); reason != "stop" && reason != "tool_call" && reason != "paused" {
		return
	}
	for _, b := range t.streaming {
		c.requireAssembled(b)
	}
}

func (c *Checker) requireAssembled(b *blockState) {
	if b.scratch == nil || b.faulty || !c.live(b.message) {
		return
	}
	if b.faulty = true; b.family == "tool" {
		c.absent(argsNotAssembled, quoted(b.id))
	} else {
		c.absent(opaqueNotSealed, quoted(b.id))
	}
}

func (c *Checker) landResult(e *event) {
	if !c.hasID(e.callID) {
		return
	}
	more, call, earlier := e.Get("more").True(), c.blocks[e.callID], c.results[e.callID]
	if earlier != nil && earlier.message.removed {
		earlier = nil
	}
	result := &resultState{seq: e.seq, final: !more}
	switch {
	case earlier == nil:
		result.message = c.resultTarget(e, call)
	case earlier.final && !more:
		c.flag(secondResult, quoted(e.callID), figure(earlier.seq))
		return
	case earlier.final || !c.live(earlier.message):
		result.message, result.final = c.resultTarget(e, call), earlier.final || !more
	default:
		result.message = earlier.message
		c.writable(earlier.message.turn)
	}
	put(&c.results, e.callID, result)

	outcome, isError := e.Get("outcome").Str(), e.Get("isError")
	switch {
	case outcome == "" && (more || earlier != nil && !earlier.final):
		c.flag(partialSnapshot, quoted(e.callID))
	case e.Get("errorText") != nil && outcome != "error":
		c.flag(strayErrorText)
	case isError != nil && outcome != "" && isError.True() != (outcome == "error"):
		c.flag(isErrorDiffers, isError.Raw, outcome)
	case call != nil && outcome != "error":
		c.requireAssembled(call)
	}
}

// resultTarget returns the message for a new result: the one that it adopts, or
// else the open one. A call that this invoke did not start falls under INV-XINV.
func (c *Checker) resultTarget(e *event, call *blockState) *messageState {
	foreign := (call == nil || call.family != "tool") && c.snapshots == 0
	m := c.messages[e.messageID]
	if foreign && (e.messageID == "" || e.Get("more").True() || c.live(m) && !m.forResult) {
		c.absent(foreignResult, quoted(e.callID))
	}
	if e.messageID == "" {
		return c.target(e)
	}
	t := c.ownerOrLatest(e)
	if !c.live(m) {
		c.writable(t)
		switch {
		case t.threadless:
			c.absent(noThread, quoted(t.id))
			t.threadless = false
		case foreign:
			c.checkFresh(e.messageID, t, resultIDReused)
		default:
			c.checkFresh(e.messageID, t, messageIDReused)
		}
		m = c.addMessage(e.messageID, t)
		m.adopted = true
		return m
	}
	m.forResult = false
	c.accepts(m)
	if t != m.turn && !t.faulty && !m.faulty {
		c.flag(otherOwner, "turn", quoted(t.id), quoted(m.turn.id))
	}
	return m
}
