package agjson

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// A node is a JSON value of the fold. Most values are only copied from an event
// to the result, so a node stays compact text until something in it changes.
// Once open, a change costs no more than its own size, which keeps the fold linear.
type node struct {
	// text is the JSON of a scalar, or of a container that is not open.
	text []byte
	kind jsontree.Kind
	// key is the member name, if the parent is an object.
	key  string
	kids []*node
	// index finds the members of a large object.
	index map[string]int
}

// indexFrom is the size at which a map finds a member sooner than a scan.
const indexFrom = 16

func newObject() *node { return &node{kind: jsontree.Object, kids: make([]*node, 0, 4)} }
func newArray() *node  { return &node{kind: jsontree.Array} }

func newString(text string) *node {
	return &node{kind: jsontree.String, text: jsontree.AppendString(nil, text)}
}

// copyOf copies a value, less every member named __proto__ (§13.7).
func copyOf(v *jsontree.Value) *node {
	if v.Kind >= jsontree.Array && hasProto(v) {
		return expand(v)
	}
	return &node{kind: v.Kind, text: v.Append(make([]byte, 0, len(v.Raw)))}
}

const protoKey = "__proto__"

func hasProto(v *jsontree.Value) bool {
	for i := range v.Kids {
		if v.Kids[i].Key == protoKey || hasProto(&v.Kids[i]) {
			return true
		}
	}
	return false
}

// expand is copyOf with every container open.
func expand(v *jsontree.Value) *node {
	if v.Kind < jsontree.Array {
		return copyOf(v)
	}
	n := &node{kind: v.Kind}
	for i := range v.Kids {
		if kid := &v.Kids[i]; v.Kind == jsontree.Array {
			n.kids = append(n.kids, expand(kid))
		} else {
			n.set(strings.Clone(kid.Key), expand(kid))
		}
	}
	return n
}

// tree parses the node.
func (n *node) tree() *jsontree.Value {
	parser := jsontree.Parser{Events: true}
	v, _ := parser.Parse(string(n.append(nil))) // it was JSON, and patches keep to the depth limit
	return v
}

// open makes a container's kids addressable.
func (n *node) open() *node {
	if n.kind >= jsontree.Array && n.text != nil {
		opened := expand(n.tree())
		n.text, n.kids, n.index = nil, opened.kids, opened.index
	}
	return n
}

func (n *node) find(key string) int {
	if n.open(); n.index == nil {
		return slices.IndexFunc(n.kids, func(kid *node) bool { return kid != nil && kid.key == key })
	}
	if at, ok := n.index[key]; ok {
		return at
	}
	return -1
}

// get returns an object's member, or nil.
func (n *node) get(key string) *node {
	if at := n.find(key); at >= 0 {
		return n.kids[at]
	}
	return nil
}

// set replaces an object's member in place, or adds it at the end.
func (n *node) set(key string, value *node) *node {
	if key == protoKey {
		return n
	}
	value.key = key
	if at := n.find(key); at >= 0 {
		n.kids[at] = value
		return n
	}
	n.kids = append(n.kids, value)
	if n.index != nil {
		n.index[key] = len(n.kids) - 1
	} else if len(n.kids) > indexFrom {
		n.index = map[string]int{}
		for at, kid := range n.kids {
			if kid != nil {
				n.index[kid.key] = at
			}
		}
	}
	return n
}

// unset removes an object's member. It leaves a gap, so that index stays right.
func (n *node) unset(key string) {
	if at := n.find(key); at >= 0 && n.index == nil {
		n.kids = slices.Delete(n.kids, at, at+1)
	} else if at >= 0 {
		n.kids[at] = nil
		delete(n.index, key)
	}
}

// take copies each named member that the event has.
func (n *node) take(event *jsontree.Value, keys ...string) *node {
	for _, key := range keys {
		if v := event.Get(key); v != nil {
			n.set(key, copyOf(v))
		}
	}
	return n
}

// merge copies the members of the event's named object into the node's object
// of that name.
func (n *node) merge(event *jsontree.Value, key string) {
	if v := event.Get(key); v != nil && n.get(key) == nil {
		n.set(key, copyOf(v))
	} else if v != nil {
		n.get(key).assign(v)
	}
}

// assign copies every member of an object.
func (n *node) assign(object *jsontree.Value) {
	for i := range object.Kids {
		n.set(strings.Clone(object.Kids[i].Key), copyOf(&object.Kids[i]))
	}
}

// push appends to the object's named array, which it adds if need be.
func (n *node) push(key string, elem *node) {
	array := n.get(key)
	if array == nil {
		array = newArray()
		n.set(key, array)
	}
	array.open()
	array.kids = append(array.kids, elem)
}

// concat appends a JSON string to a string node. It joins the texts as they are
// escaped, so a surrogate pair that two deltas split is whole again.
func (n *node) concat(quoted string) {
	n.text = append(n.text[:len(n.text)-1], quoted[1:]...)
}

// size returns about how long the node's JSON is, and rarely less.
func (n *node) size() int {
	size := len(n.text) + len(n.key) + len(`"":{},`)
	for _, kid := range n.kids {
		if kid != nil {
			size += kid.size()
		}
	}
	return size
}

// append appends the node's compact JSON.
func (n *node) append(dst []byte) []byte {
	if n.text != nil {
		return append(dst, n.text...)
	}
	brackets := "[]"
	if n.kind == jsontree.Object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	for _, kid := range n.kids {
		if kid == nil {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if n.kind == jsontree.Object {
			dst = append(jsontree.AppendString(dst, kid.key), ':')
		}
		dst = kid.append(dst)
	}
	return append(dst, brackets[1])
}
