package workflow

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

type kind int

const (
	nullNode kind = iota
	scalarNode
	listNode
	mapNode
)

// node is a YAML value whose aliases and merge keys have been expanded.
type node struct {
	kind         kind
	line, column int
	// text is a scalar as it was written.
	text string
	// quoted scalars are text, whatever they look like.
	quoted  bool
	items   []*node
	entries []entry
	// misspelt are the keys that a map's unknown keys were taken to mean.
	misspelt []string
}

type entry struct{ key, value *node }

// saying returns a scalar at the node's position.
func (n *node) saying(text string) *node {
	return &node{kind: scalarNode, line: n.line, column: n.column, text: text}
}

// equal reports whether two values were written alike.
func (n *node) equal(other *node) bool {
	sameEntry := func(a, b entry) bool { return a.key.text == b.key.text && a.value.equal(b.value) }
	return n.kind == other.kind && (n.kind == nullNode || n.text == other.text) &&
		slices.EqualFunc(n.items, other.items, (*node).equal) && slices.EqualFunc(n.entries, other.entries, sameEntry)
}

// find returns a map's entry, or a zero one. A nil node has no entries.
func (n *node) find(key string) entry {
	if n != nil {
		for _, e := range n.entries {
			if e.key.text == key {
				return e
			}
		}
	}
	return entry{}
}

// get returns a key's value, or nil if the key is absent or left empty.
func (n *node) get(key string) *node {
	if value := n.find(key).value; value != nil && value.kind != nullNode {
		return value
	}
	return nil
}

// lacks reports whether a key is missing, and not merely misspelt: a
// misspelling has had its message already.
func (n *node) lacks(key string) bool {
	return n.get(key) == nil && !slices.Contains(n.misspelt, key)
}

func (n *node) noteMisspelling(key string, known []string) {
	if meant, ok := suggest.Closest(key, known); ok {
		n.misspelt = append(n.misspelt, meant)
	}
}

// list takes a lone value as a list of one.
func (n *node) list() []*node {
	switch {
	case n == nil || n.kind == nullNode:
		return nil
	case n.kind == listNode:
		return n.items
	}
	return []*node{n}
}

// locate follows a dotted path as far as it was written, and returns the last
// key or list item on the way.
func (e entry) locate(path string) *node {
	// A key may itself hold dots, so the longest one that fits is taken.
	var best entry
	for _, child := range e.value.entries {
		key := child.key.text
		if strings.HasPrefix(path+".", key+".") && (best.key == nil || len(key) > len(best.key.text)) {
			best = child
		}
	}
	if best.key != nil {
		return best.locate(strings.TrimPrefix(path[len(best.key.text):], "."))
	}
	head, rest, _ := strings.Cut(path, ".")
	items := e.value.list()
	if i, err := strconv.Atoi(head); err == nil && i >= 0 && i < len(items) {
		return entry{items[i], items[i]}.locate(rest)
	}
	return e.key
}

// Numbers are decimal. The YAML library would read 010 as eight.
var decimal = regexp.MustCompile(`^[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// shown stands in for a value that no parameter accepts, and describes it.
type shown string

// value reads the node as the type that is wanted of it. What does not fit
// comes back in a form that [sdk.Param.Check] refuses with a clear message.
func (n *node) value(want sdk.Type) any {
	if want == sdk.Links {
		want = sdk.Any
	}
	switch n.kind {
	case nullNode:
		return nil
	case mapNode:
		if want != sdk.Any {
			return shown("a map")
		}
		entries := map[string]any{}
		for _, e := range n.entries {
			entries[e.key.text] = e.value.value(want)
		}
		return entries
	case listNode:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.value(want)
		}
		return items
	}
	if want == sdk.Any {
		want = n.naturalType()
		if x, ok := n.value(want).(float64); ok && x == math.Trunc(x) {
			return wire.WholeFloat(x)
		}
	}
	if want == sdk.String || want == sdk.Confounds {
		return n.text
	}
	value := n.unquotedValue(want)
	if _, isText := value.(string); n.quoted && !isText {
		return shown("the quoted text " + strconv.Quote(n.text))
	}
	return value
}

func (n *node) unquotedValue(want sdk.Type) any {
	if b, ok := booleans[strings.ToLower(n.text)]; ok && want == sdk.Bool {
		return b
	}
	if !decimal.MatchString(n.text) {
		return n.text
	}
	digits := strings.ReplaceAll(n.text, "_", "")
	if i, err := strconv.Atoi(digits); err == nil {
		return i
	}
	if x, err := strconv.ParseFloat(digits, 64); err == nil {
		return x
	}
	return n.text
}

// naturalType is the type of a scalar of which no type in particular is wanted.
func (n *node) naturalType() sdk.Type {
	switch n.value(sdk.Float).(type) {
	case int:
		return sdk.Int
	case float64:
		return sdk.Float
	}
	if !n.quoted && (strings.EqualFold(n.text, "true") || strings.EqualFold(n.text, "false")) {
		return sdk.Bool
	}
	return sdk.String
}

// describe words the node for "must be ..., not ...".
func (n *node) describe() string {
	switch n.kind {
	case nullNode:
		return "empty"
	case listNode:
		return "a list"
	case mapNode:
		return "a map"
	}
	return strconv.Quote(n.text)
}
