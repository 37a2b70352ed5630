package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// streamEvent maps a partial message. What it cannot place rides whole.
func (n *Normalizer) streamEvent(frame *jsontree.Value) {
	event := frame.Get("event")
	kind := event.Get("type").Str()
	if kind == "message_start" {
		n.startStream(frame, event.Get("message"))
		return
	}
	var m *message
	if t := n.openTurnOf(frame); t != nil && t.message != nil && t.message.streamed {
		m = t.message
	}
	switch {
	case kind == "message_stop" && m == nil:
	case m == nil || !n.advance(m, kind, event):
		n.carry("stream_event", frame)
	default:
		n.envelope(m, frame)
	}
}

func (n *Normalizer) startStream(frame, native *jsontree.Value) {
	m := n.messageOf(frame, native)
	if !m.streamed {
		m.streamed, m.partials = true, map[int64]*block{}
	}
	n.open.unsettle(m)
	m.usage.update(native.Get("usage"))
	n.envelope(m, frame)
}

// envelope carries what the SDK adds around a stream event.
func (n *Normalizer) envelope(m *message, frame *jsontree.Value) {
	if ttft := frame.Get("ttft_ms"); ttft != nil && !m.ttftCarried {
		m.ttftCarried = true
		n.metadata(m, func() { n.number("ttft_ms", ttft) })
	}
	if slices.ContainsFunc(bindingKeys, func(key string) bool { return frame.Get(key) != nil }) {
		n.metadata(m, func() { n.binding(m, frame) })
	}
}

// advance applies a stream event to its message, and reports whether it fitted.
// One for a block that the message already has whole does not: a reconnect may
// have lost the start of the message that it belongs to.
func (n *Normalizer) advance(m *message, kind string, event *jsontree.Value) bool {
	index, indexed := count(event.Get("index"))
	b := m.partials[index]
	switch {
	case kind == "message_delta":
		m.usage.update(event.Get("usage"))
		m.noteStop(event.Get("delta", "stop_details"))
	case kind == "message_stop":
		n.open.settle(m)
	case !indexed:
		return false
	case kind == "content_block_start":
		return index >= m.nextIndex && n.startBlock(m, index, event.Get("content_block"))
	case kind == "content_block_delta":
		return b != nil && !b.ended && !b.echoed && n.addDelta(m, b, event.Get("delta"))
	case kind == "content_block_stop" && b != nil:
		n.stopBlock(m, index, b)
	default:
		return kind == "content_block_stop" && index < m.nextIndex // of a block that landed at its start
	}
	return true
}

func (n *Normalizer) startBlock(m *message, index int64, native *jsontree.Value) bool {
	if n.callOf(m, native) != nil {
		return false
	}
	b := new(m.newBlock(native, index))
	b.nativeType = strings.Clone(native.Get("type").Str())
	switch {
	case b.kind == callBlock:
		n.startCall(m, b, native).block = b
		if input := native.Get("input"); len(input.Members()) > 0 {
			b.input = input.String()
		}
		m.partials[index] = b
		return true
	case b.kind != otherBlock:
		n.startText(m, b).end()
		b.absorb(native)
		if text := native.Get(b.textKey()); inside(text) != "" {
			n.addText(m, b, text).end()
		}
		m.partials[index] = b
	case b.nativeType == "compaction":
		b.pending, m.partials[index] = detach(native), b
	default:
		b.ended = true
		n.otherBlock(m, b, native)
	}
	m.unechoed = append(m.unechoed, b)
	return true
}

func (n *Normalizer) addText(m *message, b *block, text *jsontree.Value) *writer {
	b.text = append(b.text, inside(text)...)
	return n.delta(m, b, text)
}

func (n *Normalizer) addDelta(m *message, b *block, delta *jsontree.Value) bool {
	isString := func(name string) bool { return delta.Get(name).Type() == jsontree.String }
	switch kind := delta.Get("type").Str(); {
	case kind == "text_delta" && b.kind == textBlock && isString("text"):
		n.addText(m, b, delta.Get("text")).end()
	case kind == "thinking_delta" && b.kind == thinkingBlock && isString("thinking"):
		mark := n.addText(m, b, delta.Get("thinking")).mark()
		n.object("_meta").authored("estimated_tokens", delta.Get("estimated_tokens")).closeIfUsed(mark)
		n.end()
	case kind == "input_json_delta" && b.kind == callBlock && isString("partial_json"):
		b.text = append(b.text, inside(delta.Get("partial_json"))...)
		n.event("tool.args.delta").text("toolCallId", b.id).str("delta", delta.Get("partial_json")).end()
	case kind == "signature_delta" && b.kind == thinkingBlock && isString("signature"):
		b.signature = append(b.signature, inside(delta.Get("signature"))...)
	case kind == "citations_delta" && b.kind == textBlock && present(delta.Get("citation")):
		b.citations = append(b.citations, detach(delta.Get("citation")))
	case kind == "compaction_delta" && b.pending != nil:
		b.addCompaction(delta)
	default:
		return false
	}
	return true
}

