package workflow

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// place is a line and a column of the workflow's text.
type place [2]int

// Moved returns the workflow as block YAML, with each path that it names replaced by what move makes of the file's own path.
func (w *Workflow) Moved(move func(path string) string) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(w.Text, &root); err != nil {
		return nil, err
	}
	var visit func(y *yaml.Node)
	visit = func(y *yaml.Node) {
		if path, named := w.paths[place{y.Line, y.Column}]; named && y.Kind == yaml.ScalarNode {
			y.SetString(filepath.ToSlash(move(path)))
		}
		for _, child := range y.Content {
			visit(child)
		}
		y.Style = 0
		if y.Kind == yaml.SequenceNode && !slices.ContainsFunc(y.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
			y.Style = yaml.FlowStyle
		}
	}
	visit(&root)

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// JSON converts YAML without aliases. It keeps the order of keys, since that of the views matters.
func JSON(text []byte) (json.RawMessage, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	return json.Marshal(jsonNode{root.Content[0]})
}

type jsonNode struct{ *yaml.Node }

func (y jsonNode) MarshalJSON() ([]byte, error) {
	switch y.Kind {
	case yaml.SequenceNode:
		return json.Marshal(append([]jsonNode{}, lists.Map(y.Content, func(item *yaml.Node) jsonNode { return jsonNode{item} })...))
	case yaml.MappingNode:
		var object lists.Ordered[jsonNode]
		for pair := range slices.Chunk(y.Content, 2) {
			object.Add(pair[0].Value, jsonNode{pair[1]})
		}
		return json.Marshal(object)
	}
	// A workflow reads a label as written, so 007 and 1.10 must not become numbers.
	var value any
	if err := y.Decode(&value); err != nil {
		return nil, err
	}
	if encoded, err := json.Marshal(value); err == nil && (string(encoded) == y.Value || value == nil) {
		return encoded, nil
	}
	if _, isFloat := value.(float64); isFloat && json.Valid([]byte(y.Value)) {
		return []byte(y.Value), nil
	}
	return json.Marshal(y.Value)
}
