package main

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// Each key gets a study with data of its own, so that one run serves many keys and none lends results to another.
func TestAChangedKeyGivesTheResultsOfAFreshRun(t *testing.T) {
	t.Parallel()
	batches := map[string][]string{}
	for _, key := range newProject(t).schemaKeys() {
		batch, _, _ := strings.Cut(key, ".")
		if batch == "report" { // A report describes the whole workflow, so any other change would renew it.
			batch = key
		}
		batches[batch] = append(batches[batch], key)
	}
	for batch, keys := range batches {
		t.Run(batch, func(t *testing.T) {
			t.Parallel()
			newProject(t).changeKeys(keys)
		})
	}
}

func (p project) changeKeys(keys []string) {
	p.writeStudies(keys, func(c change) string { return c.before })
	p.run("before")
	p.writeStudies(keys, func(c change) string { return c.after })
	status := p.run("cached").Steps["unchanged"].Status
	if status != "cached" && keys[0] != "seed" {
		p.Errorf("the step that did not change is %s, so the cache was not used", status)
	}
	p.run("fresh", "--no-cache")
	stale := p.differing("cached", "fresh")
	altered := p.alteredResults("before", "fresh")
	for _, key := range keys {
		ofStudy := func(file string) bool { return strings.HasPrefix(file, studyPrefix(key)) }
		for _, file := range stale {
			if ofStudy(file) {
				p.Errorf("after a change of %s, %s is stale", key, file)
			}
		}
		reason, isInert := entryFor(inert, key)
		matters := slices.ContainsFunc(altered, ofStudy)
		if matters && isInert {
			p.Errorf("%s altered a result, though %s", key, reason)
		}
		if !matters && !isInert {
			p.Errorf("the change of %s altered no result, so it tests nothing", key)
		}
	}
}

// alteredResults lists the tables, figures and p-values that differ. Other files repeat the settings, and so may differ though no result does.
func (p project) alteredResults(a, b string) (files []string) {
	first, second := p.tree(a), p.tree(b)
	pValues := regexp.MustCompile(`p_values?": *(\[[^\]]*|[^,]*)`)
	for _, file := range p.differing(a, b) {
		isResult := slices.Contains([]string{".csv", ".npy", ".svg", ".pdf", ".md"}, path.Ext(file))
		if isResult || !slices.Equal(pValues.FindAllString(first[file], -1), pValues.FindAllString(second[file], -1)) {
			files = append(files, file)
		}
	}
	return files
}

// entryFor returns a key's own entry, or else that of a pattern that matches it.
func entryFor[V any](entries map[string]V, key string) (V, bool) {
	entry, found := entries[key]
	if found {
		return entry, true
	}
	for _, pattern := range slices.Sorted(maps.Keys(entries)) {
		matches, _ := path.Match(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(key, ".", "/"))
		if matches {
			return entries[pattern], true
		}
	}
	return entry, false
}

// schemaKeys lists the keys to change. A key needs an entry unless it only holds other keys.
func (p project) schemaKeys() (keys []string) {
	var schema object
	p.check(json.Unmarshal([]byte(p.ccaflow("schema")), &schema))
	holdsKeys := map[string]bool{}
	walkSchema(schema, "", holdsKeys)
	for name, definition := range schema["definitions"].(object) {
		walkSchema(definition, name, holdsKeys)
	}
	// A table of permutations has every table's keys, which are tried on a view.
	maps.DeleteFunc(holdsKeys, func(key string, _ bool) bool {
		own, ofPermutations := strings.CutPrefix(key, "permtest.permutations.")
		_, ofTables := holdsKeys["table."+own]
		return ofPermutations && ofTables
	})
	for _, key := range slices.Sorted(maps.Keys(holdsKeys)) {
		_, skipped := entryFor(untried, key)
		_, listed := entryFor(changes, key)
		switch {
		case skipped:
		case listed:
			keys = append(keys, key)
		case !holdsKeys[key]:
			p.Errorf("the key %s needs an entry in changes", key)
		}
	}
	for key := range changes {
		if !strings.Contains(key, "*") && !slices.Contains(keys, key) {
			p.Errorf("the schema has no key %s", key)
		}
	}
	return keys
}

// walkSchema notes each key's path, and whether it holds further keys. A step's keys stand under its type.
func walkSchema(schema any, at string, holdsKeys map[string]bool) {
	node, isMap := schema.(object)
	if !isMap {
		return
	}
	condition, _ := node["if"].(object)
	tested, _ := condition["properties"].(object)
	if tested["estimator"] != nil { // An estimator's parameters are values of params.
		return
	}
	if tested["type"] != nil {
		at = tested["type"].(object)["const"].(string)
	}
	properties, _ := node["properties"].(object)
	for name, property := range properties {
		key := strings.TrimPrefix(at+"."+name, ".")
		holdsKeys[at] = true
		if !holdsKeys[key] {
			holdsKeys[key] = false
		}
		walkSchema(property, key, holdsKeys)
	}
	for _, word := range []string{"additionalProperties", "items", "then", "else"} {
		walkSchema(node[word], at, holdsKeys)
	}
	for _, word := range []string{"anyOf", "oneOf", "allOf"} {
		alternatives, _ := node[word].([]any)
		for _, alternative := range alternatives {
			walkSchema(alternative, at, holdsKeys)
		}
	}
}

