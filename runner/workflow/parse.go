package workflow

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// parse returns the file's one document.
func (r reporter) parse(source []byte) *node {
	r.checkEncoding(source)
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(source)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			r.syntaxError(source, err)
		}
		content := document.Content[0]
		if content.ShortTag() == "!!null" {
			continue // A stray "---" loses nothing.
		}
		if root != nil {
			r.fatalf(position(&document), `a second YAML document starts here; a workflow is one document, so remove the "---"`)
		}
		root = content
	}
	if root == nil {
		r.fatalf(nil, "the file is empty; a workflow needs version, data and steps")
	}
	x := expander{reporter: r, open: map[*yaml.Node]bool{}}
	return x.expand(root, 0)
}

func position(y *yaml.Node) *node { return &node{line: y.Line, column: y.Column} }

func (r reporter) checkEncoding(source []byte) {
	// The YAML library reads UTF-16 that has a byte-order mark.
	if bytes.HasPrefix(source, []byte("\xff\xfe")) || bytes.HasPrefix(source, []byte("\xfe\xff")) {
		return
	}
	at := &node{line: 1, column: 1}
	for len(source) > 0 {
		char, size := utf8.DecodeRune(source)
		switch {
		case char == 0 || char == utf8.RuneError && size == 1:
			r.fatalf(at, "this is not UTF-8 text; save the file with the UTF-8 encoding")
		case char == '\n':
			at.line, at.column = at.line+1, 0
		}
		at.column++
		source = source[size:]
	}
}

var (
	libraryError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	// The library counts lines from 0 in its parser's errors, though not in its
	// scanner's, and gives the line on which the enclosing map or list starts.
	parserError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	tabIndent   = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
)

func (r reporter) syntaxError(source []byte, err error) {
	parts := libraryError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // 0 if there is none.
	message, hint := parts[2], ""
	switch {
	case strings.Contains(message, "tab character"), strings.Contains(message, "cannot start any token"):
		if found := tabIndent.FindIndex(source); found != nil {
			before, after := source[:found[0]], source[found[0]:]
			at := &node{line: 1 + bytes.Count(before, []byte("\n")), column: 1 + bytes.IndexByte(after, '\t')}
			r.fatalf(at, "this line is indented with a tab; YAML needs spaces")
		}
		hint = "; put quotes around text that starts with a symbol"
	case parserError.MatchString(message):
		line++
		hint = "; check the indentation, brackets and quotes from this line on"
	case strings.Contains(message, "mapping values are not allowed"):
		hint = `; check the indentation, and put quotes around text that holds ": "`
	case strings.Contains(message, "unknown anchor"):
		hint = `; put quotes around text that starts with "*"`
	case strings.Contains(message, "escape"), strings.Contains(message, "hexdecimal"):
		hint = "; put single quotes around text that holds a backslash"
	}
	r.fatalf(&node{line: line}, "invalid YAML: %s%s", message, hint)
}

// expander copies the library's tree. The library leaves aliases, merge keys
// and duplicate keys in it unchecked.
type expander struct {
	reporter
	values, textBytes int
	// open holds the targets of the aliases that are being expanded.
	open map[*yaml.Node]bool
}

func (x *expander) expand(y *yaml.Node, depth int) *node {
	n := position(y)
	x.spend(n, len(y.Value))
	if depth > maxDepth {
		x.fatalf(n, "values are nested more than %d deep", maxDepth)
	}
	if y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") {
		x.errorf(n, `YAML tags such as %s are not supported; put quotes around text that starts with "!"`, y.Tag)
	}
	switch y.Kind {
	case yaml.AliasNode:
		if x.open[y.Alias] {
			x.fatalf(n, "the alias *%s contains itself", y.Value)
		}
		x.open[y.Alias] = true
		defer delete(x.open, y.Alias)
		return x.expand(y.Alias, depth)
	case yaml.SequenceNode:
		n.kind = listNode
		for _, item := range y.Content {
			n.items = append(n.items, x.expand(item, depth+1))
		}
	case yaml.MappingNode:
		n.kind, n.entries = mapNode, x.expandEntries(y, depth+1)
	default:
		n.text, n.quoted = y.Value, y.Style != 0 && y.ShortTag() == "!!str"
		if y.ShortTag() != "!!null" {
			n.kind = scalarNode
		}
	}
	return n
}

func (x *expander) spend(at *node, textBytes int) {
	x.values++
	x.textBytes += textBytes
	if x.values > maxValues || x.textBytes > maxTextBytes {
		x.fatalf(at, "with its aliases expanded, the workflow is over the limit of %d values or %d MiB of text",
			maxValues, maxTextBytes>>20)
	}
}

// expandEntries puts merged entries where their "<<" stands, since the order of
// views matters. A map's own keys win, and then the earlier merge.
func (x *expander) expandEntries(y *yaml.Node, depth int) []entry {
	var written []entry
	taken, merges := map[string]*node{}, map[*node]bool{}
	for i := 0; i < len(y.Content); i += 2 {
		key, value := x.expand(y.Content[i], depth), x.expand(y.Content[i+1], depth)
		switch first := taken[key.text]; {
		case y.Content[i].ShortTag() == "!!merge":
			merges[key] = true
		case key.kind == listNode || key.kind == mapNode:
			x.errorf(key, "a key must be a name, not %s", key.describe())
			continue
		case first != nil:
			x.errorf(key, "duplicate key %q; it is also on line %d", key.text, first.line)
			continue
		default:
			taken[key.text] = key
		}
		written = append(written, entry{key, value})
	}

	var entries []entry
	for _, e := range written {
		if !merges[e.key] {
			entries = append(entries, e)
			continue
		}
		for _, source := range e.value.list() {
			if source.kind != mapNode {
				x.errorf(e.key, "<< merges maps, not %s", source.describe())
			}
			for _, merged := range source.entries {
				if taken[merged.key.text] == nil {
					taken[merged.key.text] = merged.key
					entries = append(entries, merged)
				}
			}
		}
	}
	return entries
}
