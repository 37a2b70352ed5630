package claude

import (
	"cmp"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// user maps tool results. A frame that holds anything else rides whole.
func (n *Normalizer) user(frame *jsontree.Value) {
	if frame.Get("isReplay").True() {
		return // the host's own send, acknowledged
	}
	n.sealSettled()
	content := frame.Get("message", "content").Elems()
	results, landed := 0, 0
	for i := range content {
		if isToolResult(&content[i]) {
			results++
		}
	}
	var metas map[string]*jsontree.Value
	if entries := frame.Get("tool_result_meta").Elems(); len(entries) > 0 {
		metas = make(map[string]*jsontree.Value, len(entries))
		for i := range entries {
			metas[entries[i].Get("id").Str()] = &entries[i]
		}
	}
	for i := range content {
		if !isToolResult(&content[i]) {
			continue
		}
		r := toolResult{Value: &content[i], callID: content[i].Get("tool_use_id").Str()}
		if r.meta = metas[r.callID]; results == 1 {
			r.output = frame.Get("tool_use_result") // it names no call
		}
		if n.toolResult(frame, r) {
			landed++
		}
	}
	if landed == 0 || landed < len(content) {
		n.carry("user", frame)
	}
	if results == 0 && frame.Get("parent_tool_use_id").Str() != "" {
		n.turnOf(frame, "") // a subagent's prompt
	}
}

func isToolResult(block *jsontree.Value) bool { return block.Get("type").Str() == "tool_result" }

// A toolResult is a tool_result block with what its frame says about it.
type toolResult struct {
	*jsontree.Value
	callID string
	output *jsontree.Value // tool_use_result: the tool's output as the host sees it
	meta   *jsontree.Value // its entry in tool_result_meta
}

// toolResult lands a result in a tool message of its own. It reports false for
// one that cannot land: a second result, or one for a call of a closed turn.
func (n *Normalizer) toolResult(frame *jsontree.Value, r toolResult) bool {
	n.closeSpawned(r)
	c := n.calls[r.callID]
	if c == nil && !n.callIDs.has(r.callID) {
		c = n.newCall(r.callID, n.turnOf(frame, "")) // an earlier invoke made it
	}
	if c == nil || c.done {
		return false
	}
	n.settle(c)
	id := n.ids.claim(c.id + ":result")
	n.remember(frame, id)

	n.event("tool.done").text("turnId", c.turn.id).text("toolCallId", c.id).text("messageId", id)
	n.resultContent(r.Get("content"))
	if n.denied(r) {
		n.text("outcome", "denied")
	} else {
		n.outcome(r.Get("is_error").True())
	}
	channel := "structuredContent"
	if present(r.output.Get("_meta", "ui")) {
		channel = "uiData" // an MCP App's data is for its view, not for the model
	}
	n.authored(channel, cmp.Or(r.output.Get("structuredContent"), r.Get("structuredContent")))
	n.resultRecords(c, r)
	n.end()
	return true
}

func (w *writer) outcome(failed bool) *writer {
	if failed {
		return w.text("outcome", "error").boolean("isError", true)
	}
	return w.text("outcome", "ok").boolean("isError", false)
}

// denied reports whether the SDK signals that the tool was not allowed to run.
// The result's text is never evidence: the tool may have written it.
func (n *Normalizer) denied(r toolResult) bool {
	if !r.Get("is_error").True() {
		return false
	}
	kind := r.meta.Get("non_execution_kind").Str()
	if kind == "" {
		_, noticed := n.denials[r.callID]
		return noticed
	}
	return kind == "user-rejected" || kind == "permission-rule" || strings.HasPrefix(kind, "automode-")
}

// resultRecords writes _meta: the tool's own, then the SDK's records under
// anthropic/, a prefix that a tool may not claim.
func (n *Normalizer) resultRecords(c *call, r toolResult) {
	mark := n.mark()
	n.object("_meta")
	own := r.output.Get("_meta").Members()
	for i := range own {
		if !strings.HasPrefix(own[i].Key, "anthropic/") {
			n.nativeKey(own[i].Key)
			n.buf = own[i].Append(n.buf)
		}
	}
	n.carried("anthropic/toolResultMeta", r.meta)
	n.carried("anthropic/resourceLinks", r.output.Get("resourceLinks"))
	n.saved(denialKey, n.denials[r.callID].record)
	if c.spawner && r.output.Type() == jsontree.Object {
		output := r.output.Clone()
		output.Delete("content") // the result and the call have these already
		output.Delete("prompt")
		n.carried("anthropic/agentOutput", output)
	}
	n.closeIfUsed(mark)
}

// closeSpawned closes the run of the subagent that a result reports on, unless
// the result only says that it goes on in the background.
func (n *Normalizer) closeSpawned(r toolResult) {
	run := n.runs[r.callID]
	status := r.output.Get("status").Str()
	switch {
	case run == nil, status == "async_launched", status == "remote_launched":
	case r.Get("is_error").True():
		n.terminal("turn.error", run).text("message", cmp.Or(resultText(r.Get("content")), "the subagent failed"))
		n.endTurn(run)
	default:
		n.finishRun(run)
	}
}

func resultText(content *jsontree.Value) string {
	if content.Type() != jsontree.Array {
		return content.Str()
	}
	var lines []string
	for i := range content.Kids {
		if text := content.Kids[i].Get("text").Str(); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// serverResult lands the result of a tool that the provider ran, in the
// assistant message that holds it.
func (n *Normalizer) serverResult(m *message, native *jsontree.Value) {
	c, content := n.calls[native.Get("tool_use_id").Str()], native.Get("content")
	n.settle(c)
	code := content.Get("error_code")
	n.event("tool.done").text("turnId", m.turn.id).text("toolCallId", c.id)
	n.resultContent(content).outcome(native.Get("is_error").True() || present(code)).str("errorCode", code).end()
}
