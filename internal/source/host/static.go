package host

import (
	"errors"
	"fmt"
	"path"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/kubeletconfig"
	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/source/files"
	"github.com/nodefit/nodefit/nodestate"
)

const hashAnnotation = "kubernetes.io/config.hash"

type manifestFile struct {
	name string
	data []byte
}

func (h *Host) readManifests(settings kubeletconfig.Settings) {
	if settings.StaticPodURL != "" {
		h.Warnings = append(h.Warnings, "the static pods from staticPodURL are known only by their mirror pods")
	}
	if settings.StaticPodPath == "" {
		return
	}
	names, err := h.manifestNames(settings.StaticPodPath)
	if err != nil && !absent(err) {
		h.unreadable(nodestate.SourceStaticPods, err)
	}
	for _, name := range names {
		if info, err := h.root.stat(name); absent(err) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		data, err := h.root.read(name)
		if err != nil {
			h.unreadable(nodestate.SourceStaticPods, err)
			continue
		}
		h.manifests = append(h.manifests, manifestFile{h.root.show(name), data})
	}
	if len(h.manifests) > 0 {
		h.Used = append(h.Used, "the static pods in "+h.root.show(settings.StaticPodPath))
	}
}

// manifestNames takes a folder or a single file. Every name that does not start
// with a dot counts, even that of a backup.
func (h *Host) manifestNames(where string) (names []string, err error) {
	if info, err := h.root.stat(where); err != nil || !info.IsDir() {
		return []string{where}, err
	}
	entries, err := h.root.list(where)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, path.Join(where, entry.Name()))
		}
	}
	return names, err
}

// StaticPods returns the pods that the kubelet makes of its manifests, and a
// warning for each file that it skips.
func (h *Host) StaticPods(nodeName string, profile release.Profile) (pods []*v1.Pod, warnings []string) {
	if len(h.manifests) == 0 {
		return nil, nil
	}
	var hashed []*v1.Pod
	origins := map[types.NamespacedName]string{}
	for _, file := range h.manifests {
		manifest, err := file.pod()
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("skipped a static pod: %v", err))
			continue
		}
		outcome := prepare.Static(manifest, nodeName, profile, h.Facts.Partitioned)
		if outcome.Refusal != nil {
			warnings = append(warnings, fmt.Sprintf("skipped a static pod: %s: %s", file.name, outcome.Refusal.Message))
			continue
		}
		pod := outcome.Pod
		name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
		if first, taken := origins[name]; taken {
			warnings = append(warnings, fmt.Sprintf("skipped a static pod: %s: %s defines %s already", file.name, first, name))
			continue
		}
		origins[name] = file.name
		if pods = append(pods, pod); manifest.UID == "" {
			hashed = append(hashed, pod)
		}
	}
	h.identify(hashed)
	return pods, warnings
}

// pod returns the first document, which is all that the kubelet reads.
func (f manifestFile) pod() (*v1.Pod, error) {
	manifests, _, err := files.ManifestsFrom(f.name, f.data)
	if err != nil {
		return nil, err
	}
	if len(manifests) > 0 && manifests[0].Origin.Document <= 1 && manifests[0].Origin.Item == 0 {
		if pod, ok := manifests[0].Object.(*v1.Pod); ok {
			return pod, nil
		}
	}
	return nil, errors.New(f.name + ": the first document is not a Pod")
}