func (b *block) addCompaction(delta *jsontree.Value) {
	for _, name := range []string{"content", "encrypted_content"} {
		if text := delta.Get(name); text.Type() == jsontree.String {
			b.pending.Set(name, *detach(text))
		}
	}
}

func (n *Normalizer) stopBlock(m *message, index int64, b *block) {
	if b.kind == callBlock && b.input == "" {
		if _, err := jsontree.Parse(cmp.Or(b.arguments(), "{}")); err != nil {
			b.stopped = true // the complete frame may still bring the input
			return
		}
	}
	delete(m.partials, index)
	if !b.ended {
		n.finishBlock(m, b)
	}
}

// openBlocks returns the streamed blocks that have not ended, in order.
func (m *message) openBlocks() []*block {
	if len(m.partials) == 0 {
		return nil
	}
	open := slices.SortedFunc(maps.Values(m.partials), func(a, b *block) int { return cmp.Compare(a.index, b.index) })
	return slices.DeleteFunc(open, func(b *block) bool { return b.ended })
}

// callOf returns the call that a native block stands for, if m has made it.
func (n *Normalizer) callOf(m *message, native *jsontree.Value) *call {
	if kindOf(native.Get("type").Str()) != callBlock {
		return nil
	}
	if c := n.calls[native.Get("id").Str()]; c != nil && c.message != nil && c.message.nativeID == m.nativeID {
		return c
	}
	return nil
}

// echoOf returns the block that a complete one repeats, or nil if it is new.
// The SDK leaves some streamed blocks out, so the match is by type, not place.
func (n *Normalizer) echoOf(m *message, native *jsontree.Value) *block {
	if c := n.callOf(m, native); c != nil {
		return cmp.Or(c.block, &block{ended: true})
	}
	kind := native.Get("type").Str()
	at := slices.IndexFunc(m.unechoed, func(b *block) bool { return b.nativeType == kind })
	if at < 0 {
		return nil
	}
	b := m.unechoed[at]
	if m.unechoed = m.unechoed[at+1:]; b.ended {
		return cmp.Or(m.openBlockOf(kind), b)
	}
	return b
}

// openBlockOf returns the newest streamed block if it is open and of this type.
// The SDK repeats a block just before its stop, so that one is the better match.
func (m *message) openBlockOf(kind string) *block {
	if len(m.unechoed) == 0 {
		return nil
	}
	last := m.unechoed[len(m.unechoed)-1]
	if last.ended || last.nativeType != kind {
		return nil
	}
	m.unechoed = nil
	return last
}

// echo takes from a complete block what its stream events did not tell, if the
// block is still open: its phase, and the text or input whose deltas were lost
// on the way.
func (n *Normalizer) echo(m *message, b *block, whole wholeBlock) {
	switch b.echoed = true; {
	case b.ended:
	case b.kind == callBlock:
		if b.input, b.wireInput = whole.input(), whole.wireInput(); b.stopped {
			n.finishBlock(m, b)
		}
	case b.kind == otherBlock:
		b.pending = detach(whole.Value)
	default:
		b.interim = whole.interim()
		b.absorb(whole.Value)
		n.completeText(m, b, whole.Get(b.textKey()))
	}
}

// completeText adds the end of a text whose last deltas were lost. A gap further
// up cannot be mended, since deltas only append, so an error tells of it.
func (n *Normalizer) completeText(m *message, b *block, text *jsontree.Value) {
	switch rest, isStart := strings.CutPrefix(inside(text), string(b.text)); {
	case isStart && rest != "":
		n.addText(m, b, quote(rest)).end()
	case !isStart && !strings.Contains(quote(string(b.text)).Str(), text.Str()):
		n.inMessage("error", m).text("code", "lost_deltas").text("message", "the deltas of block "+b.id+" lack a part of its text")
		n.record("_meta", "anthropic/text", text.Raw).end()
	}
}
