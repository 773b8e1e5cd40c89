package recorder

import (
	"context"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
)

type getNodeFunc = func(ctx context.Context, useCache bool) (*v1.Node, error)

// NodeWitness remembers the Node that the predicate judged by. The informer may
// have a newer one by the time that the chain has ended.
type NodeWitness struct {
	last    atomic.Pointer[v1.Node]
	current atomic.Bool
}

// Watch returns a getter for the predicate to use in the place of get.
func (w *NodeWitness) Watch(get getNodeFunc) func(context.Context, bool) (*v1.Node, error) {
	return func(ctx context.Context, useCache bool) (*v1.Node, error) {
		node, err := get(ctx, useCache)
		if err == nil {
			w.last.Store(node)
			w.current.Store(true)
		}
		return node, err
	}
}

func (w *NodeWitness) nextPod() { w.current.Store(false) }

// latest turns to listed, which may be nil, if the chain ended before the
// predicate. It never calls the predicate's getter, which may build a Node by
// asking the runtime. The result is nil if no Node has been seen.
func (w *NodeWitness) latest(ctx context.Context, listed func(context.Context) (*v1.Node, error)) *v1.Node {
	if !w.current.Load() && listed != nil {
		if node, err := listed(ctx); err == nil {
			return node
		}
	}
	return w.last.Load()
}
