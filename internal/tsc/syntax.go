package tsc

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The compiler's SyntaxKinds.
const (
	kindIdentifier        = 79
	kindPrivateIdentifier = 80
	kindPrivateKeyword    = 122
	kindProtectedKeyword  = 123
	kindQualifiedName     = 167
	kindTypeParameter     = 169
	kindPropertySignature = 172
	kindTypeReference     = 184
	kindUnionType         = 193
	kindExtended          = 234 // a name in an extends clause
	kindHeritageClause    = 299
	kindList              = 0xFFFFFFFF
)

// A handle is the compiler's name for a syntax node: "index.kind.#id.file".
type handle struct {
	index, kind uint32
	id, file    string
}

func (h *handle) UnmarshalText(text []byte) error {
	parts := strings.SplitN(string(text), ".", 4)
	if len(parts) == 4 {
		index, err1 := strconv.ParseUint(parts[0], 10, 32)
		kind, err2 := strconv.ParseUint(parts[1], 10, 32)
		if err1 == nil && err2 == nil {
			*h = handle{uint32(index), uint32(kind), parts[2], parts[3]}
			return nil
		}
	}
	return fmt.Errorf("%q is not a node handle", text)
}

// A syntax is a file's tree in the compiler's binary encoding: a header of
// offsets, a string table, and nodes of a fixed size in document order.
type syntax struct {
	id   string
	Data []byte `json:"data"`
}

// Offsets in the header and in a node.
const (
	headerStringOffsets = 24
	headerStrings       = 28
	headerNodes         = 40

	nodeKind   = 0
	nodeNext   = 12
	nodeParent = 16
	nodeData   = 20
	nodeSize   = 28
)

// word returns 0 past the end, which makes a node without children or text.
func (s *syntax) word(at uint32) uint32 {
	if uint64(at)+4 > uint64(len(s.Data)) {
		return 0
	}
	return binary.LittleEndian.Uint32(s.Data[at:])
}

type node struct {
	file  *syntax
	index uint32
}

func (p *Program) node(h handle) node {
	file := p.files[h.id]
	if file == nil {
		file = new(syntax)
		p.do(p.ask("getSourceFile", "file", h.file, file))
		file.id, p.files[h.id] = h.id, file
	}
	return node{file, h.index}
}

func (n node) field(offset uint32) uint32 {
	return n.file.word(n.file.word(headerNodes) + n.index*nodeSize + offset)
}

func (n node) location() string { return fmt.Sprint(n.index, ".", n.file.id) }

// children returns the children of the given kinds, or all of them.
func (n node) children(kinds ...uint32) []node {
	var found []node
	child := node{n.file, n.index + 1}
	for ; child.index > n.index && child.field(nodeParent) == n.index; child.index = child.field(nodeNext) {
		if kind := child.field(nodeKind); kind == kindList {
			found = append(found, child.children(kinds...)...)
		} else if len(kinds) == 0 || slices.Contains(kinds, kind) {
			found = append(found, child)
		}
	}
	return found
}

func (n node) descendants(kind uint32) []node {
	var found []node
	for _, child := range n.children() {
		if child.field(nodeKind) == kind {
			found = append(found, child)
		}
		found = append(found, child.descendants(kind)...)
	}
	return found
}

// name returns the text of a name or of a reference to one, and otherwise "".
func (n node) name() string {
	switch n.field(nodeKind) {
	case kindIdentifier:
		entry := n.file.word(headerStringOffsets) + 4*(n.field(nodeData)&0xFFFFFF)
		table := n.file.Data[n.file.word(headerStrings):]
		return string(table[n.file.word(entry):n.file.word(entry+4)])
	case kindQualifiedName:
		parts := n.children()
		return parts[0].name() + "." + parts[1].name()
	case kindTypeReference, kindExtended:
		return n.children()[0].name()
	}
	return ""
}
