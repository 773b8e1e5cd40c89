package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

func TestRestartLosesNoPod(t *testing.T) {
	const count = 30
	l := lab.Begin(t, enforcing)
	l.Advertise(cores, "16000")
	for i := range count {
		l.Submit(lab.Pod(fmt.Sprint("resident-", i), "cpu=500m", cores+"=100"))
	}
	var residents []*v1.Pod
	for _, pod := range l.Pods() {
		residents = append(residents, l.AwaitRunning(pod.Name))
	}

	l.StopKubelet()
	l.ChangeNode(lab.Withdraw)
	l.StartKubelet(enforcing)

	if admitted := l.Metric(decisions, `verdict="admit"`); admitted != count {
		t.Errorf("the new kubelet admitted %v pods", admitted)
	}
	if newcomer := l.Submit(lab.Pod("newcomer", cores+"=100")); newcomer.Status.Reason != "WorkloadCapacityMissing" {
		t.Errorf("a new pod is %s: %s", newcomer.Status.Phase, newcomer.Status.Reason)
	}
	for _, pod := range residents {
		wantSameContainer(t, l, pod)
	}
}

func wantSameContainer(t *testing.T, l *lab.Lab, before *v1.Pod) {
	t.Helper()
	// A refused pod may show as Running, with no containers, until they have stopped.
	now := l.AwaitRunning(before.Name).Status
	if len(now.ContainerStatuses) == 0 || now.ContainerStatuses[0].ContainerID != before.Status.ContainerStatuses[0].ContainerID {
		t.Errorf("pod %s has lost its container: %s", before.Name, now.Message)
	}
}

func TestRestartKeepsAPodWhoseStatusLags(t *testing.T) {
	l := lab.Begin(t, enforcing)
	l.Advertise(cores, "16000")
	running := run(l, lab.Pod("running", cores+"=100"))

	// The kubelet has two traces of the pod, and either is enough.
	for i, lost := range []string{"", "allocated_pods_state", "pods/" + string(running.UID)} {
		l.StopKubelet()
		l.ForgetStatus(running.Name)
		l.ChangeNode(lab.Withdraw)
		if lost != "" {
			if err := os.RemoveAll(filepath.Join(lab.KubeletRoot, lost)); err != nil {
				t.Fatal(err)
			}
		}
		waiting := l.Create(lab.Pod(fmt.Sprint("waiting-", i), cores+"=100"))
		l.StartKubelet(enforcing)

		wantSameContainer(t, l, running)
		if got := l.AwaitVerdict(waiting.Name).Status; got.Reason != "WorkloadCapacityMissing" {
			t.Errorf("a pod that came while the kubelet was down is %s: %s", got.Phase, got.Reason)
		}
	}
}

// A kubelet that has just started makes folders for the volumes of pods that it refuses.
func TestRefusedPodIsNotTakenForAdmitted(t *testing.T) {
	l := lab.Begin(t, enforcing)
	l.StopKubelet()
	refused := l.Create(lab.Pod("refused", cores+"=100"))
	if err := os.MkdirAll(filepath.Join(lab.KubeletRoot, "pods", string(refused.UID), "volumes"), 0o750); err != nil {
		t.Fatal(err)
	}
	l.StartKubelet(enforcing)
	if got := l.AwaitVerdict(refused.Name).Status; got.Reason != "WorkloadCapacityMissing" {
		t.Errorf("the pod is %s: %s", got.Phase, got.Reason)
	}
}

func TestAddedCheckRefusesOnlyNewPods(t *testing.T) {
	fork := lab.Kubelet{Program: "build/e2e/wrongkubelet"}
	licensed := func(pod *v1.Pod) { pod.Labels = map[string]string{"licensed": "yes"} }
	l := lab.Begin(t, enforcing)
	running, lagging := run(l, with(lab.Pod("running"), licensed)), run(l, with(lab.Pod("lagging"), licensed))
	static := l.AwaitRunning(l.AddStaticPod(with(with(lab.Pod("static"), licensed), func(p *v1.Pod) { p.Spec.NodeName = "" })))

	l.StopKubelet()
	l.ForgetStatus(lagging.Name)
	l.ForgetStatus(static.Name) // or the old status would pass for the new kubelet's
	l.StartKubelet(fork)

	for _, pod := range []*v1.Pod{running, lagging, static} {
		wantSameContainer(t, l, pod)
	}
	newcomer := with(lab.Pod("newcomer"), licensed)
	wantRejected(t, l.AwaitVerdict(l.Create(newcomer).Name), "Unlicensed", "The node has no licence")
	if replayed := l.Check(newcomer, "--state", awaitRecord(t, l, newcomer.Name)); replayed.Verdict == "admit" {
		t.Errorf("the record of a check that the command line lacks gives %+v", replayed)
	}
}
