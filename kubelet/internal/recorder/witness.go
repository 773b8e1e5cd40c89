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
	get  getNodeFunc
	seen atomic.Pointer[v1.Node]
}

// Watch returns a getter for the predicate to use in the place of get.
func (w *NodeWitness) Watch(get getNodeFunc) func(context.Context, bool) (*v1.Node, error) {
	w.get = get
	return func(ctx context.Context, useCache bool) (*v1.Node, error) {
		node, err := get(ctx, useCache)
		if err == nil {
			w.seen.Store(node)
		}
		return node, err
	}
}

func (w *NodeWitness) forget() { w.seen.Store(nil) }

// latest falls back on the cache if the chain ended before the predicate.
func (w *NodeWitness) latest(ctx context.Context) (*v1.Node, error) {
	if node := w.seen.Load(); node != nil {
		return node, nil
	}
	return w.get(ctx, true)
}
