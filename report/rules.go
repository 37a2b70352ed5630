package report

import "slices"

// A Rule is the stable name of a kind of finding.
type Rule string

// The rules. Rules describes each.
const (
	NewFrame          Rule = "new-frame"
	NewField          Rule = "new-field"
	NewValue          Rule = "new-value"
	ChangedType       Rule = "changed-type"
	LostField         Rule = "lost-field"
	Guard             Rule = "guard"
	UnresolvedType    Rule = "unresolved-type"
	Dropped           Rule = "dropped"
	WrongFlow         Rule = "wrong-flow"
	Golden            Rule = "golden"
	Schema            Rule = "schema"
	Invariant         Rule = "invariant"
	Usage             Rule = "usage"
	Conversation      Rule = "conversation"
	Crash             Rule = "crash"
	FalseDisposition  Rule = "false-disposition"
	StaleEntry        Rule = "stale-entry"
	UnverifiedVersion Rule = "unverified-version"
	Unreadable        Rule = "unreadable"
	Secret            Rule = "secret"
)

// RuleInfo describes a rule.
type RuleInfo struct {
	Rule Rule
	// About says who is at fault.
	About string
	// Meaning says what the rule finds.
	Meaning string
	// Fix is what to do next, where the finding has nothing more exact.
	Fix string
}

const (
	sdkChanged      = "the SDK changed"
	normalizerWrong = "the normalizer is wrong"
	recordsWrong    = "the records are wrong"
	inputWrong      = "the input is wrong"
)

var rules = []RuleInfo{
	{NewFrame, sdkChanged, "a frame kind that nobody has decided on", "Run `driftgate triage` to record a decision."},
	{NewField, sdkChanged, "a field that nobody has decided on", "Run `driftgate triage` to record a decision."},
	{NewValue, sdkChanged, "a value outside a closed set", "Check that the normalizer handles the value, then run `driftgate triage`."},
	{ChangedType, sdkChanged, "a field with another JSON type", "Check that the normalizer handles the type, then run `driftgate triage`."},
	{LostField, sdkChanged, "a field that is no longer sent or declared", "Restore the cassette or, if the SDK removed the field, retire it with `driftgate triage`."},
	{Guard, sdkChanged, "a seed that lost what it exists for", "Restore or re-capture the cassette or, if the SDK removed the surface, take the guard out of scenario.json."},
	{UnresolvedType, sdkChanged, "a declared type that does not resolve", "Install the package that declares the type, or waive the finding in driftgate.json."},
	{Dropped, normalizerWrong, "a value that reaches no event", "Teach the normalizer to emit it or, if the loss is meant or the seed is new, record it with `driftgate triage`."},
	{WrongFlow, normalizerWrong, "an event field that does not hold its recorded source", "Fix the normalizer or, if the change is meant or the seed is new, record it with `driftgate triage`."},
	{Golden, normalizerWrong, "events that differ from the stored golden", "Fix the normalizer or, if the change is meant, run `driftgate check --update`."},
	{Schema, normalizerWrong, "an event that is not valid AgJSON", "Emit only the types and fields that AgJSON defines; put anything else in an ext event or _meta."},
	{Invariant, normalizerWrong, "a stream that breaks an AgJSON invariant", "Fix the order or the ids of the events; AgJSON §5.0 states the invariant."},
	{Usage, normalizerWrong, "token counts that break the AgJSON accounting rules", "Fix the counters; AgJSON §4 states the rules."},
	{Conversation, normalizerWrong, "events that fold to another conversation than the scenario's", "Fix the normalizer; the scenario's script says what happened."},
	{Crash, normalizerWrong, "a normalizer that fails, hangs or prints nothing", "Run the normalizer on the cassette and fix the failure."},
	{FalseDisposition, recordsWrong, "a disposition that probing contradicts", "Run `driftgate triage` to record what the normalizer really does."},
	{StaleEntry, recordsWrong, "a record of something that is not there", "Remove the record; `driftgate triage --prune` does it for the registry."},
	{UnverifiedVersion, recordsWrong, "an SDK version without evidence", "Run `driftgate bump` for the version."},
	{Unreadable, inputWrong, "input that is not a frame or event", "Repair or remove the text; the rest of the input was read."},
	{Secret, inputWrong, "a credential or a detail of the machine in a cassette", "Re-capture the seed with `driftgate capture`, which scrubs it, and revoke any credential."},
}

// Rules lists every rule, in the order in which reports show them.
func Rules() []RuleInfo { return slices.Clone(rules) }

// Info describes the rule. It is zero for an unknown one.
func (r Rule) Info() RuleInfo {
	if i := r.order(); i >= 0 {
		return rules[i]
	}
	return RuleInfo{}
}

func (r Rule) order() int {
	return slices.IndexFunc(rules, func(info RuleInfo) bool { return info.Rule == r })
}
