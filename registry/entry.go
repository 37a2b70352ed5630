package registry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/framework"
	"github.com/driftgate/driftgate/jsontree"
	"github.com/driftgate/driftgate/normpath"
)

// An Entry is what is known and decided about one field. An empty Frame covers
// every frame kind and, unless it names one, every variant.
type Entry struct {
	framework.Key
	Facts
	Decision
}

// Facts describe a field's shape.
type Facts struct {
	// Types are its JSON types. Empty means any.
	Types []string `json:"types,omitempty"`
	// Values is its closed set of strings. Empty means that the set is open.
	Values Values `json:"values,omitempty"`
	// Always says that no container in the corpus lacks it.
	Always bool  `json:"always,omitzero"`
	Basis  Basis `json:"basis,omitempty"`
}

// Basis is the evidence that an entry rests on.
type Basis string

// The bases. Only an entry that rests on the corpus needs a witness there.
const (
	Corpus   Basis = ""
	Declared Basis = "declared" // the SDK's types
	Live     Basis = "live"     // a log from outside the corpus
	Retired  Basis = "retired"  // older versions of the SDK
)

// A Decision says what the normalizer does with a field. An entry without one
// shares that of the nearest container that has one.
type Decision struct {
	Disposition Disposition `json:"disposition,omitempty"`
	Reason      string      `json:"reason,omitempty"`
	// Only limits a drop to these values.
	Only  Values `json:"only,omitempty"`
	Flows []Flow `json:"flows,omitempty"`
}

// A Disposition is a kind of decision.
type Disposition string

// The dispositions.
const (
	Handled         Disposition = "handled"          // reaches a standard AgJSON field, or steers the output
	Carried         Disposition = "carried"          // kept in an ext event, _meta or metadata
	RouterPlane     Disposition = "router-plane"     // control data, deliberately not emitted
	NotApplicable   Disposition = "not-applicable"   // has no meaning in AgJSON
	SilentlyDropped Disposition = "silently-dropped" // a disclosed gap
	Unreviewed      Disposition = "unreviewed"       // was there when the project was adopted
)

// IsDrop reports whether the field is meant to have no effect.
func (d Disposition) IsDrop() bool {
	return d == RouterPlane || d == NotApplicable || d == SilentlyDropped
}

// IsKept reports whether the field is meant to have an effect.
func (d Disposition) IsKept() bool { return d == Handled || d == Carried }

// Proven reports whether probing has named an event for one of the flows.
func (d Decision) Proven() bool {
	return slices.ContainsFunc(d.Flows, func(f Flow) bool { return f.Event != "" })
}

// Validate reports what the decision lacks.
func (d Decision) Validate() error {
	switch {
	case d.Disposition != "" && d.Disposition != Unreviewed && !d.Disposition.IsDrop() && !d.Disposition.IsKept():
		return fmt.Errorf("unknown disposition %q: choose handled, carried, router-plane, not-applicable, silently-dropped or unreviewed", d.Disposition)
	case d.Disposition.IsDrop() && strings.TrimSpace(d.Reason) == "":
		return fmt.Errorf("%s is a drop, and needs a reason", d.Disposition)
	case len(d.Only) > 0 && !d.Disposition.IsDrop():
		return errors.New("only a drop can hold for some values only")
	}
	for _, flow := range d.Flows {
		if err := flow.validate(); err != nil {
			return err
		}
	}
	return nil
}

// A Flow says where a field's value lands.
type Flow struct {
	How How `json:"how"`
	// From is the path of the value, for a flow from inside user data.
	From string `json:"from,omitempty"`
	// Event and Path are the target. A flow that steers has no Path. One
	// without an Event is unproven: it names a path in any event, or no place.
	Event string `json:"event,omitempty"`
	Path  string `json:"path,omitempty"`
	// Holds says how completely the corpus shows the flow.
	Holds Holds `json:"holds,omitempty"`
}

// How is the way in which a value reaches its target.
type How string

