package files

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodefit/nodefit/internal/objects"
)

// NoPodsWarning is given for a state that has a Node and no pod at all.
const NoPodsWarning = "the state has a Node but no pods, so every node counts as empty; add them with kubectl get pods -A -o yaml"

// PartialAssumption is what an answer rests on when a Set is Partial.
const PartialAssumption = "what is missing from the input, as the warnings say, has no bearing"

// maxWarnings bounds the warnings of one read, besides those of Manifests.
const maxWarnings = 50

// results is what a read has found so far.
type results struct {
	mode      mode
	set       *objects.Set
	index     *objects.Index
	manifests []objects.Manifest
	// positions finds a Manifest by its kind and name.
	positions map[string]int
	warnings  []string
	unlisted  int
	// general are the warnings about the input as a whole.
	general []string
}

func newResults(m mode) results {
	set := &objects.Set{}
	return results{mode: m, set: set, index: objects.NewIndex(set), positions: map[string]int{}}
}

// keepAll numbers the entries from origin's item on.
func (r *results) keepAll(entries []entry, origin objects.Origin) error {
	for _, e := range entries {
		if err := r.keep(e, origin); err != nil {
			return err
		}
		origin.Item++
	}
	return nil
}

func (r *results) keep(e entry, origin objects.Origin) error {
	if e.err != nil {
		return fmt.Errorf("%s: %w", e.place(origin), e.err)
	}
	var err error
	switch {
	case e.makesPods && r.mode == manifestMode:
		return r.keepManifest(objects.Manifest{Object: e.object, Origin: origin, Unserved: e.unserved, Warnings: e.warnings})
	case e.object != nil:
		err = r.index.Add(e.object)
	case e.infrastructure != nil:
		err = r.set.SetInfrastructure(*e.infrastructure)
	case e.unjudged != nil:
		r.set.Unjudged = append(r.set.Unjudged, *e.unjudged)
	case e.record != nil:
		e.record.Origin = origin
		r.set.Records = append(r.set.Records, *e.record)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	for _, warning := range e.warnings {
		r.warn(e.place(origin) + ": " + warning)
	}
	return nil
}

func (e entry) place(origin objects.Origin) string {
	if e.object == nil || e.object.GetName() == "" {
		return origin.String()
	}
	return fmt.Sprintf("%s (%s)", origin, objects.Describe(e.object))
}

// keepManifest counts an object once, as a cluster holds it once.
func (r *results) keepManifest(m objects.Manifest) error {
	name := objects.Describe(m.Object)
	i, repeated := r.positions[name]
	if !repeated || m.Object.GetName() == "" {
		r.positions[name] = len(r.manifests)
		r.manifests = append(r.manifests, m)
		return nil
	}
	first := &r.manifests[i]
	if !equality.Semantic.DeepEqual(first.Object, m.Object) {
		return fmt.Errorf("%s: %s is given twice with different contents, first in %s", m.Origin, name, first.Origin)
	}
	for _, warning := range m.Warnings {
		if !slices.Contains(first.Warnings, warning) {
			first.Warnings = append(first.Warnings, warning)
		}
	}
	r.warn(fmt.Sprintf("%s: %s is given twice, and counted once", m.Origin, name))
	return nil
}

func (r *results) warn(message string) {
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, message)
	} else {
		r.unlisted++
	}
}

// omit warns of input that was left unread, and may have held pods.
func (r *results) omit(message string) {
	r.set.Partial = true
	r.warn(message)
}

func (r *results) partialDump(message string) {
	r.set.Partial = r.set.Partial || r.mode == stateMode
	r.warnOnce(message)
}

func (r *results) warnOnce(message string) {
	if r.mode == stateMode && !slices.Contains(r.general, message) {
		r.general = append(r.general, message)
	}
}

func (r *results) allWarnings() []string {
	if len(r.set.Nodes) > 0 && len(r.set.Pods) == 0 {
		r.warnOnce(NoPodsWarning)
	}
	all := slices.Concat(r.general, r.warnings)
	if r.unlisted > 0 {
		all = append(all, fmt.Sprintf("%d more warnings are left out", r.unlisted))
	}
	return all
}
