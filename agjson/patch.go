package agjson

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/jsontree"
)

// A patcher applies JSON Patches (RFC 6902) in place. Libraries take and return
// the whole document, which would make a stream of small patches quadratic.
type patcher struct {
	// root holds the document, under the key that it has, so that it has a parent too.
	root *node
	undo []func()
	// copied counts the bytes that copy and move have visited, and earned those
	// that the patches themselves had.
	copied, earned int
}

// Repeated copies double a document, so a short stream could fill any memory.
// Patches may copy copyAllowance bytes, and copyRatio for each byte of their own.
const (
	copyAllowance = 32 << 20
	copyRatio     = 16
)

var errNoValue = errors.New("its path leads to no value")

// apply returns the patched document. After an error the document is as it was.
func (p *patcher) apply(document *node, patch *jsontree.Value) (*node, error) {
	if patch.Type() != jsontree.Array {
		return nil, errors.New("the patch is not an array")
	}
	p.root, p.undo, p.earned = newObject().set(document.key, document), p.undo[:0], p.earned+len(patch.Raw)
	for i := range patch.Kids {
		if err := p.operate(&patch.Kids[i]); err != nil {
			for _, undo := range slices.Backward(p.undo) {
				undo()
			}
			return nil, fmt.Errorf("operation %d of the patch fails: %w", i, err)
		}
	}
	return p.root.kids[0], nil
}

func (p *patcher) operate(op *jsontree.Value) error {
	to, err := p.locate(op.Get("path"))
	name, value := op.Get("op").Str(), op.Get("value")
	switch {
	case name == "move" || name == "copy":
		return p.transfer(op, name == "move")
	case err != nil:
		return err
	case name == "remove" && to.parent != p.root:
		return p.remove(to)
	case name != "add" && name != "replace" && name != "test":
		return errors.New("it is not add, replace, test, move, copy or the removal of a part")
	case value == nil:
		return errors.New("it has no value")
	case name == "add":
		return p.add(to, value, false)
	case to.value() == nil:
		return errNoValue
	case name == "replace":
		return p.add(to, value, true)
	case !jsontree.Equal(to.value().tree(), value):
		return errors.New("the tested value differs")
	}
	return nil
}

func (p *patcher) transfer(op *jsontree.Value, move bool) error {
	from, err := p.locate(op.Get("from"))
	if err != nil {
		return err
	}
	source, target := op.Get("from").Str(), op.Get("path").Str()
	if from.value() == nil {
		return errNoValue
	} else if move && strings.HasPrefix(target, source+"/") {
		return errors.New("it moves a value into itself")
	}
	value := from.value().tree()
	if p.copied += len(value.Raw); p.copied > copyAllowance+copyRatio*p.earned {
		return fmt.Errorf("the patches copy more than the limit of %d MiB and %d times their own size", copyAllowance>>20, copyRatio)
	}
	if move && from.parent != p.root {
		_ = p.remove(from) // the value is there
	}
	to, err := p.locate(op.Get("path"))
	if err != nil {
		return err
	}
	return p.add(to, value, false)
}

// A place is where a JSON Pointer leads. It may hold no value yet.
type place struct {
	parent *node
	step   string
	depth  int
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (p *patcher) locate(pointer *jsontree.Value) (place, error) {
	steps := strings.Split(pointer.Str(), "/")
	if pointer.Type() != jsontree.String || steps[0] != "" {
		return place{}, errors.New("its path is not a JSON Pointer")
	}
	at := place{parent: p.root, step: p.root.kids[0].key}
	for _, step := range steps[1:] {
		parent := at.value()
		if parent == nil || parent.kind < jsontree.Array {
			return place{}, errNoValue
		}
		at = place{parent.open(), strings.Clone(pointerEscapes.Replace(step)), at.depth + 1}
	}
	return at, nil
}

// index returns the position in an array, up to one past its end, or -1.
func (at place) index() int {
	if at.step == "-" {
		return len(at.parent.kids)
	}
	i, err := strconv.Atoi(at.step)
	if err != nil || i < 0 || i > len(at.parent.kids) || strconv.Itoa(i) != at.step {
		return -1
	}
	return i
}

func (at place) value() *node {
	if at.parent.kind == jsontree.Object {
		return at.parent.get(at.step)
	}
	if i := at.index(); i >= 0 && i < len(at.parent.kids) {
		return at.parent.kids[i]
	}
	return nil
}

func (p *patcher) add(at place, value *jsontree.Value, replace bool) error {
	if at.depth+depth(value) > jsontree.MaxDepth {
		return jsontree.ErrTooDeep
	}
	parent, old, i := at.parent, at.value(), at.index()
	switch {
	case parent.kind == jsontree.Object && old == nil:
		parent.set(at.step, copyOf(value))
		p.undo = append(p.undo, func() { parent.unset(at.step) })
	case parent.kind == jsontree.Object:
		parent.set(at.step, copyOf(value))
		p.undo = append(p.undo, func() { parent.set(at.step, old) })
	case i < 0:
		return errNoValue
	case replace:
		parent.kids[i] = copyOf(value)
		p.undo = append(p.undo, func() { parent.kids[i] = old })
	default:
		parent.kids = slices.Insert(parent.kids, i, copyOf(value))
		p.undo = append(p.undo, func() { parent.kids = slices.Delete(parent.kids, i, i+1) })
	}
	return nil
}

func (p *patcher) remove(at place) error {
	parent, old, i := at.parent, at.value(), at.index()
	switch {
	case old == nil:
		return errNoValue
	case parent.kind == jsontree.Object:
		parent.unset(at.step)
		p.undo = append(p.undo, func() { parent.set(at.step, old) })
	default:
		if i == 0 { // a queue loses its head without moving the rest
			parent.kids = parent.kids[1:]
		} else {
			parent.kids = slices.Delete(parent.kids, i, i+1)
		}
		p.undo = append(p.undo, func() { parent.kids = slices.Insert(parent.kids, i, old) })
	}
	return nil
}

func depth(v *jsontree.Value) int {
	if v.Kind < jsontree.Array {
		return 0
	}
	deepest := 0
	for i := range v.Kids {
		deepest = max(deepest, depth(&v.Kids[i]))
	}
	return deepest + 1
}
