package yamljson

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
)

type entry struct {
	key    string
	value  *yaml.Node
	merged bool
}

// entries lists a mapping's entries with its merge keys ("<<") expanded. A
// merged entry gives way to a later one. For kubectl, though not by YAML's
// rules, it overrides an earlier one: both are listed, as a duplicate key.
func (w *treeWriter) entries(mapping *yaml.Node, depth int) ([]entry, error) {
	var entries []entry
	for pair := range slices.Chunk(mapping.Content, 2) {
		if key := pair[0]; key.Value == "<<" && key.Tag == "!!merge" {
			merged, err := w.merged(pair[1], depth+1)
			if err != nil {
				return nil, err
			}
			entries = append(entries, merged...)
			continue
		}
		key, err := keyText(pair[0])
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{key: key, value: pair[1]})
	}
	if !slices.ContainsFunc(entries, func(e entry) bool { return e.merged }) {
		return entries, nil
	}
	later := map[string]bool{}
	var kept []entry
	for _, e := range slices.Backward(entries) {
		if !e.merged || !later[e.key] {
			kept = append(kept, e)
		}
		later[e.key] = true
	}
	slices.Reverse(kept)
	return kept, nil
}

// merged lists the entries that a merge key brings in, the weakest first.
func (w *treeWriter) merged(source *yaml.Node, depth int) ([]entry, error) {
	w.inAlias++
	defer func() { w.inAlias-- }()
	sources := []*yaml.Node{source}
	if source.Kind == yaml.SequenceNode {
		sources = source.Content
	}
	var all []entry
	for _, mapping := range slices.Backward(sources) {
		if mapping.Kind == yaml.AliasNode {
			mapping = mapping.Alias
		}
		if mapping.Kind != yaml.MappingNode {
			return nil, &Error{source.Line, errors.New("invalid YAML: only mappings can be merged with <<")}
		}
		w.aliased += len(mapping.Content) / 2
		if err := w.spend(source, depth); err != nil {
			return nil, err
		}
		entries, err := w.entries(mapping, depth)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			all = append(all, entry{e.key, e.value, true})
		}
	}
	return all, nil
}

func keyText(key *yaml.Node) (string, error) {
	if key.Kind == yaml.AliasNode {
		key = key.Alias
	}
	if key.Kind != yaml.ScalarNode {
		return "", &Error{key.Line, errors.New("invalid YAML: a key must be a string (is this a template that was not rendered?)")}
	}
	if key.Style == 0 {
		if literal, ok := appendLiteral(nil, []byte(key.Value)); ok && string(literal) != "null" {
			return string(literal), nil
		}
	}
	return key.Value, nil
}
