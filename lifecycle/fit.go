package lifecycle

import (
	"maps"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// runFit runs the fit checks on the Node with its OS label put right. If only
// affinity fails, the kubelet fetches the Node again and judges by that copy,
// whose label it leaves alone. fetchNode returns nil if there is none to be had.
func (d *Decision) runFit(steps []step, in predicates.Input, fetchNode func() *v1.Node) {
	before, first := *d, in.State
	in.State = withOwnOSLabel(first)
	d.run(steps, in)
	if !failsOnlyAffinity(d.Findings[len(before.Findings):]) || !profileOf(first).Does(release.RefetchesNode) {
		return
	}
	if fresh := fetchNode(); fresh != nil && fresh != in.State.Node() {
		*d, in.State = before, first.WithNode(withListingOf(first.Node(), fresh))
		d.run(steps, in)
	}
}

// withOwnOSLabel corrects the label, except on a Node that has no labels at all.
func withOwnOSLabel(state *nodestate.State) *nodestate.State {
	node, os := state.Node(), string(state.OS())
	if len(node.Labels) == 0 || node.Labels[v1.LabelOSStable] == os {
		return state
	}
	relabelled := *node
	relabelled.Labels = maps.Clone(node.Labels)
	relabelled.Labels[v1.LabelOSStable] = os
	return state.WithNode(&relabelled)
}

func failsOnlyAffinity(findings []predicates.Finding) (fails bool) {
	for _, f := range findings {
		if f.Severity == predicates.Rejection {
			if f.Check != predicates.NodeAffinity.Name() {
				return false
			}
			fails = true
		}
	}
	return fails
}

// withListingOf returns fresh, listing exactly the extended resources that first
// lists: the kubelet decides once, on the first Node, which requests count.
func withListingOf(first, fresh *v1.Node) *v1.Node {
	listing := *fresh
	listing.Status.Allocatable = v1.ResourceList{}
	for name, amount := range fresh.Status.Allocatable {
		if !footprint.IsExtended(name) {
			listing.Status.Allocatable[name] = amount
		}
	}
	for name := range first.Status.Allocatable {
		if footprint.IsExtended(name) {
			listing.Status.Allocatable[name] = fresh.Status.Allocatable[name]
		}
	}
	return &listing
}
