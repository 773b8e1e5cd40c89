package cluster

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodefit/nodefit/internal/words"
)

const (
	parallelKubelets = 16
	// A kubelet that is down leaves the proxy waiting.
	kubeletTimeout     = 5 * time.Second
	allKubeletsTimeout = time.Minute
)

// configs asks each kubelet for its configuration, until one request is
// refused. The note is the assumption for those that gave none.
func (r *reader) configs(ctx context.Context) (configs map[string][]byte, note string) {
	ctx, stop := context.WithTimeout(ctx, allKubeletsTimeout)
	defer stop()
	nodes := r.set.Nodes
	bodies, failures := make([][]byte, len(nodes)), make([]error, len(nodes))

	var group errgroup.Group
	group.SetLimit(parallelKubelets)
	for i, node := range nodes {
		group.Go(func() error {
			if bodies[i], failures[i] = r.config(ctx, node.Name); isRefusal(failures[i]) {
				stop()
			}
			return nil
		})
		// The first goes alone, so that a user without the right is refused once.
		if i == 0 {
			_ = group.Wait()
		}
	}
	_ = group.Wait() // each read keeps its own error

	configs = map[string][]byte{}
	var unread []string
	var cause error
	for i, node := range nodes {
		if failures[i] == nil {
			configs[node.Name] = bodies[i]
			continue
		}
		unread = append(unread, node.Name)
		if cause == nil || isRefusal(failures[i]) {
			cause = failures[i]
		}
	}
	if cause != nil {
		note = fmt.Sprintf("the kubelet's configuration is the default on %s: nodes/proxy could not be read (%s)", words.Some(unread, 3), causeOf(cause))
	}
	return configs, note
}

func (r *reader) config(ctx context.Context, node string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, kubeletTimeout)
	defer cancel()
	return r.client.get(ctx, "/api/v1/nodes/"+node+"/proxy/configz", nil)
}
