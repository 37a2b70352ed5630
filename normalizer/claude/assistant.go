package claude

import (
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// bindingKeys tie a message to the user's send. The first stream event and the
// first complete frame both have them.
var bindingKeys = []string{"user_message_uuid", "user_message_uuids", "resume_reason"}

// hostKeys are the other members of an assistant frame that are carried for
// the host, under their own names.
var hostKeys = []string{
	"aborted", "supersedes", "narration_block_indexes", "context_usage", "usage_report",
	"api_error", "api_error_params", "api_error_code", "api_error_type", "api_error_status", "error_details",
	"refused_message_id", "advisor_model", "attribution_agent",
}

func (n *Normalizer) assistant(frame *jsontree.Value) {
	n.retract(frame.Get("supersedes"))
	native := frame.Get("message")
	m := n.messageOf(frame, native)
	n.remember(frame, m.id)
	m.noteStop(native.Get("stop_details"))
	if !m.streamed {
		m.usage.update(native.Get("usage"))
	}

	anchored := false // a block has taken the frame's host records
	content := native.Get("content").Kids
	for i := range content {
		whole := wholeBlock{Value: &content[i], frame: frame, narration: isNarration(frame, i)}
		if b := n.echoOf(m, whole.Value); b != nil {
			n.echo(m, b, whole)
			continue
		}
		whole.first = i == 0
		anchored = n.emitWhole(m, whole) || anchored
	}
	if !anchored {
		n.metadata(m, func() {
			n.hostRecords(m, frame)
			n.carried(resumedKey, frame.Get(resumedKey))
		})
	}
	if code := frame.Get("error").Str(); code != "" {
		n.failed(m, code)
	}
}

// failed handles the message with which the SDK reports an API error.
func (n *Normalizer) failed(m *message, code string) {
	n.seal(m)
	if t := m.turn; t.spawn != "" {
		n.event("error").text("turnId", t.id).apiError(code).end()
	} else if t.failure == "" {
		t.failure = strings.Clone(code)
	}
}

// resumedKey is the one member of the frame that goes back to the provider.
const resumedKey = "resumed_from_incomplete_thinking"

func (n *Normalizer) hostRecords(m *message, frame *jsontree.Value) {
	n.binding(m, frame)
	for i := range frame.Kids {
		if member := &frame.Kids[i]; slices.Contains(hostKeys, member.Key) {
			n.carried(member.Key, member)
		}
	}
	if diagnostics := frame.Get("message", "diagnostics"); present(diagnostics) && !m.diagnosticsCarried {
		m.diagnosticsCarried = true
		n.carried("diagnostics", diagnostics)
	}
}

func (n *Normalizer) binding(m *message, frame *jsontree.Value) {
	if m.bindingCarried {
		return
	}
	mark := n.mark()
	for _, key := range bindingKeys {
		n.carried(key, frame.Get(key))
	}
	m.bindingCarried = n.mark() > mark
}

func isNarration(frame *jsontree.Value, index int) bool {
	indexes := frame.Get("narration_block_indexes").Elems()
	return slices.ContainsFunc(indexes, func(v jsontree.Value) bool { return v.Raw == strconv.Itoa(index) })
}

// A wholeBlock is a content block that arrives complete.
type wholeBlock struct {
	*jsontree.Value
	frame     *jsontree.Value
	first     bool // it may take the frame's host records
	narration bool // the frame lists it as narration
}

// interim reports whether the block is thinking that is meant for the user.
func (w wholeBlock) interim() bool { return w.narration && w.Get("thinking").Str() != "" }

// wireInput returns the input as the model sent it, if the SDK changed it.
func (w wholeBlock) wireInput() string {
	wire := w.frame.Get("wire_tool_inputs", w.Get("id").Str())
	if wire == nil || jsontree.Equal(wire, w.Get("input")) {
		return ""
	}
	return wire.String()
}

// input returns a call's input as JSON.
func (w wholeBlock) input() string {
	if input := w.Get("input"); input != nil {
		return input.String()
	}
	return "{}"
}

// emitWhole emits a complete block, and reports whether it took the frame's
// host records.
func (n *Normalizer) emitWhole(m *message, whole wholeBlock) (anchored bool) {
	b := m.newBlock(whole.Value, 0)
	switch b.kind {
	case textBlock, thinkingBlock:
		n.startText(m, &b)
		if whole.interim() {
			n.text("phase", "interim")
		}
		if whole.first {
			n.anchor(m, whole.frame)
		}
		n.end()
		n.delta(m, &b, whole.Get(b.textKey())).end()
		b.absorb(whole.Value)
		n.finishBlock(m, &b)
		return whole.first
	case callBlock:
		b.input, b.wireInput = whole.input(), whole.wireInput()
		n.startCall(m, &b, whole.Value)
		n.event("tool.args.delta").text("toolCallId", b.id).text("delta", b.input).end()
		n.finishBlock(m, &b)
	default:
		n.otherBlock(m, &b, whole.Value)
	}
	return false
}

// anchor writes a frame's host records into the event that starts its first block.
func (n *Normalizer) anchor(m *message, frame *jsontree.Value) {
	mark := n.mark()
	n.object("_meta")
	n.hostRecords(m, frame)
	n.closeIfUsed(mark)

	mark = n.mark()
	n.object("providerMetadata").carried(resumedKey, frame.Get(resumedKey)).closeIfUsed(mark)
}
