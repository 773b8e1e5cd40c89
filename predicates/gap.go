package predicates

import (
	"fmt"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// Gap is the evidence of an Unknown or an Assumption: an input that is missing.
type Gap struct {
	Text string `json:"text"`
	// Fetch is a shell command that gets the input, if there is one.
	Fetch string `json:"fetch,omitempty"`
}

func (g Gap) String() string { return g.Text }

func unknown(text, fetch string) Finding {
	return Finding{Severity: Unknown, Evidence: Gap{Text: text, Fetch: fetch}}
}

func assumed(text, fetch string) Finding {
	return Finding{Severity: Assumption, Evidence: Gap{Text: text, Fetch: fetch}}
}

// unreadable returns an Unknown for each of the sources that could not be read.
func (in Input) unreadable(sources ...nodestate.Source) []Finding {
	causes := in.State.Facts().Unreadable
	if len(causes) == 0 {
		return nil
	}
	var findings []Finding
	for _, source := range sources {
		if cause, ok := causes[source]; ok {
			findings = append(findings, unknown(cause, in.fetch(source)))
		}
	}
	return findings
}

// fetch returns the command that gets a source, with the flag that takes it.
func (in Input) fetch(source nodestate.Source) string {
	node := in.State.Node().Name
	switch source {
	case nodestate.SourceNode, nodestate.SourcePods:
		return "kubectl get nodes,pods -A -o yaml > state.yaml  # for --state"
	case nodestate.SourceConfig:
		return "kubectl get --raw " + words.ShellWord("/api/v1/nodes/"+node+"/proxy/configz") + " > config.json  # for --kubelet-config"
	}
	return in.fetchHost()
}

func (in Input) fetchHost() string {
	return "ssh -- " + words.ShellWord(in.State.Node().Name) + " sudo nodefit snapshot --host-only > host.json  # for another --state"
}

// withConfig returns findings that rest on a setting of the kubelet. Without a
// configuration they rest on its default, which assumption states. If the
// configuration was unreadable, they give way to an Unknown.
func (in Input) withConfig(assumption string, findings ...Finding) []Finding {
	facts := in.State.Facts()
	if facts.Config != nil {
		return findings
	}
	fetch := in.fetch(nodestate.SourceConfig)
	if cause, ok := facts.Unreadable[nodestate.SourceConfig]; ok {
		return []Finding{unknown(fmt.Sprintf("cannot tell whether %s: %s", assumption, cause), fetch)}
	}
	return append(findings, assumed(assumption+", as by default", fetch))
}

// withGate is withConfig for a feature gate.
func (in Input) withGate(gate release.Gate, findings ...Finding) []Finding {
	profile := in.profile()
	if _, stated := in.State.Facts().FeatureGates[gate.Name]; stated || !profile.Settable(gate) {
		return findings
	}
	position := "off"
	if profile.Enabled(gate) {
		position = "on"
	}
	return in.withConfig("feature gate "+gate.Name+" is "+position, findings...)
}
