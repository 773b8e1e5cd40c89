package footprint

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/internal/release"
)

func TestQOS(t *testing.T) {
	const crossed = `spec: {containers: [{name: a, resources: {requests: {cpu: 1, memory: 1}, limits: {cpu: 2, memory: 1}}},
		{name: b, resources: {requests: {cpu: 2, memory: 1}, limits: {cpu: 1, memory: 1}}}]}`
	for patch, want := range map[string][2]v1.PodQOSClass{
		"":                              {v1.PodQOSGuaranteed, v1.PodQOSGuaranteed},
		podtest.Requests("cpu: 0"):      {v1.PodQOSBestEffort, v1.PodQOSBestEffort},
		podtest.Limits("cpu: 1"):        {v1.PodQOSBurstable, v1.PodQOSBurstable},
		"status: {qosClass: Burstable}": {v1.PodQOSBurstable, v1.PodQOSBurstable},
		"spec: {resources: {}}":         {v1.PodQOSBestEffort, v1.PodQOSGuaranteed},
		crossed:                         {v1.PodQOSGuaranteed, v1.PodQOSBurstable},
	} {
		pod := podtest.Pod("web", podtest.Limits("cpu: 1, memory: 1Gi"), patch)
		if got := [2]v1.PodQOSClass{QOS(pod, release.For("v1.36.0", nil)), QOS(pod, release.For("v1.37.0", nil))}; got != want {
			t.Errorf("%q: 1.36 and 1.37 give %v, want %v", patch, got, want)
		}
	}
}
