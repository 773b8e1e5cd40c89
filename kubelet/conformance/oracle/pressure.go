package oracle

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	statsapi "k8s.io/kubelet/pkg/apis/stats/v1alpha1"
	"k8s.io/kubernetes/pkg/kubelet/eviction"
	evictionapi "k8s.io/kubernetes/pkg/kubelet/eviction/api"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/utils/clock"
)

var signals = map[v1.NodeConditionType]evictionapi.Signal{
	v1.NodeMemoryPressure: evictionapi.SignalMemoryAvailable,
	v1.NodeDiskPressure:   evictionapi.SignalNodeFsAvailable,
	v1.NodePIDPressure:    evictionapi.SignalPIDAvailable,
}

// An eviction manager settles by chance on one order of its conditions, so
// several take turns for each set of conditions.
const managersPerSet = 16

var evictionHandlers = map[string][]lifecycle.PodAdmitHandler{}

// evictionHandler returns an eviction manager that has the Node's conditions.
func evictionHandler(node *v1.Node) lifecycle.PodAdmitHandler {
	var crossed []evictionapi.Signal
	for _, condition := range node.Status.Conditions {
		if signal, ok := signals[condition.Type]; ok && condition.Status == v1.ConditionTrue {
			crossed = append(crossed, signal)
		}
	}
	key := fmt.Sprint(crossed)
	queue := evictionHandlers[key]
	if len(queue) < managersPerSet {
		queue = append(queue, startUnderPressure(crossed))
	} else {
		queue = append(queue[1:], queue[0])
	}
	evictionHandlers[key] = queue
	return queue[len(queue)-1]
}

func startUnderPressure(crossed []evictionapi.Signal) lifecycle.PodAdmitHandler {
	const never = 1000 * time.Hour
	config := eviction.Config{PressureTransitionPeriod: never}
	for _, signal := range crossed {
		config.Thresholds = append(config.Thresholds, evictionapi.Threshold{
			Signal: signal, Operator: evictionapi.OpLessThan, GracePeriod: never,
			Value: evictionapi.ThresholdValue{Quantity: new(resource.MustParse("1"))},
		})
	}
	manager, handler := eviction.NewManager(exhaustedHost{}, config, nil, exhaustedHost{}, exhaustedHost{}, recorder, nil, clock.RealClock{}, false)
	call(manager.Start, exhaustedHost{}, func() []*v1.Pod { return nil }, nil, never)
	for len(crossed) > 0 && !manager.IsUnderMemoryPressure() && !manager.IsUnderDiskPressure() && !manager.IsUnderPIDPressure() {
		time.Sleep(time.Millisecond)
	}
	return handler
}

// exhaustedHost has no memory, disk or process IDs left.
type exhaustedHost struct{}

func (exhaustedHost) HasDedicatedImageFs(context.Context) (bool, error)     { return false, nil }
func (exhaustedHost) HasDedicatedContainerFs(context.Context) (bool, error) { return false, nil }
func (exhaustedHost) DeleteUnusedImages(context.Context) error              { return nil }
func (exhaustedHost) DeleteAllUnusedContainers(context.Context) error       { return nil }

// Only 1.31 asks this.
func (exhaustedHost) IsContainerFsSeparateFromImageFs(context.Context) bool { return false }

func (h exhaustedHost) Get(ctx context.Context, _ bool) (*statsapi.Summary, error) {
	return h.GetCPUAndMemoryStats(ctx)
}

func (exhaustedHost) GetCPUAndMemoryStats(context.Context) (*statsapi.Summary, error) {
	none, all, pids := new(uint64(0)), new(uint64(1<<30)), new(int64(1000))
	return &statsapi.Summary{Node: statsapi.NodeStats{
		Memory: &statsapi.MemoryStats{AvailableBytes: none, WorkingSetBytes: all},
		Fs:     &statsapi.FsStats{AvailableBytes: none, CapacityBytes: all},
		Rlimit: &statsapi.RlimitStats{MaxPID: pids, NumOfRunningProcesses: pids},
	}}, nil
}
