package cluster

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"sync/atomic"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

// limits bound all the requests of one Read together.
type limits struct{ received, held int64 }

// A cluster of 5,000 nodes and 150,000 pods stays below half of each.
var defaultLimits = limits{received: 8 << 30, held: 1 << 30}

// budget ends a Read that goes past its limits.
type budget struct {
	limits
	abort    context.CancelCauseFunc
	consumed atomic.Int64
}

// spend accounts for bytes that have arrived. It measures the heap, since no count
// of bytes or objects says how much of them is kept: "{}" makes a whole container.
func (b *budget) spend(n int) (err error) {
	switch {
	case b.consumed.Add(int64(n)) > b.received:
		err = fmt.Errorf("its answers are longer than the limit of %d MiB; --node reads less", b.received>>20)
	case heapExceeds(b.held):
		err = fmt.Errorf("its objects take more than the limit of %d MiB of memory; --node reads less", b.held>>20)
	default:
		return nil
	}
	b.abort(err)
	return err
}

func heapExceeds(bytes int64) bool {
	inUse := func() int64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	if inUse() <= bytes {
		return false
	}
	// Garbage does not count. The margin keeps collections from following each other.
	runtime.GC()
	return inUse() > bytes-bytes/8
}

// maxRead keeps the heap from growing much between two looks at it.
const maxRead = 64 << 10

// answer is a body that counts against the budget, and ends at an oversized object.
type answer struct {
	io.ReadCloser
	budget *budget
	// objectBytes counts what was read since the last object ended.
	objectBytes int
	// failure tells a broken connection or limit from a decoder's own complaint.
	failure error
}

func (a *answer) Read(p []byte) (int, error) {
	n, err := a.ReadCloser.Read(p[:min(len(p), maxRead)])
	a.objectBytes += n
	if spent := a.budget.spend(n); spent != nil {
		a.failure = spent
	} else if a.objectBytes > limit.ObjectBytes {
		a.failure = fmt.Errorf("the answer is %w", limit.ErrObjectBytes)
	} else if err != nil && err != io.EOF {
		a.failure = withoutQuotes(context.Background(), err)
	}
	if a.failure != nil {
		return 0, a.failure
	}
	return n, err
}
