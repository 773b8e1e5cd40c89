// Package hooks links nodefit into a kubelet that carries the patch in
// kubelet/patches. docs/kubelet.md describes the flags and the roll-out.
package hooks

import (
	"context"
	"path/filepath"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/kubelet"
	"k8s.io/kubernetes/pkg/kubelet/apis/config"
	admission "k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/nodefit/nodefit/kubelet/internal/adapter"
	"github.com/nodefit/nodefit/kubelet/internal/recorder"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
	"github.com/nodefit/nodefit/lifecycle"
)

// Hooks holds the values for the two variables that the patch adds. Set both: without
// Chain, every pod counts as admitted before, and only stock checks refuse any.
type Hooks struct {
	options        adapter.Options
	records, mebis uint16
	nodes          recorder.NodeWitness
	inherited      inheritedPods
}

// New adds nodefit's flags to flags. The options add checks to the predicate,
// or replace some. They cannot refuse a pod that the node has admitted before.
func New(flags *pflag.FlagSet, options ...lifecycle.Option) *Hooks {
	h := &Hooks{options: adapter.Options{Mode: adapter.Enforce, Pipeline: options}}
	flags.Var(&h.options.Mode, "nodefit-mode",
		"Who decides whether a pod fits: enforce (nodefit), shadow (the stock handler, and nodefit is compared with it) or off (the stock handler alone).")
	flags.BoolVar(&h.options.EnforceWorkloadCapacity, "enforce-workload-capacity", false,
		"Reject a new pod that requests workload cores which the Node does not advertise. It takes effect only with --nodefit-mode=enforce.")
	flags.Uint16Var(&h.records, "nodefit-max-records", 128,
		"How many records of rejections to keep in <root-dir>/nodefit/rejections. 0 turns recording off.")
	flags.Uint16Var(&h.mebis, "nodefit-max-records-mib", 32,
		"How many MiB the records of rejections may take together. 0 turns recording off.")
	return h
}

// Predicate is the value for kubelet.NewPredicateAdmitHandler.
func (h *Hooks) Predicate(
	getNode func(context.Context, bool) (*v1.Node, error),
	preemption admission.AdmissionFailureHandler,
	adjustAllocatable func(*framework.NodeInfo, *admission.PodAdmitAttributes) error,
) admission.PodAdmitHandler {
	klog.Background().Info("Starting nodefit", "mode", h.options.Mode, "enforceWorkloadCapacity", h.options.EnforceWorkloadCapacity, "recording", h.recording())
	if h.recording() {
		getNode = h.nodes.Watch(getNode)
	}
	return adapter.New(adapter.Collaborators{
		GetNode: getNode, Preemption: preemption, AdjustAllocatable: adjustAllocatable,
		WasAdmitted: func(pod *v1.Pod) bool { return h.inherited.has(pod) },
	}, h.options)
}

// Chain is the value for kubelet.WrapAdmitHandlers.
func (h *Hooks) Chain(kl *kubelet.Kubelet, cfg *config.KubeletConfiguration, deps *kubelet.Dependencies, chain []admission.PodAdmitHandler) []admission.PodAdmitHandler {
	if h.options.Mode == adapter.Off {
		return chain
	}
	nodeConfig := deps.ContainerManager.GetNodeConfig()
	var err error
	if h.inherited, err = readInheritedPods(nodeConfig.KubeletRootDir); err != nil {
		klog.Background().Error(err, "nodefit cannot tell new pods from those admitted before, so its own checks refuse none")
	}
	if !h.recording() {
		return chain
	}
	options := recorder.Options{
		Dir:      filepath.Join(nodeConfig.KubeletRootDir, "nodefit", "rejections"),
		MaxFiles: int(h.records), MaxBytes: int64(h.mebis) << 20,
		Facts: hostFacts(kl, cfg, nodeConfig), Nodes: &h.nodes, Managers: managers{deps.ContainerManager}, DeviceCheckpoint: deviceCheckpoint,
	}
	own := h.options.OwnChecks()
	options.Facts.EnforcesWorkloadCapacity, options.Facts.AddedChecks = own.WorkloadCapacity, own.Changed
	if deps.KubeClient != nil {
		options.ListedNode = func(ctx context.Context) (*v1.Node, error) { return upstream.ListedNode(ctx, kl) }
	}
	r := recorder.New(options)
	go r.Run(context.Background())
	return r.Watch(chain)
}

func (h *Hooks) recording() bool {
	return h.options.Mode != adapter.Off && h.records > 0 && h.mebis > 0
}
