package adapter

import (
	"maps"
	"runtime"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/nodefit/nodefit/internal/footprint"
)

// The Node belongs to an informer's cache, so each change here is made to a copy.

// isMadeUp reports whether the kubelet built the Node from its own
// configuration, for want of the API server's.
func isMadeUp(node *v1.Node) bool { return node.ResourceVersion == "" }

// withOwnOS makes the Node report the kubelet's operating system.
func withOwnOS(node *v1.Node) *v1.Node {
	if node.Status.NodeInfo.OperatingSystem == runtime.GOOS {
		return node
	}
	changed := *node
	changed.Status.NodeInfo.OperatingSystem = runtime.GOOS
	return &changed
}

// deviceAdjuster asks the device manager to adjust a Node. The manager reads only
// allocatable, so its NodeInfo holds no pods: adding them is where the stock handler
// spends its time.
type deviceAdjuster struct {
	// blank is the NodeInfo of the last Node, whose resource names are slow to parse.
	blank atomic.Pointer[framework.NodeInfo]
}

func (d *deviceAdjuster) infoOf(node *v1.Node) *framework.NodeInfo {
	blank := d.blank.Load()
	if blank == nil || blank.Node() != node {
		blank = framework.NewNodeInfo()
		blank.SetNode(node)
		d.blank.Store(blank)
	}
	return blank.SnapshotConcrete()
}

// adjust returns the Node as the manager adjusts it, or unchanged with the manager's error.
func (d *deviceAdjuster) adjust(node *v1.Node, attrs *kubelet.PodAdmitAttributes, c Collaborators) (*v1.Node, error) {
	info := d.infoOf(node)
	if err := c.AdjustAllocatable(info, attrs); err != nil {
		return node, err
	}
	var raised v1.ResourceList
	for name, amount := range info.Allocatable.ScalarResources {
		if listed, ok := node.Status.Allocatable[name]; !ok || listed.Value() != amount {
			if raised == nil {
				raised = v1.ResourceList{}
				maps.Copy(raised, node.Status.Allocatable)
			}
			raised[name] = footprint.Quantity(name, amount)
		}
	}
	if raised == nil {
		return node, nil
	}
	adjusted := *node
	adjusted.Status.Allocatable = raised
	return &adjusted, nil
}
