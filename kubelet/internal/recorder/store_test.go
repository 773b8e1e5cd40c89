package recorder

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func newTestStore(t *testing.T, files int, bytes int64) store {
	return newStore(Options{Dir: filepath.Join(t.TempDir(), "nodefit", "rejections"), MaxFiles: files, MaxBytes: bytes})
}

func (s store) mustAdd(t *testing.T, name string, size int) {
	t.Helper()
	if err := s.add(name, make([]byte, size)); err != nil {
		t.Fatal(err)
	}
}

func (s store) names(t *testing.T) []string {
	t.Helper()
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (s store) wantNames(t *testing.T, want ...string) {
	t.Helper()
	if got := s.names(t); !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

// fillsUp writes half of a record, as a disk does that fills up meanwhile.
func fillsUp(path string, data []byte) error {
	return errors.Join(writeDurably(path, data[:len(data)/2]), syscall.ENOSPC)
}

func TestNumberIsBounded(t *testing.T) {
	s := newTestStore(t, 2, 1000)
	s.mustAdd(t, "1.json", 1)
	s.mustAdd(t, "notes.txt", 1)
	s.mustAdd(t, "2.json", 1)
	s.mustAdd(t, "3.json", 1)
	s.wantNames(t, "2.json", "3.json", "notes.txt")

	s.mustAdd(t, "0.json", 1) // the clock has been set back
	s.wantNames(t, "0.json", "3.json", "notes.txt")
}

func TestBytesAreBounded(t *testing.T) {
	s := newTestStore(t, 10, 100)
	s.mustAdd(t, "1.json", 10)
	s.mustAdd(t, "2.json", 50)
	s.mustAdd(t, "3.json", 40)
	s.wantNames(t, "1.json", "2.json", "3.json")
	s.mustAdd(t, "4.json", 11)
	s.wantNames(t, "3.json", "4.json")

	if err := s.add("5.json", make([]byte, 101)); err == nil {
		t.Error("a record beyond the limit was accepted")
	}
	s.wantNames(t, "3.json", "4.json")
}

func TestFullDiskKeepsEarlierRecords(t *testing.T) {
	s := newTestStore(t, 1, 100)
	s.mustAdd(t, "1.json", 10)
	full := s
	full.write = fillsUp
	if err := full.add("2.json", make([]byte, 10)); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	s.wantNames(t, "1.json")
}

func TestRecordsArePrivate(t *testing.T) {
	s := newTestStore(t, 1, 100)
	s.mustAdd(t, "1.json", 10)
	for path, want := range map[string]os.FileMode{s.dir: 0o700, filepath.Join(s.dir, "1.json"): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestAnyPodHasAFileName(t *testing.T) {
	s := newTestStore(t, 5, 100)
	for _, name := range []string{strings.Repeat("a", 253), "../up"} {
		s.mustAdd(t, fileName(time.Unix(0, 0), pod(name)), 1)
	}
	if names := s.names(t); len(names) != 2 {
		t.Errorf("the folder holds %q", names)
	}
}
