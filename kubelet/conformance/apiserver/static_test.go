package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubernetes/pkg/kubelet/config"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
	kubeletutil "k8s.io/kubernetes/pkg/kubelet/util"

	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

func (g generator) staticPod(index int) *v1.Pod {
	pod := g.pod()
	g.addClasses(pod)
	pod.Name, pod.Namespace = usually(g, fmt.Sprint("pod", index), "", fmt.Sprint("Pod", index)), draw.Sometimes(g, 50, namespace)
	pod.Labels = map[string]string{"case": fmt.Sprint(index)}
	if len(pod.Spec.Containers) > 0 && draw.Chance(g, 20) {
		g.addReference(&pod.Spec)
	}
	return pod
}

func (g generator) addReference(spec *v1.PodSpec) {
	object := v1.LocalObjectReference{Name: "object"}
	project := func(source v1.VolumeProjection) v1.VolumeSource {
		return v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{Sources: []v1.VolumeProjection{source}}}
	}
	switch c := &spec.Containers[0]; g.IntN(8) {
	case 0:
		spec.ServiceAccountName = object.Name
	case 1:
		spec.ImagePullSecrets = []v1.LocalObjectReference{object}
	case 2:
		c.EnvFrom = []v1.EnvFromSource{draw.One(g,
			v1.EnvFromSource{SecretRef: &v1.SecretEnvSource{LocalObjectReference: object}},
			v1.EnvFromSource{ConfigMapRef: &v1.ConfigMapEnvSource{LocalObjectReference: object}})}
	case 3:
		c.Env = []v1.EnvVar{{Name: "A", ValueFrom: draw.One(g,
			&v1.EnvVarSource{SecretKeyRef: &v1.SecretKeySelector{LocalObjectReference: object, Key: "a"}},
			&v1.EnvVarSource{ConfigMapKeyRef: &v1.ConfigMapKeySelector{LocalObjectReference: object, Key: "a"}})}}
	case 4:
		spec.ResourceClaims = []v1.PodResourceClaim{{Name: "claim", ResourceClaimName: &object.Name}}
	default:
		spec.Volumes = append(spec.Volumes, v1.Volume{Name: "reference", VolumeSource: draw.One(g,
			v1.VolumeSource{Secret: &v1.SecretVolumeSource{SecretName: object.Name}},
			v1.VolumeSource{ConfigMap: &v1.ConfigMapVolumeSource{LocalObjectReference: object}},
			v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: object.Name}},
			v1.VolumeSource{CSI: &v1.CSIVolumeSource{Driver: "example.com", NodePublishSecretRef: draw.Sometimes(g, 50, &object)}},
			project(v1.VolumeProjection{Secret: &v1.SecretProjection{LocalObjectReference: object}}),
			project(v1.VolumeProjection{ConfigMap: &v1.ConfigMapProjection{LocalObjectReference: object}}),
			project(v1.VolumeProjection{ClusterTrustBundle: &v1.ClusterTrustBundleProjection{Name: &object.Name, Path: "a"}}),
		)})
	}
}

// readByKubelet has the kubelet's file source read a folder of manifests, each
// named after its case label. Why it skips a file shows only in its log.
func readByKubelet(t *testing.T, manifests map[int]*v1.Pod) map[string]answer {
	dir := t.TempDir()
	for index, manifest := range manifests {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(index)), toJSON(manifest), 0o600))
	}
	var lock sync.Mutex
	answers := map[string]answer{}
	logger := funcr.NewJSON(func(line string) {
		var entry struct{ Error, Path string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Error != "" {
			lock.Lock()
			defer lock.Unlock()
			answers[filepath.Base(entry.Path)] = answer{Reason: metav1.StatusReasonInvalid, Message: entry.Error}
		}
	}, funcr.Options{})

	sources := config.NewPodConfig(&record.FakeRecorder{}, kubeletutil.NewPodStartupLatencyTracker())
	config.NewSourceFile(logger, dir, nodeName, time.Hour, sources.Channel(t.Context(), kubetypes.FileSource))
	update := <-sources.Updates()

	lock.Lock()
	defer lock.Unlock()
	for _, pod := range update.Pods {
		answers[pod.Labels["case"]] = answer{Pod: pod.DeepCopy()}
	}
	return maps.Clone(answers)
}

// withoutHash drops the annotations that hold the kubelet's own hash and clock.
func withoutHash(a answer) answer {
	if a.Pod != nil {
		delete(a.Pod.Annotations, kubetypes.ConfigHashAnnotationKey)
		delete(a.Pod.Annotations, kubetypes.ConfigFirstSeenAnnotationKey)
	}
	return a
}

func TestStatic(t *testing.T) {
	var reached tally
	underEachGateSet(t, *cases/2, func(t *testing.T, profile release.Profile, indexes []int) {
		manifests := map[int]*v1.Pod{}
		for _, i := range indexes {
			manifests[i] = asRead(t, newGenerator(i).staticPod(i))
		}
		theirs := readByKubelet(t, manifests)
		for _, i := range indexes {
			outcome := prepare.Static(manifests[i], nodeName, profile, false)
			agree(t, i, manifests[i], withoutHash(answerOf(outcome)), func() answer { return withoutHash(theirs[fmt.Sprint(i)]) })
			reached.add(outcome)
		}
	})
	reached.require(t, `StaticPod: toleration`, `Defaulting: pod-level`, `name is needed`, `invalid pod: \[spec`, `spec.nodeSelector`,
		`reference serviceaccounts`, `reference secrets`, `reference configmaps`, `reference resourceclaims`,
		`reference persistentvolumeclaims`, `reference csidrivers`, `reference clustertrustbundles`)
}
