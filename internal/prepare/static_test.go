package prepare

import (
	"testing"

	"github.com/nodefit/nodefit/internal/release"
)

func TestStaticIdentity(t *testing.T) {
	a := Static(podWith(bare), "node-a", newest, false).Pod
	again := Static(podWith(bare), "node-a", newest, false).Pod
	b := Static(podWith(bare), "node-b", newest, false).Pod
	if a.Name != "web-node-a" || a.Annotations[sourceAnnotation] != "file" || a.Annotations[hashAnnotation] != string(a.UID) {
		t.Errorf("got metadata %+v", a.ObjectMeta)
	}
	if a.UID != again.UID || a.UID == b.UID {
		t.Errorf("got UIDs %s and %s on one node and %s on another", a.UID, again.UID, b.UID)
	}

	manifest := podWith(bare)
	manifest.UID = "mine"
	if uid := Static(manifest, "node-a", newest, false).Pod.UID; uid != "mine" {
		t.Errorf("got UID %s, want the manifest's", uid)
	}
}

func TestStaticIsRewrittenOnlyOnAPinnedNode(t *testing.T) {
	const tolerates = "StaticPod: toleration of *:NoExecute came from the kubelet, as for every static pod"
	checkTold(t, Static(optedIn(burstable), "node-a", newest, false), tolerates)
	checkTold(t, Static(optedIn(burstable), "node-a", newest, true), tolerates, cpuExchanged)
	checkTold(t, Static(optedIn("containers: [{name: app, resources: {requests: {cpu: 1}}}]"), "node-a", newest, true), tolerates,
		"WorkloadPartitioning: the pod keeps its cpu requests: managed container app does not have memory requests")
}

func TestStaticByRelease(t *testing.T) {
	const (
		smallPod      = "resources: {requests: {cpu: 100m}}, " + burstable
		sidecarPolicy = "initContainers: [{name: log, restartPolicy: Always, resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]}], " + bare
		secret        = "imagePullSecrets: [{name: registry}], " + bare
		claim         = "resourceClaims: [{name: gpu, resourceClaimName: gpu}], " + bare
		bundle        = "volumes: [{name: ca, projected: {sources: [{clusterTrustBundle: {name: ca, path: ca}}]}}], " + bare
	)
	lenient := map[string]bool{"PreventStaticPodAPIReferences": false}
	for _, tc := range []struct {
		version    string
		gates      map[string]bool
		spec, want string
	}{
		{"1.34", nil, smallPod, ""},
		{"1.35", nil, smallPod, "aggregate container requests of 400m]"},
		{"1.34", nil, sidecarPolicy, "must not be set for init containers]"},
		{"1.35", nil, sidecarPolicy, ""},
		{"1.36", nil, secret, "static pods may not reference secrets"},
		{"1.36", lenient, secret, ""},
		{"1.37", lenient, secret, "static pods may not reference secrets"},
		{"1.36", lenient, claim, "static pods may not use ResourceClaims"},
		{"1.36", lenient, bundle, "static pods may not use ClusterTrustBundle projected volume sources"},
	} {
		checkRefusal(t, Static(podWith(tc.spec), "node-a", release.For(tc.version, tc.gates), false), tc.want)
	}
}
