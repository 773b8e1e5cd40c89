package cluster

import (
	"context"

	"k8s.io/client-go/rest"
)

// ReadWithin is Read with smaller limits.
func ReadWithin(ctx context.Context, config *rest.Config, received, held int64) (*Result, error) {
	return readWithin(ctx, config, Query{}, limits{received, held})
}
