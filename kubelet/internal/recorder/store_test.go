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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s store) mustSave(t *testing.T, label string, size int) {
	t.Helper()
	must(t, s.add(label, make([]byte, size)))
	must(t, s.prune())
}

func (s store) names(t *testing.T) []string {
	t.Helper()
	entries, err := os.ReadDir(s.dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// wantOnly checks all of the folder's files, by the end of their names.
func (s store) wantOnly(t *testing.T, labels ...string) {
	t.Helper()
	if got := s.names(t); !slices.EqualFunc(got, labels, strings.HasSuffix) {
		t.Errorf("the folder holds %q, want %q", got, labels)
	}
}

// fillsUp writes half of a record, as a disk does that fills up meanwhile.
func fillsUp(file *os.File, data []byte) error {
	return errors.Join(writeDurably(file, data[:len(data)/2]), syscall.ENOSPC)
}

func TestNewestAreKeptWhateverTheClockSaid(t *testing.T) {
	s := newTestStore(t, 2, 1000)
	var labels []string
	for i, year := range []int{2099, 2098, 2026, 1970, 2027, 2027, 2027} {
		labels = append(labels, labelOf(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), pod("web")))
		s.mustSave(t, labels[i], 1)
		s.wantOnly(t, labels[max(i-1, 0):]...)
	}
}

func TestSerialsOutgrowTheirPadding(t *testing.T) {
	s := newTestStore(t, 1, 1000)
	must(t, os.MkdirAll(s.dir, 0o700))
	must(t, os.WriteFile(filepath.Join(s.dir, fileName(999_999, "old.json", 0)), nil, 0o600))
	s.mustSave(t, "new.json", 1)
	s.wantOnly(t, "new.json")
}

func TestBytesAreBounded(t *testing.T) {
	s := newTestStore(t, 10, 100)
	s.mustSave(t, "a.json", 10)
	s.mustSave(t, "b.json", 50)
	s.mustSave(t, "c.json", 40)
	s.wantOnly(t, "a.json", "b.json", "c.json")
	s.mustSave(t, "d.json", 11)
	s.wantOnly(t, "c.json", "d.json")

	if err := s.add("e.json", make([]byte, 101)); err == nil {
		t.Error("a record beyond the limit was accepted")
	}
	s.wantOnly(t, "c.json", "d.json")
}

func TestOtherFilesAreNeitherCountedNorTouched(t *testing.T) {
	large := make([]byte, 200)
	file := func(path string) error { return os.WriteFile(path, large, 0o644) }
	folder := func(path string) error { return os.MkdirAll(filepath.Join(path, "inside"), 0o700) }
	target := filepath.Join(t.TempDir(), "target")
	must(t, file(target))
	link := func(path string) error { return os.Symlink(target, path) }
	for _, test := range []struct {
		name   string
		create func(path string) error
	}{
		{"pods.json", file},
		{"0.json", file},
		{"999999-00000000_20260102T030405Z_ns_web.json", file},
		{strings.TrimSuffix(fileName(1, "copied.json", 200), ".json") + "-keep.json", file},
		{fileName(9, "overwritten.json", 10), file},
		{fileName(9, "link.json", int64(len(target))), link},
		{".partial", file},
		{".partial", folder},
		{".partial", link},
		{".nodefit-1.partial", folder},
		{".nodefit-1.partial", link},
		{".nodefit-notes.partial", file},
	} {
		s := newTestStore(t, 2, 100)
		s.mustSave(t, "a.json", 10)
		path := filepath.Join(s.dir, test.name)
		must(t, test.create(path))
		s.mustSave(t, "b.json", 10)
		s.mustSave(t, "c.json", 10)

		if _, err := os.Lstat(path); err != nil {
			t.Error(err)
		}
		must(t, os.RemoveAll(path))
		s.wantOnly(t, "b.json", "c.json")
	}
	if data, err := os.ReadFile(target); err != nil || !slices.Equal(data, large) {
		t.Errorf("a link's target now holds %q (%v)", data, err)
	}
}

func TestWhatACrashLeftIsDeleted(t *testing.T) {
	s := newTestStore(t, 2, 100)
	s.mustSave(t, "a.json", 1)
	left, err := os.CreateTemp(s.dir, partialPattern)
	must(t, errors.Join(err, left.Close()))
	s.mustSave(t, "b.json", 1)
	s.wantOnly(t, "a.json", "b.json")
}

func TestAStuckRecordCostsNoOther(t *testing.T) {
	s := newTestStore(t, 1, 100)
	s.remove = func(path string) error {
		if strings.HasSuffix(path, "stuck.json") {
			return syscall.EPERM
		}
		return os.Remove(path)
	}
	for _, label := range []string{"old.json", "stuck.json", "new.json"} {
		must(t, s.add(label, nil))
	}
	if err := s.prune(); !errors.Is(err, syscall.EPERM) {
		t.Errorf("got %v", err)
	}
	s.wantOnly(t, "stuck.json", "new.json")
}

func TestFullDiskKeepsEarlierRecords(t *testing.T) {
	s := newTestStore(t, 1, 100)
	s.mustSave(t, "a.json", 10)
	s.write = fillsUp
	if err := s.add("b.json", make([]byte, 10)); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	s.wantOnly(t, "a.json")
}

func TestRecordsArePrivate(t *testing.T) {
	s := newTestStore(t, 1, 100)
	s.mustSave(t, "a.json", 10)
	for path, want := range map[string]os.FileMode{s.dir: 0o700, filepath.Join(s.dir, s.names(t)[0]): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestAnyPodHasAFileName(t *testing.T) {
	s := newTestStore(t, 5, 100)
	for _, name := range []string{strings.Repeat("a", 253), "../up"} {
		s.mustSave(t, labelOf(time.Unix(0, 0), pod(name)), 1)
	}
	if records, _, err := s.list(); len(records) != 2 {
		t.Errorf("the folder holds %q (%v)", s.names(t), err)
	}
}
