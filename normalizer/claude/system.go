package claude

import (
	"cmp"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

func (n *Normalizer) system(frame *jsontree.Value) {
	switch subtype := frame.Get("subtype").Str(); subtype {
	case "init", "api_retry", "commands_changed", "compact_boundary", "control_request_progress",
		"elicitation_complete", "hook_started", "session_state_changed", "worker_shutting_down": // router plane
	case "informational":
		n.mapIfSound(frame, notAString("", missingString(frame, "content")), (*Normalizer).notice)
	case "permission_denied":
		n.mapIfSound(frame, notAString("", missingName(frame, "tool_use_id")), (*Normalizer).noteDenial)
	case "model_refusal_fallback":
		n.retract(frame.Get("retracted_message_uuids"))
		n.carry(subtype, frame)
	case "task_notification":
		n.carry(subtype, frame)
		n.closeTask(frame)
	default:
		n.carry(cmp.Or(subtype, "system"), frame)
	}
}

var noticeRecords = []renaming{
	{"level", "level"}, {"preventContinuation", "prevent_continuation"}, {"toolUseId", "tool_use_id"}, {"tag", "tag"},
}

// notice emits a banner of the SDK as a message that the model never sees.
func (n *Normalizer) notice(frame *jsontree.Value) {
	n.sealSettled()
	t := n.topTurn(frame, "", false)
	if t.message != nil {
		t.message.notices = append(t.message.notices, detach(frame))
		return
	}
	id := n.ids.claim(frameID(frame))
	n.remember(frame, id)
	n.startMessage(id, t, "notice").text("noticeSource", "framework").end()
	n.event("content.block").text("messageId", id).text("turnId", t.id)
	mark := n.object("block").text("type", "text").str("text", frame.Get("content")).mark()
	n.object("_meta").renamed(frame, noticeRecords).closeIfUsed(mark)
	n.close().end()
	n.event("message.end").text("id", id).end()
}

// A denial is what a permission_denied notice adds to its call's result.
type denial struct {
	message *jsontree.Value
	record  string // JSON for denialKey
}

const denialKey = "anthropic/permissionDenied"

var denialRecords = []renaming{
	{"decisionReasonType", "decision_reason_type"}, {"decisionReasonCode", "decision_reason_code"},
	{"decisionReason", "decision_reason"}, {"agentId", "agent_id"},
}

// noteDenial emits nothing: the call's one result comes with a later frame.
func (n *Normalizer) noteDenial(frame *jsontree.Value) {
	var record writer
	record.json("{").renamed(frame, denialRecords).closeIfUsed(0)
	n.denials[strings.Clone(frame.Get("tool_use_id").Str())] = denial{detach(frame.Get("message")), string(record.buf)}
}

// closeTask closes the subagent's run whose end a task_notification reports.
func (n *Normalizer) closeTask(frame *jsontree.Value) {
	run := n.runs[frame.Get("tool_use_id").Str()]
	switch status := frame.Get("status").Str(); {
	case run == nil:
	case status == "completed":
		if m := run.message; m != nil && !m.streamed {
			run.message = nil // it ends with the next message or result, as any whole message does
		}
		n.finishRun(run)
	case status == "failed":
		n.terminal("turn.error", run).text("message", cmp.Or(frame.Get("summary").Str(), status)).text("code", status)
		n.endTurn(run)
	case status == "stopped", status == "killed":
		n.terminal("turn.abort", run).text("reason", status)
		n.endTurn(run)
	}
}