// studyParts holds the data sets and steps from which a study is made. $model is its search, or else its fit.
const studyParts = `
data: {views: {a: {path: $a.csv}, b: $b.csv}, samples: $design.csv}
other: {views: {a: $new-a.csv, b: $new-b.csv}, samples: $new-design.csv}
third: {views: {a: $new-a.csv, b: $new-other-b.csv}}
preprocess: {type: preprocess, input: $data, ops: standardize}
second: {type: preprocess, input: $preprocess}
fit: {type: fit, input: $preprocess, estimator: rCCA, params: {c: 0.3}, cv: 3}
search: {type: search, input: $preprocess, estimator: rCCA, param_grid: {c: [0.1, 0.5, 0.9]}, cv: 3}
rival: {type: fit, input: $preprocess, estimator: PLS}
outsider: {type: fit, input: $preprocess, estimator: CCA}
permtest: {type: permtest, input: $model, n_permutations: 3}
bootstrap: {type: bootstrap, input: $model, n_resamples: 3}
curve: {type: curve, input: $model, sizes: 7, repeats: 2}
evaluate: {type: evaluate, input: $model, data: $other, n_permutations: 3}
compare: {type: compare, input: [$model, $rival], cv: 3}
report: {type: report, input: $model}`

func studyPrefix(key string) string { return strings.ReplaceAll(key, ".", "_") + "--" }

// writeStudies writes a workflow with a study for each key, and the files that they name.
func (p project) writeStudies(keys []string, value func(change) string) {
	data := object{"steady": object{"views": object{"a": "a.csv", "b": "b.csv"}}}
	steps := object{"unchanged": object{"type": "fit", "input": "steady", "estimator": "CCA"}}
	flow := object{"version": 1, "data": data, "steps": steps, "plugins": object{"grouped": "grouped"}}
	p.simulate(20, 2, 2)
	for _, key := range keys {
		c, _ := entryFor(changes, key)
		for name, part := range p.study(key, value(c), c.given) {
			fields, isMap := part.(object)
			switch {
			case !isMap:
				flow[name] = part
			case fields["type"] == nil:
				data[studyPrefix(key)+name] = part
			default:
				steps[studyPrefix(key)+name] = part
			}
		}
	}
	text, err := json.Marshal(flow)
	p.check(err)
	p.write("flow.yaml", string(text))
	for _, file := range regexp.MustCompile(`(\w+--)([\w*-]+\.(?:csv|xlsx|npz|txt))`).FindAllStringSubmatch(string(text), -1) {
		p.writeStudyFile(file[1], file[2])
	}
}

// study returns the parts of a key's study: the step that has the key, those that it needs, and those that it must reach.
func (p project) study(key, value, given string) object {
	section, _, _ := strings.Cut(key, ".")
	model, wanted := "fit", []string{"permtest"}
	switch section {
	case "search":
		model = "search"
		fallthrough
	case "seed", "data", "fit":
		wanted = []string{"permtest", "bootstrap", "curve", "evaluate", "compare"}
	case "bootstrap", "curve", "evaluate", "compare", "report":
		wanted = []string{section}
	}
	var parts object
	p.check(yaml.Unmarshal([]byte(strings.ReplaceAll(studyParts, "$model", "$"+model)), &parts))
	aliases := map[string]string{"model": model, "table": "data.views.a", "sample_view": "data.views.b", "here": strings.TrimSuffix(key, path.Ext(key))}
	var settings yaml.Node // A node keeps the order, so that a later setting wins.
	p.check(yaml.Unmarshal([]byte("{"+strings.TrimPrefix(strings.TrimSuffix(given, ", ")+", ", ", ")+key+": "+value+"}"), &settings))
	for setting := range slices.Chunk(settings.Content[0].Content, 2) {
		names := strings.Split(setting[0].Value, ".")
		if len(names) == 3 && names[1] == "where" { // Limits stand under a column's name.
			names = slices.Insert(names, 2, "a0")
		}
		if aliases[names[0]] != "" {
			names = append(strings.Split(aliases[names[0]], "."), names[1:]...)
		}
		var decoded any
		p.check(setting[1].Decode(&decoded))
		setPath(parts, names, decoded)
	}
	if parts["second"].(object)["ops"] != nil {
		setPath(parts, []string{model, "input"}, "$second")
	}
	without, _ := parts["without"].([]any)
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return slices.Contains(without, any(name)) })
	wanted = append(wanted, model, "seed")

	study := object{}
	for i := 0; i < len(wanted); i++ {
		text, err := json.Marshal(parts[wanted[i]])
		p.check(err)
		for _, reference := range regexp.MustCompile(`"\$(\w+)"`).FindAllSubmatch(text, -1) {
			wanted = append(wanted, string(reference[1]))
		}
		var part any
		p.check(json.Unmarshal([]byte(strings.ReplaceAll(string(text), "$", studyPrefix(key))), &part))
		if part != nil {
			study[wanted[i]] = part
		}
	}
	return study
}

// setPath sets a nested value, putting a map in place of any other value on the way.
func setPath(in object, names []string, value any) {
	for _, name := range names[:len(names)-1] {
		inner, isMap := in[name].(object)
		if !isMap {
			inner = object{}
			in[name] = inner
		}
		in = inner
	}
	in[names[len(names)-1]] = value
}
