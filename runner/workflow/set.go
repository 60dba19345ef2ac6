package workflow

import (
	"fmt"
	"strconv"
	"strings"
)

// override applies a PATH=VALUE from the command line to the document. A path
// is keys and list positions joined by dots, and may leave out "steps.".
// It returns the whole path.
func (r reporter) override(root *node, setting string) string {
	r.file = "--set " + setting
	path, text, ok := strings.Cut(setting, "=")
	if !ok || path == "" {
		r.fatalf(nil, "write PATH=VALUE, such as steps.model.params.c=0.5")
	}
	value := &node{}
	if trimmed := strings.TrimSpace(text); trimmed != "" && trimmed != "null" && trimmed != "~" {
		value = r.parse([]byte(text))
		value.forgetPosition()
	}
	if own, _ := root.child(path); own == nil {
		if step, _ := root.get("steps").child(path); step != nil {
			path = "steps." + path
		}
	}
	if err := root.put(path, &node{}, value); err != nil {
		r.fatalf(nil, "%w", err)
	}
	return path
}

// forgetPosition keeps a message from pointing at a line of the file.
func (n *node) forgetPosition() {
	n.line, n.column = 0, 0
	for _, item := range n.items {
		item.forgetPosition()
	}
	for _, e := range n.entries {
		e.key.forgetPosition()
		e.value.forgetPosition()
	}
}

// child finds the longest key, or the list position, that a path starts with.
func (n *node) child(path string) (found *node, rest string) {
	if n == nil {
		return nil, ""
	}
	rest = path + "."
	for _, e := range n.entries {
		if after, ok := strings.CutPrefix(path+".", e.key.text+"."); ok && len(after) < len(rest) {
			found, rest = e.value, after
		}
	}
	head, after, _ := strings.Cut(path+".", ".")
	if i, err := strconv.Atoi(head); err == nil && i >= 0 && i < len(n.items) {
		found, rest = n.items[i], after
	}
	return found, strings.TrimSuffix(rest, ".")
}

// put sets the value at a path. Its key, and any that are made on the way, take the position of at.
func (n *node) put(path string, at, value *node) error {
	next, rest := n.child(path)
	if next == nil {
		var key string
		if key, rest, _ = strings.Cut(path, "."); n.kind != mapNode && n.kind != nullNode {
			return fmt.Errorf("there is no %q in %s; set the whole of that value", key, n.describe())
		}
		next, n.kind = &node{}, mapNode
		n.entries = append(n.entries, entry{at.saying(key), next})
	}
	if rest == "" {
		*next = *value
		for i, e := range n.entries {
			if e.value == next && at.line > 0 {
				n.entries[i].key = at.saying(e.key.text)
			}
		}
		return nil
	}
	return next.put(rest, at, value)
}
