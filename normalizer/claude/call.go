package claude

import (
	"cmp"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// A call is a tool call of an open turn.
type call struct {
	id      string // the native id, unless that was used before
	turn    *turn
	spawner bool // it is the tool that runs subagents
	done    bool
	message *message // the one that made it
	block   *block   // if it was streamed
}

// newCall records a call of t.
func (n *Normalizer) newCall(nativeID string, t *turn) *call {
	c := &call{id: n.callIDs.claim(nativeID), turn: t}
	if nativeID == c.id {
		nativeID = c.id
	} else {
		nativeID = strings.Clone(nativeID)
	}
	n.calls[nativeID], t.calls = c, append(t.calls, nativeID)
	return c
}

// awaits reports whether t has made a call that has no result yet.
func (n *Normalizer) awaits(nativeID string, t *turn) bool {
	c := n.calls[nativeID]
	return c != nil && c.turn == t && !c.done
}

func (n *Normalizer) startCall(m *message, b *block, native *jsontree.Value) *call {
	c, name := n.newCall(native.Get("id").Str(), m.turn), native.Get("name")
	b.id, c.message, c.spawner = c.id, m, name.Raw == `"Agent"` || name.Raw == `"Task"`
	n.inMessage("tool.start", m).text("toolCallId", c.id).str("name", name).integer("index", b.index)
	n.str("serverName", native.Get("server_name"))
	if native.Get("type").Str() != "tool_use" {
		n.boolean("providerExecuted", true)
	} else if caller := native.Get("caller"); present(caller) {
		n.boolean("providerExecuted", caller.Get("type").Str() != "direct")
	}
	n.end()
	return c
}

// assemble ends a call's input, which must be what its deltas spell. If the
// complete frame has another, that version is a host record.
func (n *Normalizer) assemble(m *message, b *block) {
	input, changed := cmp.Or(b.input, "{}"), ""
	if text := b.arguments(); text != "" {
		if rest := unstreamed(text, b.input); rest != "" {
			n.event("tool.args.delta").text("toolCallId", b.id).text("delta", rest).end()
			text += rest
		}
		streamed, err := jsontree.Parse(text)
		if whole, _ := jsontree.Parse(b.input); err != nil {
			input, changed = "{}", b.input
			n.inMessage("error", m).text("code", "malformed_tool_input")
			n.text("message", "the streamed input of call "+b.id+" is not JSON").end()
		} else if !jsontree.Equal(streamed, whole) {
			input, changed, b.wireInput = streamed.String(), b.input, ""
		}
	}
	n.event("tool.args.assembled").text("toolCallId", b.id).saved("input", input)
	n.record("providerMetadata", "wireInput", b.wireInput).record("_meta", "anthropic/changedInput", changed).end()
}

// arguments returns a call's deltas joined, or "" if they are blank.
func (b *block) arguments() string {
	if len(b.text) == 0 {
		return ""
	}
	text := quote(string(b.text)).Str()
	if jsontree.SkipSpace(text, 0) == len(text) {
		return ""
	}
	return text
}

// unstreamed returns the end of compact JSON whose start was streamed, with
// any spacing. It returns "" if the two differ.
func unstreamed(streamed, compact string) string {
	for i := range len(streamed) {
		if compact != "" && streamed[i] == compact[0] {
			compact = compact[1:]
		} else if jsontree.SkipSpace(streamed[i:i+1], 0) == 0 {
			return ""
		}
	}
	return compact
}

// settle marks a call as answered. Its input may not have had its stop yet.
func (n *Normalizer) settle(c *call) {
	if c.done = true; c.block != nil && !c.block.ended {
		n.finishBlock(c.message, c.block)
	}
}
