package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// partialPattern names a file that is being written. Readers pass over it.
const partialPattern = ".nodefit-*.partial"

var isPartial = regexp.MustCompile(`^\.nodefit-\d+\.partial$`).MatchString

// store is a bounded set of records in a folder, whose other files it neither
// counts nor touches. It keeps no state, so that anyone may delete records, or
// the folder, at any time.
type store struct {
	dir      string
	maxFiles int
	maxBytes int64
	write    func(file *os.File, data []byte) error
	remove   func(path string) error
}

func newStore(options Options) store {
	return store{dir: options.Dir, maxFiles: options.MaxFiles, maxBytes: options.MaxBytes, write: writeDurably, remove: os.Remove}
}

type storedRecord struct {
	name   string
	serial uint64
	size   int64
}

// add saves a record whole or not at all. It deletes no other, so that a full
// disk does not cost the earlier ones.
func (s store) add(label string, record []byte) error {
	size := int64(len(record))
	if size > s.maxBytes {
		return fmt.Errorf("the record has %d bytes, and the limit for all records is %d", size, s.maxBytes)
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	earlier, _, err := s.list()
	if err != nil {
		return err
	}
	serial := uint64(1)
	if len(earlier) > 0 {
		serial += earlier[0].serial
	}
	partial, err := os.CreateTemp(s.dir, partialPattern)
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(s.write(partial, record), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), filepath.Join(s.dir, fileName(serial, label, size)))
}

// prune deletes what a crash left, and all but the newest records that fit the
// limits. It goes on past a file that it cannot delete.
func (s store) prune() error {
	records, surplus, err := s.list()
	var bytes int64
	for i, record := range records {
		if bytes += record.size; i >= s.maxFiles || bytes > s.maxBytes {
			surplus = append(surplus, record.name)
		}
	}
	for _, name := range surplus {
		if cause := s.remove(filepath.Join(s.dir, name)); !errors.Is(cause, fs.ErrNotExist) {
			err = errors.Join(err, cause)
		}
	}
	return err
}

// list returns the store's own files, with the newest record first.
func (s store) list() (records []storedRecord, partials []string, err error) {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if serial, ok := serialOf(entry.Name(), info.Size()); ok {
			records = append(records, storedRecord{entry.Name(), serial, info.Size()})
		} else if isPartial(entry.Name()) {
			partials = append(partials, entry.Name())
		}
	}
	slices.SortFunc(records, func(a, b storedRecord) int { return cmp.Compare(b.serial, a.serial) })
	return records, partials, err
}

func writeDurably(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}
