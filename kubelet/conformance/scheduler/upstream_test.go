package scheduler

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodedeclaredfeatures"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodename"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"
)

// noDeviceClasses is all of the scheduler that the plugins ask for: a cluster in
// which no DeviceClass serves an extended resource.
type noDeviceClasses struct {
	fwk.Handle
	dra draManager
}

type draManager struct{ fwk.SharedDRAManager }

func (h noDeviceClasses) SharedDRAManager() fwk.SharedDRAManager           { return h.dra }
func (m draManager) DeviceClassResolver() fwk.DeviceClassResolver          { return m }
func (draManager) GetDeviceClass(v1.ResourceName) *resourceapi.DeviceClass { return nil }

// upstream is the node-local filters, in the order of the default profile.
type upstream []fwk.FilterPlugin

func newUpstream(t *testing.T) (plugins upstream) {
	gates := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	add := func(plugin fwk.Plugin, err error) {
		if err != nil {
			t.Fatal(err)
		}
		plugins = append(plugins, plugin.(fwk.FilterPlugin))
	}
	var noArgs runtime.Object
	fitArgs := &config.NodeResourcesFitArgs{ScoringStrategy: &config.ScoringStrategy{
		Type: config.LeastAllocated, Resources: []config.ResourceSpec{{Name: "cpu", Weight: 1}},
	}}
	ctx, handle := t.Context(), noDeviceClasses{}
	add(nodename.New(ctx, noArgs, handle, gates))
	add(nodeunschedulable.New(ctx, noArgs, handle, gates))
	add(tainttoleration.New(ctx, noArgs, handle, gates))
	add(nodeaffinity.New(ctx, &config.NodeAffinityArgs{}, handle, gates))
	add(nodeports.New(ctx, noArgs, handle, gates))
	add(noderesources.NewFit(ctx, fitArgs, handle, gates))
	add(nodedeclaredfeatures.New(ctx, noArgs, handle, gates))
	return plugins
}

// filter asks every plugin, where the scheduler stops at the first that objects.
func (u upstream) filter(t *testing.T, c scenario) (objections []objection) {
	info := framework.NewNodeInfo()
	info.SetNode(c.Node)
	for _, pod := range c.Bound {
		// The scheduler's informer selects by phase.
		if pod.Status.Phase != v1.PodSucceeded && pod.Status.Phase != v1.PodFailed {
			info.AddPod(pod)
		}
	}
	for _, plugin := range u {
		switch status := runPlugin(t, plugin, c.Pod, info); {
		case status.IsRejected():
			objections = append(objections, objection{plugin.Name(), status.Reasons()})
		case !status.IsSuccess() && !status.IsSkip():
			t.Fatalf("%s: %v", plugin.Name(), status)
		}
	}
	return objections
}

func runPlugin(t *testing.T, plugin fwk.FilterPlugin, pod *v1.Pod, info fwk.NodeInfo) *fwk.Status {
	ctx, cycle := klog.NewContext(t.Context(), klog.Logger{}), framework.NewCycleState()
	shortlist, status := plugin.(fwk.PreFilterPlugin).PreFilter(ctx, cycle, pod, []fwk.NodeInfo{info})
	if !status.IsSuccess() {
		return status
	}
	status = plugin.Filter(ctx, cycle, pod, info)
	// A shortlist only spares the scheduler nodes that Filter would refuse.
	if status.IsSuccess() && !shortlist.AllNodes() && !shortlist.NodeNames.Has(info.Node().Name) {
		t.Fatalf("%s accepts a node that is not on its shortlist", plugin.Name())
	}
	return status
}
