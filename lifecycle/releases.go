package lifecycle

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/note"
	"github.com/nodefit/nodefit/predicates"
)

// doubtRelease keeps the nearest release's decision for an unsupported kubelet
// only if no release is known to decide otherwise.
func (p *Pipeline) doubtRelease(d *Decision, in predicates.Input) {
	why := p.releaseMatters(d, in)
	if why == "" {
		return
	}
	gap := predicates.Noted(note.Newf(note.UnsupportedRelease, "nodefit knows kubelets %s and not %s, and %s", release.Span(), in.State.KubeletVersion(), why)).Accepting(p.accepted)
	gap.Check = versionCheck
	refusal := -1
	for i := range d.Findings {
		switch f := &d.Findings[i]; {
		case gap.Severity == predicates.Unknown && f.Severity == predicates.Rejection:
			demote(f)
		case f == d.Refusal:
			refusal = i
		}
	}
	d.Findings, d.Refusal = append(d.Findings, gap), nil
	p.conclude(d, refusal)
}

// releaseMatters says why the verdict depends on the release, or returns "".
func (p *Pipeline) releaseMatters(d *Decision, in predicates.Input) string {
	if in.Operation == predicates.Resize {
		return "the rules of resizing change with most releases"
	}
	if changed := changedEarlier(d, profileOf(in.State)); changed != "" {
		return "earlier releases treat " + changed + " otherwise"
	}
	var dissenting []string
	for _, minor := range release.Minors() {
		other := in
		other.State = in.State.OnRelease(minor)
		if verdict := p.runChain(other).Verdict; verdict != d.Verdict && d.Verdict != Unknown {
			dissenting = append(dissenting, minor)
		}
	}
	if dissenting == nil {
		return ""
	}
	return "the verdict of " + profileOf(in.State).String() + " is not that of " + words.List(dissenting)
}

// changedEarlier names what the decision rests on that changed between an old kubelet and the oldest supported one.
func changedEarlier(d *Decision, profile release.Profile) string {
	rejectsOtherwise := d.Verdict == Reject && d.Refusal.Check != predicates.AppArmor.Name()
	switch spec := &d.Pod.Spec; {
	case !profile.Predates(31):
	case profile.Predates(29) && slices.ContainsFunc(spec.InitContainers, func(c v1.Container) bool { return footprint.IsSidecar(&c) }):
		return "sidecars"
	case rejectsOtherwise:
	case d.Verdict == Reject:
		return "AppArmor profiles"
	case profile.Predates(30) && spec.SecurityContext != nil && len(spec.SecurityContext.Sysctls) > 0:
		return "sysctls"
	case slices.ContainsFunc(d.Findings, func(f predicates.Finding) bool {
		return f.Check == predicates.Resources.Name() && f.Severity == predicates.Warning
	}) &&
		slices.ContainsFunc(spec.InitContainers, asksForExtended):
		return "an init container's request for a resource that the node does not list"
	}
	return ""
}

func asksForExtended(c v1.Container) bool {
	for name := range c.Resources.Requests {
		if footprint.IsExtended(name) {
			return true
		}
	}
	return false
}
