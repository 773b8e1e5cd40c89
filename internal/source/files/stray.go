package files

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/source/files/split"
)

const (
	clusterInfoWarning = "a cluster-info dump holds the pods of kube-system and one more namespace, unless it was taken with --all-namespaces; other pods are not counted"
	mustGatherWarning  = "a must-gather holds the pods of some namespaces only; other pods are not counted"
)

// endFile judges a file that gave no object, or may have held more.
func (c *collector) endFile(f *file, origin objects.Origin, fault error) error {
	progress, l := c.file, c.list
	c.file, c.list = fileProgress{}, listProgress{}
	if fault != nil {
		// With nothing else to go by, a damaged file may have held objects.
		if f.found && !progress.related && !slices.ContainsFunc(l.entries, entry.isTyped) && !errors.Is(fault, split.ErrCutShort) {
			c.omit(fmt.Sprintf("%s: not read: %v", f.name, fault))
			return nil
		}
		return fmt.Errorf("%s: %w", origin, fault)
	}
	switch {
	case progress.related:
		for _, prose := range progress.prose {
			c.warn(f.name + ": " + prose)
		}
		c.set.Partial = c.set.Partial || progress.oddProse
	case f.found && progress.documents == 0 && c.mode == stateMode:
		c.omit(f.name + ": holds no YAML or JSON document")
	case f.found:
	case len(progress.prose) > 0:
		return fmt.Errorf("%s: holds no Kubernetes object; save them with -o yaml or -o json: %s", f.name, progress.prose[0])
	case c.mode == stateMode:
		return fmt.Errorf("%s: is empty: did the command that wrote it fail?", f.name)
	case progress.documents == 0:
		c.omit(f.name + ": is empty: did the command that wrote it fail?")
	}
	if name := filepath.ToSlash(f.name); f.found && strings.Contains(name, "cluster-scoped-resources/") {
		c.partialDump(mustGatherWarning)
	} else if f.found && strings.Contains(name, "kube-system/replication-controllers.") {
		c.partialDump(clusterInfoWarning)
	}
	return nil
}

var apiVersionKey = regexp.MustCompile(`(?m)^apiVersion:|"apiVersion"\s*:`)

// mayBeObject also counts a pod whose kind was lost.
func (e entry) mayBeObject() bool {
	return e.isTyped() || bytes.Contains(e.untyped, []byte(`"containers"`))
}

// mentionsType tells a damaged object from a file that is something else, such
// as a chart's values or a must-gather's metrics.
func mentionsType(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	isChart := has("appVersion") || has("version:") && has("name:") && !has("metadata")
	return apiVersionKey.Match(text) && !isChart || has("metadata") && has("containers")
}
