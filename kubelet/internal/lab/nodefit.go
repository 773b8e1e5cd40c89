package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/note"
)

// Nodefit runs bin/nodefit on the node, with no kubeconfig but the kubelet's
// unless args name one. It fails on bad usage or input.
func (l *Lab) Nodefit(args ...string) (stdout []byte, status int) {
	l.t.Helper()
	cmd := exec.Command(inRepository("bin/nodefit"), args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || !slices.Contains([]int{1, 3}, cmd.ProcessState.ExitCode())) {
		l.t.Fatalf("nodefit %s: %v: %s", strings.Join(args, " "), err, &stderr)
	}
	return stdout, cmd.ProcessState.ExitCode()
}

// Prediction is one result in the JSON of `nodefit check`.
type Prediction struct {
	Verdict, RefusedBy, Reason, Message, Resize string
	Preempts                                    []string
	Findings                                    []struct{ Severity, Reason, Message, Text string }
}

// Check runs `nodefit check` for one pod.
func (l *Lab) Check(pod *v1.Pod, args ...string) Prediction {
	l.t.Helper()
	manifest := filepath.Join(scratch, "pod.json")
	l.writePod(manifest, pod)
	stdout, _ := l.Nodefit(append([]string{"check", "-f", manifest, "-o", "json"}, args...)...)
	var answer struct{ Results []Prediction }
	if err := json.Unmarshal(stdout, &answer); err != nil || len(answer.Results) != 1 {
		l.t.Fatalf("nodefit check printed no single result (%v): %s", err, stdout)
	}
	return answer.Results[0]
}

// Predict runs `nodefit check` on the node, with what that alone can read. It
// vouches that a pod which the API server lacks is deleted, whatever files remain.
func (l *Lab) Predict(pod *v1.Pod, args ...string) Prediction {
	l.t.Helper()
	if slices.Contains(l.running.Flags, "--enforce-workload-capacity") {
		args = append(args, "--enforce-workload-capacity")
	}
	return l.Check(pod, append(args, "--host-root", "/", "--assume", string(note.UnlistedPods))...)
}

// Submit creates a pod and returns it as the kubelet has judged it. It fails
// unless `nodefit check`, run just before, predicted the verdict, and the victims
// that it names are killed.
func (l *Lab) Submit(pod *v1.Pod) *v1.Pod {
	l.t.Helper()
	prediction := l.Predict(pod)
	judged := l.AwaitVerdict(l.Create(pod).Name)
	l.must(prediction.Verify(judged))
	for _, victim := range prediction.Preempts {
		l.Await(filepath.Base(victim), "preempted", func(pod *v1.Pod) bool {
			return pod.Status.Phase == v1.PodFailed && pod.Status.Reason == "Preempting"
		})
	}
	return judged
}

// Verify compares the prediction with a pod that the kubelet has judged.
func (p Prediction) Verify(pod *v1.Pod) error {
	message, rejected := strings.CutPrefix(pod.Status.Message, "Pod was rejected: ")
	if !rejected && p.Verdict == "admit" || rejected && p.RefusedBy == "kubelet" && p.allows(pod.Status.Reason, message) {
		return nil
	}
	return fmt.Errorf("pod %s is %s (%s: %s), but nodefit predicted %+v", pod.Name, pod.Status.Phase, pod.Status.Reason, message, p)
}

// allows accepts any of several shortages of extended resources, among which
// the stock handler picks in map order.
func (p Prediction) allows(reason, message string) bool {
	if strings.Contains(p.Reason, "/") && strings.Contains(reason, "/") {
		for _, f := range p.Findings {
			if f.Reason == reason && f.Message == message {
				return true
			}
		}
	}
	return p.Reason == reason && p.Message == message
}
