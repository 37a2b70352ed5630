package claude

import (
	"cmp"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// result closes the top-level turn, whatever members the frame lacks.
func (n *Normalizer) result(frame *jsontree.Value) {
	subtype := cmp.Or(frame.Get("subtype").Str(), "success")
	n.sealSettled()
	t := n.topTurn(frame, "", subtype == "success")
	n.seal(t.message)
	failed := t.failure != "" || subtype != "success" || frame.Get("is_error").True()
	n.landDenials(t, frame.Get("permission_denials").Elems())
	n.resultMeta(frame, failed)

	deferred := frame.Get("deferred_tool_use", "id").Str()
	switch {
	case t.failure != "":
		n.terminal("turn.error", t).apiError(t.failure).turnUsage(frame)
	case subtype != "success":
		n.terminal("turn.error", t).runError(frame, subtype)
	case failed:
		n.terminal("turn.error", t).resultError(frame).turnUsage(frame)
	case deferred != "" && frame.Get("stop_reason").Str() == "tool_deferred":
		n.pause(t, deferred).turnUsage(frame)
	default:
		n.terminal("turn.done", t).success(frame).turnUsage(frame)
	}
	n.endTurn(t)
}

var finishReasons = map[string]string{
	"":                              "stop",
	"end_turn":                      "stop",
	"stop_sequence":                 "stop",
	"max_tokens":                    "token_limit",
	"model_context_window_exceeded": "context_window_exceeded",
	"tool_use":                      "tool_call",
	"pause_turn":                    "pause_turn",
	"compaction":                    "pause_turn",
	"refusal":                       "refusal",
}

func (w *writer) success(result *jsontree.Value) *writer {
	answer := result.Get("structured_output")
	if !present(answer) {
		answer = result.Get("result")
	}
	w.object("outcome").text("type", "success").authored("result", answer).close()
	stop := result.Get("stop_reason")
	reason, known := finishReasons[stop.Str()]
	if !known {
		return w.text("finishReason", "unknown").str("finishReasonRaw", stop)
	}
	if reason == "refusal" {
		w.key("safety").json(`[{"category":"refusal","blocked":true}]`)
	}
	return w.text("finishReason", reason)
}

// pause asks the host about a deferred call, and begins the terminal.
func (n *Normalizer) pause(t *turn, callID string) *writer {
	if c := n.calls[callID]; c != nil {
		callID = c.id
	}
	ask := func(w *writer) *writer {
		return w.text("askId", "approval_"+callID).text("kind", "approval").text("toolCallId", callID)
	}
	ask(n.event("hitl.ask").text("turnId", t.id)).end()
	ask(n.terminal("turn.done", t).object("outcome").text("type", "paused").key("asks").json("[{")).json("}]}")
	return n.text("finishReason", "paused")
}

// resultError describes a success result with is_error that no API-error
// message came before.
func (w *writer) resultError(result *jsontree.Value) *writer {
	reason := result.Get("terminal_reason").Str()
	if reason == "completed" {
		reason = ""
	}
	code := cmp.Or(result.Get("api_error_code").Str(), reason, "api_error")
	if text := result.Get("result"); inside(text) != "" {
		w.str("message", text)
	} else {
		w.text("message", code)
	}
	status, _ := count(result.Get("api_error_status"))
	return w.text("code", code).boolean("retriable", status == 429 || status >= 500)
}

// runError describes a result with an error subtype.
func (w *writer) runError(result *jsontree.Value, subtype string) *writer {
	var lines []string
	errs := result.Get("errors").Elems()
	for i := range errs {
		lines = append(lines, cmp.Or(errs[i].Str(), save(&errs[i])))
	}
	retriable := subtype != "error_max_turns"
	switch result.Get("startup_failure_reason").Str() {
	case "", "worktree_unverified", "org_config_required_unavailable":
	default:
		retriable = false
	}
	return w.text("message", cmp.Or(strings.Join(lines, "; "), subtype)).text("code", subtype).boolean("retriable", retriable)
}

// resultRecords are the members of a result that no terminal has a place for.
var resultRecords = []renaming{
	{"fastModeDisabledReason", "fast_mode_disabled_reason"},
	{"userMessageUuid", "user_message_uuid"},
	{"userMessageUuids", "user_message_uuids"},
	{"resumeReason", "resume_reason"},
	{"queuedTurnCount", "queued_turn_count"},
	{"resultIndex", "result_index"},
	{"localCommand", "local_command"},
	{"subagentStats", "subagent_stats"},
	{"deferredToolUse", "deferred_tool_use"},
	{"origin", "origin"},
	{"apiErrorCode", "api_error_code"},
	{"apiErrorStatus", "api_error_status"},
	{"apiErrorType", "api_error_type"},
	{"startupFailureReason", "startup_failure_reason"},
	{"invalidConfigFile", "invalid_config_file"},
	{"toolCalls", "tool_calls"},
}

var modelIdentity = []renaming{{"canonicalModel", "canonicalModel"}, {"provider", "provider"}, {"costBasis", "costBasis"}}

func (n *Normalizer) resultMeta(result *jsontree.Value, failed bool) {
	start := n.mark()
	empty := n.event("ext.anthropic.result-meta").mark()
	n.renamed(result, resultRecords)
	if failed {
		n.str("stopReason", result.Get("stop_reason")) // turn.error has no finish reason
	}
	if stops, _ := result.Get("safety_stops").Float(); stops != 0 {
		n.renamed(result, []renaming{{"safetyStops", "safety_stops"}})
	}
	n.perModel("modelUsage", result.Get("modelUsage"), func(model *jsontree.Value) { n.renamed(model, modelIdentity) })
	n.modelUsage("modelUsageSinceLastResult", result.Get("model_usage_since_last_result"), false)
	if n.mark() == empty {
		n.buf = n.buf[:start]
		return
	}
	n.end()
}

// landDenials gives a result to each denied call that has none, in a message
// of their own.
func (n *Normalizer) landDenials(t *turn, denials []jsontree.Value) {
	carrier := ""
	for i := range denials {
		native := &denials[i]
		id := native.Get("tool_use_id").Str()
		unseen := id != "" && !n.callIDs.has(id) && n.calls[id] == nil
		if !unseen && !n.awaits(id, t) {
			continue
		}
		if carrier == "" {
			carrier = n.ids.claim(t.id + ":denials")
			n.startMessage(carrier, t, "assistant").end()
		}
		if unseen {
			n.deniedCall(carrier, n.newCall(id, t), native)
		}
		c, notice := n.calls[id], n.denials[id]
		n.settle(c)
		n.event("tool.done").text("turnId", t.id).text("toolCallId", c.id).text("outcome", "denied")
		n.resultContent(notice.message).record("_meta", denialKey, notice.record).end()
	}
	if carrier != "" {
		n.event("message.end").text("id", carrier).end()
	}
}

// deniedCall emits a call that only the list of denials tells of.
func (n *Normalizer) deniedCall(carrier string, c *call, denial *jsontree.Value) {
	n.event("tool.start").text("messageId", carrier).text("turnId", c.turn.id).text("toolCallId", c.id)
	n.text("name", cmp.Or(denial.Get("tool_name").Str(), "unknown")).end()
	input := cmp.Or(denial.Get("tool_input"), &jsontree.Value{Kind: jsontree.Object})
	n.event("tool.args.assembled").text("toolCallId", c.id).authored("input", input).end()
}