// The ways.
const (
	Copied  How = "copied"  // the target is the value
	Summed  How = "summed"  // the target is the sum of the value and its siblings
	Derived How = "derived" // the target changes with the value
	Steers  How = "steers"  // events or their fields come and go with the value
)

// Holds is how completely a cassette's values of a field reach a copy's target.
type Holds string

// From the weakest to the strongest.
const (
	Some     Holds = ""         // some do
	Distinct Holds = "distinct" // each different value does
	Each     Holds = "each"     // each occurrence does, in order
)

// Weaker reports whether h promises less than other.
func (h Holds) Weaker(other Holds) bool { return h < other }

// Target returns the event field that the flow reaches.
func (f Flow) Target() Target { return Target{f.Event, f.Path} }

// Compare orders flows by their target.
func (f Flow) Compare(other Flow) int {
	return cmp.Or(cmp.Compare(f.From, other.From), f.Target().Compare(other.Target()), cmp.Compare(f.How, other.How))
}

// String words the flow, such as "copied to turn.done [*].usage.outputTokens".
func (f Flow) String() string {
	verb := map[How]string{Copied: "copied to", Summed: "summed into", Derived: "derived into", Steers: "steers"}[f.How]
	return strings.TrimSpace(f.From + " " + verb + " " + f.Target().String())
}

func (f Flow) validate() error {
	if !slices.Contains([]How{Copied, Summed, Derived, Steers}, f.How) {
		return fmt.Errorf("a flow's how is %q: choose copied, summed, derived or steers", f.How)
	}
	if f.Holds != Some && f.Holds != Distinct && f.Holds != Each {
		return fmt.Errorf("a flow's holds is %q: choose distinct or each, or leave it out", f.Holds)
	}
	for _, path := range []string{f.From, f.Path} {
		if _, err := normpath.Parse(cmp.Or(path, normpath.Root)); err != nil {
			return err
		}
	}
	return nil
}

// A Target is a field of the events of one type.
type Target struct {
	Event string `json:"event"`
	Path  string `json:"path"`
}

// Compare orders targets by event, then path.
func (t Target) Compare(other Target) int {
	return cmp.Or(cmp.Compare(t.Event, other.Event), cmp.Compare(t.Path, other.Path))
}

func (t Target) String() string {
	return strings.TrimSpace(cmp.Or(t.Event, "any event") + " " + t.Path)
}

// An Output is what the corpus shows of an event field beyond its flows, so
// that changing or losing one with no native source is a finding too.
type Output struct {
	Target
	// Always says that no container in the corpus's events lacks it.
	Always bool `json:"always,omitzero"`
	// Values are those of its values that no copy or sum explains. In a string,
	// {} stands for a source's value, and # then for any number.
	Values Values `json:"values,omitempty"`
	// Open says that it has such values and they cannot be listed.
	Open bool `json:"open,omitzero"`
}

// Values is a sorted set of JSON values, each in its canonical spelling.
type Values []string

// Has reports whether the set holds the value.
func (v Values) Has(value string) bool {
	_, found := slices.BinarySearch(v, value)
	return found
}

// With returns the union of v and more.
func (v Values) With(more ...string) Values {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(v, more))))
}

// String lists the values for a message.
func (v Values) String() string { return strings.Join(v, " or ") }

// MarshalJSON writes the values as a JSON array.
func (v Values) MarshalJSON() ([]byte, error) { return []byte("[" + strings.Join(v, ",") + "]"), nil }

// UnmarshalJSON reads a JSON array.
func (v *Values) UnmarshalJSON(data []byte) error {
	list, err := jsontree.Parse(string(data))
	if err != nil || list.Kind != jsontree.Array {
		return errors.New("must be an array of JSON values")
	}
	*v = make(Values, len(list.Kids))
	for i := range list.Kids {
		(*v)[i] = list.Kids[i].Canonical()
	}
	*v = v.With()
	return nil
}
