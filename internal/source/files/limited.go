package files

import (
	"errors"
	"fmt"
	"io"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// limited enforces the limit on decompression.
func (w *walker) limited(inflated io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if w.expanded > limit.ObjectBytes+limit.Expansion*w.stored {
			return 0, fmt.Errorf("expands to more than the limit of %d times its size", limit.Expansion)
		}
		if err := w.ctx.Err(); err != nil {
			return 0, err
		}
		n, err := inflated.Read(p)
		w.expanded += int64(n)
		return n, explainEOF(err)
	})
}

// counted enforces the limit on the size of a read, and its cancellation.
func (w *walker) counted(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if w.total > limit.TotalBytes {
			return 0, fmt.Errorf("the input is larger than the limit of %d GiB", limit.TotalBytes>>30)
		}
		if err := w.ctx.Err(); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		w.total += int64(n)
		return n, explainEOF(err)
	})
}

func explainEOF(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed file or archive ends early: was it cut short?")
	}
	return err
}
