package recorder

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
)

const (
	extension = ".json"
	// partialName is the file being written. Readers pass over it, and the next
	// record replaces one that a crash left.
	partialName = ".partial"
	// maxLabel keeps a file's name within the 255 bytes that file systems allow.
	maxLabel = 200
)

// store is a bounded folder of records. It keeps no state, so that anyone may
// delete records, or the folder, at any time.
type store struct {
	dir      string
	maxFiles int
	maxBytes int64
	write    func(path string, data []byte) error
}

func newStore(options Options) store {
	return store{dir: options.Dir, maxFiles: options.MaxFiles, maxBytes: options.MaxBytes, write: writeDurably}
}

// fileName sorts by time.
func fileName(at time.Time, pod *v1.Pod) string {
	label := url.PathEscape(pod.Namespace + "_" + pod.Name)
	return at.UTC().Format("20060102T150405.000000000Z") + "_" + label[:min(len(label), maxLabel)] + extension
}

// add saves a record whole or not at all. Older records go only once the new
// one is on disk, so that a full disk does not cost the earlier ones.
func (s store) add(name string, record []byte) error {
	if size := int64(len(record)); size > s.maxBytes {
		return fmt.Errorf("the record has %d bytes, and the limit for all records is %d", size, s.maxBytes)
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	partial := filepath.Join(s.dir, partialName)
	defer os.Remove(partial)
	if err := s.write(partial, record); err != nil {
		return err
	}
	if err := s.prune(s.maxFiles-1, s.maxBytes-int64(len(record))); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(s.dir, name))
}

// prune keeps the newest records that fit the limits.
func (s store) prune(files int, bytes int64) error {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(entries) {
		if !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), extension) {
			continue
		}
		info, err := entry.Info()
		if err == nil {
			if files, bytes = files-1, bytes-info.Size(); files < 0 || bytes < 0 {
				err = os.Remove(filepath.Join(s.dir, entry.Name()))
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func writeDurably(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
