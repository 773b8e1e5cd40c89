package prepare

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/managed"
)

const (
	stepStaticPod Step = "StaticPod"

	sourceAnnotation = "kubernetes.io/config.source"
	hashAnnotation   = "kubernetes.io/config.hash"
)

// Static returns the pod that the kubelet of nodeName makes of a file in its
// manifests folder, or the error for which it skips the file. pinned says that
// the node has a workload pinning file.
//
// Unless the manifest has a UID, the pod's is a stand-in that depends on its
// namespace and name alone. The kubelet's own hashes its internal types.
func Static(manifest *v1.Pod, nodeName string, profile release.Profile, pinned bool) Outcome {
	d := newDraft(manifest, profile)
	if err := d.readStatic(nodeName); err != nil {
		return Outcome{Refusal: &Refusal{Reason: metav1.StatusReasonInvalid, Message: err.Error()}, Changes: d.changes}
	}
	if pinned {
		rewritten, err := managed.RewriteStaticPod(d.pod)
		if err != nil {
			d.changed(stepWorkloadPartitioning, "the pod keeps its cpu requests: %v", err)
		}
		d.adoptRewrite(rewritten)
	}
	return d.outcome(nil)
}

func (d *draft) readStatic(nodeName string) error {
	pod := d.pod
	if pod.Name == "" {
		return errors.New("invalid pod: name is needed for the pod")
	}
	d.applyDefaults()
	pod.Name += "-" + strings.ToLower(nodeName)
	pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	pod.UID = cmp.Or(pod.UID, standInUID(pod))
	pod.Spec.NodeName = nodeName
	pod.Status.Phase = v1.PodPending
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, hashAnnotation, string(pod.UID))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, sourceAnnotation, "file")
	d.setTolerations(stepStaticPod, withToleration(pod.Spec.Tolerations, tolerate("", v1.TaintEffectNoExecute)),
		func(v1.Toleration) string { return "the kubelet, as for every static pod" })

	if errs := validatePod(pod, rules{profile: d.profile, ungated: d.profile.Does(release.ValidatesStaticPodsUngated)}); len(errs) > 0 {
		return fmt.Errorf("invalid pod: %v", errs)
	}
	if !d.profile.Enabled(release.PreventStaticPodAPIReferences) {
		return unusableReference(pod, d.profile)
	}
	if kind := apiReference(pod); kind != "" {
		return fmt.Errorf("static pods may not reference %s", kind)
	}
	return nil
}

func standInUID(pod *v1.Pod) types.UID {
	hash := fnv.New128a()
	hash.Write([]byte(pod.Namespace + "/" + pod.Name))
	return types.UID(hex.EncodeToString(hash.Sum(nil)))
}
