// Package recorder saves the moment of each rejection as a snapshot. It copies
// what it needs in memory and writes in the background, so that no state of the
// disk delays or fails admission.
package recorder

import (
	"bytes"
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/snapshot"
	"github.com/nodefit/nodefit/kubelet/internal/metrics"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
	"github.com/nodefit/nodefit/nodestate"
)

// queueLength covers a restart that rejects every pod of a large node.
const queueLength = 512

// The results that metrics.Records counts.
const (
	written = "written"
	dropped = "dropped"
	failed  = "failed"
)

// Options configure a Recorder.
type Options struct {
	// Dir holds at most MaxFiles records, of MaxBytes together.
	Dir      string
	MaxFiles int
	MaxBytes int64

	// Facts are those that do not change while the kubelet runs.
	Facts nodestate.Facts
	Nodes *NodeWitness
	// ListedNode reads the informer's cache alone. It is nil in a standalone kubelet.
	ListedNode func(context.Context) (*v1.Node, error)
	Managers   Managers
	// DeviceCheckpoint is the path of the device manager's checkpoint.
	DeviceCheckpoint string
}

// Recorder saves the rejections of a chain of admit handlers.
type Recorder struct {
	options Options
	queue   chan moment
	store   store
	loops   throttle
}

// moment shares its pods with the kubelet, which replaces pods and never changes them.
type moment struct {
	time     time.Time
	pod      *v1.Pod
	result   lifecycle.PodAdmitResult
	node     *v1.Node
	others   []*v1.Pod
	holdings *nodestate.Checkpoints
}

// New returns a Recorder. It writes nothing until Run is called.
func New(options Options) *Recorder {
	metrics.Register()
	return &Recorder{
		options: options, queue: make(chan moment, queueLength),
		store: newStore(options), loops: throttle{maxBatch: options.MaxFiles / 2},
	}
}

// Watch returns a chain whose rejections are recorded. Each handler keeps its place,
// since a kubelet may go on after a rejection. It admits one pod at a time.
func (r *Recorder) Watch(chain []lifecycle.PodAdmitHandler) []lifecycle.PodAdmitHandler {
	watched := make([]lifecycle.PodAdmitHandler, len(chain))
	for i, handler := range chain {
		watched[i] = upstream.InPlaceOf(handler, func(ctx context.Context, attrs *upstream.Attributes) upstream.Result {
			if i == 0 {
				r.options.Nodes.nextPod()
			}
			result := upstream.Admit(ctx, handler, attrs)
			// A deferred resize is tried again and again, and is no rejection of a pod.
			if !result.Admit && !upstream.IsResize(attrs) {
				r.capture(ctx, attrs, result)
			}
			return result
		})
	}
	return watched
}

func (r *Recorder) capture(ctx context.Context, attrs *lifecycle.PodAdmitAttributes, result lifecycle.PodAdmitResult) {
	logger := klog.FromContext(ctx)
	defer metrics.Recover(logger, attrs.Pod)
	now := time.Now()
	if len(r.queue) == cap(r.queue) || !r.loops.allows(attrs.Pod, result.Reason, now) { // spare a flood the copying
		metrics.Records.WithLabelValues(dropped).Inc()
		return
	}
	node := r.options.Nodes.latest(ctx, r.options.ListedNode)
	m := moment{
		time: now, pod: attrs.Pod, result: result, others: slices.Clone(attrs.OtherPods),
		node:     node.DeepCopy(), // the stock handler writes to its labels
		holdings: holdingsOf(r.options.Managers, attrs.OtherPods),
	}
	select {
	case r.queue <- m:
	default:
		metrics.Records.WithLabelValues(dropped).Inc()
	}
}

// Run writes records until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-r.queue:
			r.save(klog.FromContext(ctx), m)
		}
	}
}

func (r *Recorder) save(logger klog.Logger, m moment) {
	defer metrics.Recover(logger, m.pod)
	facts := r.options.Facts
	facts.Checkpoints = m.holdings
	facts.Checkpoints.Allocations = allocationsOf(m.others)
	if err := addEmptyPools(m.holdings, r.options.DeviceCheckpoint); err != nil {
		logger.Error(err, "The record of a rejection may lack device plugins that have no healthy device", "pod", klog.KObj(m.pod))
	}

	if m.node == nil {
		m.node = &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.pod.Spec.NodeName}}
		markUnreadable(&facts, "the kubelet had no Node yet", nodestate.SourceNode)
	} else if m.result.Reason == lifecycle.InvalidNodeInfo {
		markUnreadable(&facts, "the kubelet could not get its Node", nodestate.SourceNode)
	}
	correctNode(m, facts)
	doubtHoldings(m, &facts)

	var record bytes.Buffer
	err := snapshot.WriteRejection(&record, inventory.Rejection{
		Time: m.time, Pod: m.pod, Reason: m.result.Reason, Message: m.result.Message, State: nodestate.Verbatim(m.node, m.others, facts),
	})
	if err == nil {
		err = r.store.add(labelOf(m.time, m.pod), record.Bytes())
	}
	if err != nil {
		logger.Error(err, "Failed to record a rejection", "pod", klog.KObj(m.pod))
		metrics.Records.WithLabelValues(failed).Inc()
		return
	}
	if err := r.store.prune(); err != nil {
		logger.Error(err, "Failed to delete old records of rejections")
	}
	metrics.Records.WithLabelValues(written).Inc()
}
