package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

func recordsOf(t *testing.T, pod string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(lab.RecordDir, "*_default_"+pod+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func awaitRecord(t *testing.T, l *lab.Lab, pod string) string {
	t.Helper()
	l.Eventually(func() error {
		if records := recordsOf(t, pod); len(records) != 1 {
			return fmt.Errorf("pod %s has the records %q", pod, records)
		}
		return nil
	})
	return recordsOf(t, pod)[0]
}

func TestRecordReproducesTheRejection(t *testing.T) {
	l := lab.Begin(t, lab.Kubelet{Config: `cpuManagerPolicy: static
reservedSystemCPUs: "0,8"
topologyManagerPolicy: single-numa-node`})
	// These leave 2 and 3 CPUs free on the two NUMA nodes.
	l.Submit(with(lab.Pod("first", "cpu=4", "memory=64Mi"), guaranteed))
	l.Submit(with(with(lab.Pod("second", "cpu=5", "memory=64Mi"), guaranteed), hostPort(8080)))

	pods := map[string]*v1.Pod{
		"OutOfcpu":              lab.Pod("shared", "cpu=6"),
		"TopologyAffinityError": with(lab.Pod("misaligned", "cpu=4", "memory=64Mi"), guaranteed),
		// This one is given the last 3 CPUs of a NUMA node before it is refused.
		"NodePorts": with(with(lab.Pod("allocated", "cpu=3", "memory=64Mi"), guaranteed), hostPort(8080)),
		"SysctlForbidden": with(lab.Pod("sysctl"), func(p *v1.Pod) {
			p.Spec.SecurityContext = &v1.PodSecurityContext{Sysctls: []v1.Sysctl{{Name: "kernel.msgmax", Value: "1"}}}
		}),
	}
	rejected := map[string]*v1.Pod{}
	for reason, pod := range pods {
		if rejected[reason] = l.Submit(pod); rejected[reason].Status.Reason != reason {
			t.Errorf("pod %s has the reason %q, want %s", pod.Name, rejected[reason].Status.Reason, reason)
		}
	}

	l.DeleteAll() // the causes have passed
	for reason, pod := range pods {
		record := awaitRecord(t, l, pod.Name)
		if err := l.Check(pod, "--state", record).Verify(rejected[reason]); err != nil {
			t.Error(err)
		}
		if info, err := os.Stat(record); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", record, info, err)
		}
	}
}

func TestRecordKeepsTheKubeletsSettings(t *testing.T) {
	l := lab.Begin(t, enforcing)
	wantReplay := func(pod *v1.Pod, reason string) {
		t.Helper()
		rejected := l.AwaitVerdict(l.Create(pod).Name)
		if err := l.Check(pod, "--state", awaitRecord(t, l, pod.Name)).Verify(rejected); err != nil || rejected.Status.Reason != reason {
			t.Errorf("pod %s has the reason %q, want %s: %v", pod.Name, rejected.Status.Reason, reason, err)
		}
	}
	wantReplay(lab.Pod("enforced", cores+"=100", "cpu=17"), "WorkloadCapacityMissing")
	// The flag has no effect in shadow mode, so it must have none on the record.
	l.StartKubelet(lab.Kubelet{Flags: append([]string{"--nodefit-mode=shadow"}, enforcing.Flags...)})
	wantReplay(lab.Pod("shadowed", cores+"=100", "cpu=17"), "OutOfcpu")
}

func TestPruningTouchesOnlyRecords(t *testing.T) {
	l := lab.Begin(t, enforcing)
	refuse := func(name string) string { return awaitRecord(t, l, l.Create(lab.Pod(name, "cpu=17")).Name) }
	first := refuse("first")
	// This is more than all records together may take.
	const size = 33 << 20
	dump := filepath.Join(lab.RecordDir, "pods.json")
	if err := os.WriteFile(dump, make([]byte, size), 0o600); err != nil {
		t.Fatal(err)
	}
	second := refuse("second")
	refuse("third") // by now the pruning for the second is over
	for _, path := range []string{dump, first, second} {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}

func TestPodsLostAtOnceAreAllRecorded(t *testing.T) {
	const count = 14
	l := lab.Begin(t, enforcing)
	l.StopKubelet()
	for i := range count {
		l.Create(with(lab.Pod(fmt.Sprint("replica-", i), "cpu=17"), func(p *v1.Pod) {
			p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "replica", UID: "replica", Controller: new(true)}}
		}))
	}
	l.StartKubelet(enforcing)
	awaitRecord(t, l, l.Create(lab.Pod("last", "cpu=17")).Name) // records are written in order
	if records := recordsOf(t, "replica-*"); len(records) != count {
		t.Errorf("%d pods left the records %q", count, records)
	}
}

func TestRecordWithoutAPIServer(t *testing.T) {
	l := lab.Begin(t, enforcing)
	l.StopAPIServer()
	l.StartKubelet(enforcing)

	static := with(lab.Pod("static", "cpu=17"), func(p *v1.Pod) { p.Spec.NodeName = "" })
	record := awaitRecord(t, l, l.AddStaticPod(static))
	replayed := l.Check(static, "--static", "--state", record)
	if !strings.Contains(replayed.Message, "(res: cpu, q: 1000)") || len(l.KubeletLog("Pod admission denied", replayed.Message)) != 1 {
		t.Errorf("the record gives %+v, and the kubelet logged %q", replayed, l.KubeletLog("Pod admission denied"))
	}
}
