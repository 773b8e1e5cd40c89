package recorder

import (
	"fmt"
	"hash/crc32"
	"net/url"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
)

// maxPodLabel keeps a file's name within the 255 bytes that file systems allow.
const maxPodLabel = 190

// labelOf is the part of a record's name that is meant for people.
func labelOf(at time.Time, pod *v1.Pod) string {
	name := url.PathEscape(pod.Namespace + "_" + pod.Name)
	return at.UTC().Format("20060102T150405Z") + "_" + name[:min(len(name), maxPodLabel)] + ".json"
}

// fileName is SERIAL-SEAL_LABEL. The serial orders records whatever the clock
// said. The seal is a checksum of the rest and of the file's size, which tells a
// record from any other file, even from a copy that someone keeps beside it.
func fileName(serial uint64, label string, size int64) string {
	seal := crc32.ChecksumIEEE(fmt.Appendf(nil, "%d %s %d", serial, label, size))
	return fmt.Sprintf("%06d-%08x_%s", serial, seal, label)
}

// serialOf reports false for a file that is not a record as the store wrote it.
func serialOf(name string, size int64) (uint64, bool) {
	digits, _, _ := strings.Cut(name, "-")
	_, label, _ := strings.Cut(name, "_")
	serial, err := strconv.ParseUint(digits, 10, 64)
	return serial, err == nil && name == fileName(serial, label, size)
}
