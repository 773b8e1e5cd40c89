package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

// stock leaves every verdict to Kubernetes' own code, and keeps no records.
var stock = lab.Kubelet{Flags: []string{"--nodefit-mode=off"}}

// The flags that choose nodefit's input.
var (
	onNode  = []string{"--host-root", "/"}
	asAdmin = []string{"--kubeconfig", lab.AdminKubeconfig}
)

// answer is what the tests read of any command's JSON.
type answer struct {
	status int
	text   string

	Sources, Warnings []string
	Results           []result
	Nodes             []ledger
	Explanations      []explanation
}

func (a answer) String() string { return a.text }

type result struct {
	lab.Prediction
	Pod string
}

type share struct {
	Pod    string
	Amount int64
}

type ledger struct {
	Resources []struct {
		Resource v1.ResourceName
		Holders  []share
	}
	Unreadable map[string]string
}

type explanation struct {
	Certainty  string
	Recorded   bool
	Now        struct{ Verdict string }
	Statements []statement
}

type statement struct {
	Certainty, Text, Cause string
	Holders, Shares        []share
}

func ask(t *testing.T, l *lab.Lab, input []string, command ...string) answer {
	t.Helper()
	stdout, status := l.Nodefit(slices.Concat(command, input, []string{"-o", "json"})...)
	a := answer{status: status, text: string(stdout)}
	if err := json.Unmarshal(stdout, &a); err != nil {
		t.Fatalf("nodefit %q: %v: %s", command, err, stdout)
	}
	return a
}

// cpuHolders reads the answer of `nodefit node`.
func (a answer) cpuHolders() (holders []share) {
	for _, node := range a.Nodes {
		for _, account := range node.Resources {
			if account.Resource == v1.ResourceCPU {
				holders = append(holders, account.Holders...)
			}
		}
	}
	return holders
}

// rejections reads the answer of `nodefit check` or `preflight`: reasons by pod.
func (a answer) rejections() map[string]string {
	reasons := map[string]string{}
	for _, r := range a.Results {
		if r.Verdict != "admit" {
			reasons[r.Pod] = r.Reason
		}
	}
	return reasons
}

// explained reads the answer of `nodefit explain POD`.
func (a answer) explained(t *testing.T) explanation {
	t.Helper()
	if len(a.Explanations) != 1 {
		t.Fatalf("want one explanation: %s", a)
	}
	return a.Explanations[0]
}

func unbound(pod *v1.Pod) { pod.Spec.NodeName = "" }

// allowSysctl is a line of a kubelet's configuration, without which the kubelet
// refuses a pod with unsafeSysctl.
const allowSysctl = "allowedUnsafeSysctls: [kernel.msgmax]"

func unsafeSysctl(pod *v1.Pod) {
	pod.Spec.SecurityContext = &v1.PodSecurityContext{Sysctls: []v1.Sysctl{{Name: "kernel.msgmax", Value: "8192"}}}
}

// save returns the name of a new file.
func save(t *testing.T, content []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}
