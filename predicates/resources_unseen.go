package predicates

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/note"
)

// withUnseen doubts the fit where the pod's requests, or what others hold of the
// same resources, rest on a field that cannot be read.
func withUnseen(in Input, rules footprint.Rules, requested *footprint.Amounts, findings []Finding) []Finding {
	var culprit *v1.Pod
	if rules.Unseen(in.Pod).InRequests {
		culprit = in.Pod
	}
	var slack footprint.Amounts
	mayBeLess := false
	for _, pod := range in.State.PartlyRead() {
		unseen := rules.Unseen(pod)
		slack.Add(&unseen.AtMost)
		for name, amount := range requested.All() {
			allocatable, _ := in.State.Allocatable(name)
			if unseen.Unbounded && (footprint.IsStandard(name) || footprint.IsHugePages(name)) ||
				slack.Of(name) > 0 && amount > allocatable-in.State.Used(name)-slack.Of(name) {
				culprit, mayBeLess = cmp.Or(culprit, pod), mayBeLess || unseen.MayBeLess
			}
		}
	}
	if culprit == nil {
		return findings
	}
	gap := noted(note.UnreadField, fmt.Sprintf("what %s takes rests on its status.%s, which nodefit cannot read", footprint.Name(culprit), rules.Unseen(culprit).Field), "")
	if mayBeLess && in.blocked([]Finding{gap}) {
		findings = slices.DeleteFunc(findings, restsOnHolders)
	}
	return append(findings, gap)
}
