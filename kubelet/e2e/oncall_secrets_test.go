package e2e

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

const secret = "planted-secret"

// plant also names the secret as the program. No container starts, and the
// runtime's complaint carries the secret into the pod's status and Events.
func plant(pod *v1.Pod) {
	pod.Annotations = map[string]string{"example.com/token": secret, v1.LastAppliedConfigAnnotation: `{"token":"` + secret + `"}`}
	c := &pod.Spec.Containers[0]
	c.Env, c.Command, c.Args = []v1.EnvVar{{Name: "TOKEN", Value: secret}}, []string{secret}, []string{"--token=" + secret}
}

func TestNoSecretIsSaved(t *testing.T) {
	l := lab.Begin(t, enforcing)
	static := l.AddStaticPod(with(with(lab.Pod("static", "cpu=2"), plant), unbound))
	l.AwaitVerdict(static)
	keeper := l.Create(with(lab.Pod("keeper", "cpu=10"), plant))
	if event := awaitEvent(t, l, keeper, "Failed"); !strings.Contains(event.Message, secret) {
		t.Errorf("the secret has not reached the Event: %s", event.Message)
	}
	l.Await(keeper.Name, "showing the secret in its status", func(pod *v1.Pod) bool { return strings.Contains(pod.Status.String(), secret) })
	l.Submit(with(lab.Pod("turned-away", "cpu=6"), plant))
	record := awaitRecord(t, l, "turned-away")

	wantClean := func(what string, saved []byte) {
		t.Helper()
		for _, pod := range []string{static, "keeper", "turned-away"} {
			if !bytes.Contains(saved, []byte(`"`+pod+`"`)) {
				t.Errorf("%s lacks pod %s", what, pod)
			}
		}
		for line := range bytes.Lines(saved) {
			if bytes.Contains(line, []byte(secret)) || bytes.Contains(line, []byte("PRIVATE KEY")) {
				t.Errorf("%s has %s", what, line)
			}
		}
	}
	wantCleanSnapshot := func(input ...string) {
		t.Helper()
		saved, _ := l.Nodefit(append([]string{"snapshot"}, input...)...)
		wantClean("the snapshot with "+strings.Join(input, " "), saved)
	}

	saved, err := os.ReadFile(record)
	if err != nil {
		t.Fatal(err)
	}
	wantClean("the flight record", saved)
	wantCleanSnapshot(asAdmin...)
	wantCleanSnapshot(onNode...)
	wantCleanSnapshot(slices.Concat(onNode, asAdmin)...)
	wantCleanSnapshot("--host-only")
	l.StopAPIServer() // the pods now come from the kubelet's socket
	wantCleanSnapshot(onNode...)
}
