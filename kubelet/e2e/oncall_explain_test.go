package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

// rejectThenClear has a pod rejected, and deletes the pod in its way. Events
// outlive a test, so each brings its own names.
func rejectThenClear(t *testing.T, l *lab.Lab, victim, culprit string) {
	t.Helper()
	l.Create(lab.Pod("bystander", "cpu=1"))
	holder := run(l, lab.Pod(culprit, "cpu=12"))
	rejected := l.Submit(lab.Pod(victim, "cpu=6"))
	wantRejected(t, rejected, "OutOfcpu", "Node didn't have enough resource: cpu, requested: 6000, used: 13000, capacity: 16000")
	l.Delete(culprit)
	awaitEvent(t, l, holder, "Killing")
}

func awaitEvent(t *testing.T, l *lab.Lab, pod *v1.Pod, reason string) (event v1.Event) {
	t.Helper()
	selector := fmt.Sprintf("involvedObject.uid=%s,reason=%s", pod.UID, reason)
	l.Eventually(func() error {
		events, err := l.Client.CoreV1().Events(pod.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: selector})
		if err != nil || len(events.Items) == 0 {
			return cmp.Or(err, fmt.Errorf("pod %s has no Event %s", pod.Name, reason))
		}
		event = events.Items[0]
		return nil
	})
	return event
}

func TestExplainNamesADeletedPodFromTheRecord(t *testing.T) {
	l := lab.Begin(t, enforcing)
	rejectThenClear(t, l, "late", "culprit")
	record := awaitRecord(t, l, "late")

	blamesCulprit := func(s statement) bool {
		return s.Certainty == "proved" && s.Cause == "StillHeld" && slices.Equal(s.Shares, []share{{"default/culprit", 12000}})
	}
	saved, _ := l.Nodefit(append([]string{"snapshot"}, asAdmin...)...)
	for _, input := range [][]string{onNode, {"--state", save(t, saved), "--state", record}} {
		a := ask(t, l, input, "explain", "default/late")
		if e := a.explained(t); !e.Recorded || e.Now.Verdict != "admit" || !slices.ContainsFunc(e.Statements, blamesCulprit) || a.status != 1 {
			t.Errorf("with %q: %s", input, a)
		}
	}
}

func TestExplainNamesADeletedPodFromEvents(t *testing.T) {
	l := lab.Begin(t, stock)
	rejectThenClear(t, l, "unrecorded", "suspect")

	// Events do not say what a pod requested, so they prove nothing.
	namesSuspect := func(s statement) bool { return s.Certainty == "likely" && strings.Contains(s.Text, "default/suspect") }
	a := ask(t, l, asAdmin, "explain", "default/unrecorded")
	if e := a.explained(t); e.Recorded || e.Certainty != "likely" || e.Now.Verdict != "admit" || !slices.ContainsFunc(e.Statements, namesSuspect) {
		t.Error(a)
	}
}
