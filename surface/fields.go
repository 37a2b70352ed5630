package surface

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/framework"
	"github.com/driftgate/driftgate/jsontree"
	"github.com/driftgate/driftgate/normpath"
	"github.com/driftgate/driftgate/report"
)

// A Field is one declared field. Frame, Variant and Path identify it, as they
// do in the census; the key of an index signature is {*}.
type Field struct {
	Frame, Variant, Path string
	// Types are sorted JSON types, or "any". A literal counts as its type.
	Types []string
	// Values are the declared literals, each as JSON: "text" with its quotes, 3, true.
	Values []string
	// Closed says that the field holds no string but those in Values.
	Closed bool
	// Optional says that an object of this variant may lack the field.
	Optional bool
	// Tag says that the field's value names the variant of its siblings.
	Tag bool
	// Opaque says that anything may lie below the field, and none of it is listed.
	Opaque bool
	// Unresolved has the names of types that the compiler could not find. The
	// field's type is then "any".
	Unresolved []string
	// Doc is the doc comment, if Options.Docs asked for it. A lock has none.
	Doc string

	atoms    []string
	required int // the number of alternatives that always have the field
	scope    scope
}

// A scope is a set of alternatives of one object: those of one variant or,
// for a tag, all of them.
type scope struct {
	path, variant string
	all           bool
}

// Fields returns every field of every frame kind, the frame itself ([*])
// included, sorted by frame kind, path and variant: a parent comes before its
// children. The caller must not change them.
func (s *Surface) Fields() []Field {
	s.once.Do(func() {
		s.fields = flatten(s.frames, normpath.Root)
		s.index = map[string]*normpath.Index[*Field]{}
		for i := range s.fields {
			f := &s.fields[i]
			if s.index[f.Frame] == nil {
				s.index[f.Frame] = new(normpath.Index[*Field])
			}
			steps := normpath.Steps(f.Path)
			s.index[f.Frame].Add(steps, f)
			if f.Opaque {
				s.index[f.Frame].Add(append(steps, normpath.Subtree), f)
			}
		}
	})
	return s.fields
}

// Find returns the field that declares an observed one, or nil. That may be an
// Opaque field above it, or belong to a shorter frame kind or variant, where
// the types leave a discriminator open.
func (s *Surface) Find(frame, variant, path string) *Field {
	s.Fields()
	for s.index[frame] == nil {
		i := strings.LastIndexByte(frame, '/')
		if i < 0 {
			return nil
		}
		frame = frame[:i]
	}
	var outer *Field
	for _, f := range s.index[frame].Match(normpath.Steps(path)) {
		if f.Variant == variant {
			return f
		}
		if outer == nil && framework.InVariant(variant, f.Variant) {
			outer = f
		}
	}
	return outer
}

// Exports returns the exports of the entry points that were read, with the
// fields of the types that those declare. Frame is the entry point, and Path
// starts with the export's name.
func (s *Surface) Exports() []Field {
	fields := slices.DeleteFunc(flatten(s.exports, ""), func(f Field) bool { return f.Path == "" })
	for i := range fields {
		fields[i].Path = fields[i].Path[1:]
	}
	return fields
}

// Report returns the field as reports show it.
func (f Field) Report(frameworkName string) report.Field {
	return report.Field{
		Framework: frameworkName, Frame: f.Frame, Variant: f.Variant, Path: f.Path,
		Types: f.Types, Values: f.Values, Optional: f.Optional, Declared: true,
	}
}

type flattener struct {
	fields map[[2]string]*Field // by path and variant
	sizes  map[scope]int
}

func flatten(roots map[string]*node, rootPath string) []Field {
	var all []Field
	for _, frame := range sortedKeys(roots) {
		f := flattener{map[[2]string]*Field{}, map[scope]int{}}
		f.visit(roots[frame], rootPath, "", scope{})
		start := len(all)
		for _, field := range f.fields {
			field.Frame = frame
			field.Optional = field.Optional || field.required < f.sizes[field.scope]
			field.describe()
			all = append(all, *field)
		}
		slices.SortFunc(all[start:], func(a, b Field) int {
			return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Variant, b.Variant))
		})
	}
	return all
}

func (f flattener) visit(n *node, path, variant string, in scope) {
	field := f.fields[[2]string{path, variant}]
	if field == nil {
		field = &Field{Path: path, Variant: variant, scope: in}
		f.fields[[2]string{path, variant}] = field
	}
	field.atoms = append(field.atoms, n.atoms...)
	field.Unresolved = append(field.Unresolved, n.missing...)
	field.Optional = field.Optional || n.optional
	field.Opaque = field.Opaque || n.opaque
	field.Tag = field.Tag || n.role == roleTag
	field.Doc = cmp.Or(field.Doc, n.doc)
	field.required++
	if n.elem != nil {
		f.visit(n.elem, path+string(normpath.Elem), variant, scope{})
	}
	for _, label := range sortedKeys(n.arms) {
		inner := variant
		if key, tag := n.arms[label].named(roleTag); key != "" {
			inner = framework.Variant(variant, tag)
		}
		own, all := scope{path, inner, false}, scope{path, variant, true}
		f.sizes[own]++
		f.sizes[all]++
		for step, member := range n.arms[label] {
			switch {
			case member.role == roleTag:
				f.visit(member, path+string(step), variant, all)
			case step == normpath.AnyKey:
				f.visit(member, path+string(step), inner, scope{})
			default:
				f.visit(member, path+string(step), inner, own)
			}
		}
	}
}

// describe sets what follows from the atoms.
func (f *Field) describe() {
	f.atoms, f.Unresolved = tidy(f.atoms), set(f.Unresolved)
	open := false
	for _, atom := range f.atoms {
		if atom == atomUnresolved {
			atom = atomAny
		}
		name := atomTypeName(atom)
		f.Types = append(f.Types, name)
		if name != atom {
			f.Values = append(f.Values, atomJSON(atom))
		}
		f.Closed = f.Closed || name == "string"
		f.Opaque = f.Opaque || atom == atomAny
		open = open || atom == "string" || atom == atomAny
	}
	f.Types, f.Closed = set(f.Types), f.Closed && !open
}

// atomJSON spells a string literal as JSON, and any other atom as it is.
func atomJSON(atom string) string {
	if text, ok := atomText(atom); ok {
		return string(jsontree.AppendString(nil, text))
	}
	return atom
}
