package lifecycle

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
	"github.com/nodefit/nodefit/predicates"
)

// versionCheck is the Check of the findings about the kubelet's release.
const versionCheck = "KubeletVersion"

// orNoNode lets a nil or zero State be that of a Node that is not known.
func orNoNode(state *nodestate.State) *nodestate.State {
	if state == nil || state.Node() == nil {
		return nodestate.New(nil, nil, nodestate.Facts{})
	}
	return state
}

func noPod() Decision {
	return Decision{Verdict: Unknown, Findings: []predicates.Finding{{Check: "Input", Severity: predicates.Unknown, Evidence: note.Note{Text: "no pod was given"}}}}
}

// inputFindings doubts that the pod and the kubelet are such as the chain models.
func (p *Pipeline) inputFindings(pod *v1.Pod, state *nodestate.State) (findings []predicates.Finding) {
	add := func(check string, n note.Note) {
		finding := predicates.Noted(n).Accepting(p.accepted)
		finding.Check = check
		findings = append(findings, finding)
	}
	if pod.Generation != 0 && footprint.LacksDefaults(pod) {
		add("Input", note.Newf(note.LikelySlip, "the pod has a generation, so it is judged as stored, but an API server would have filled in its requests and host ports"))
	}
	switch version, profile := state.KubeletVersion(), profileOf(state); {
	case profile.Supported():
	case release.IsVersion(version):
		add(versionCheck, note.Newf(note.NearestRelease, "kubelet %s behaves like %s, the nearest supported release", version, profile))
	default:
		add(versionCheck, note.Newf(note.NearestRelease, "the kubelet, whose version is given as %q, behaves like %s", version, profile))
	}
	for _, mistake := range state.Mistakes() {
		add("KubeletConfig", mistake)
	}
	var lacking []string
	for _, name := range state.Facts().AddedChecks {
		if i := p.indexOf(name); i < 0 || !p.steps[i].changed {
			lacking = append(lacking, name)
		}
	}
	if lacking != nil {
		add("KubeletConfig", note.Newf(note.AddedChecks, "this kubelet also runs %s, which only its own build can judge", words.List(lacking)))
	}
	return findings
}
