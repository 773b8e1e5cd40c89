package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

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
