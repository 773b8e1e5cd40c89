// Package kubeletconfig reads what bears on admission from a kubelet's
// configuration, and layers files and flags as the kubelet does. It does no I/O.
package kubeletconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/nodefit/nodefit/internal/decode"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

const kind = "KubeletConfiguration"

// maxNotes bounds the notes on one file.
const maxNotes = 20

// errOtherKind marks a sound document that is something else, such as a kubeconfig.
var errOtherKind = errors.New("not a " + kind)

// Settings are a kubelet's configuration. The zero value is that of a file that
// sets nothing.
type Settings struct {
	Config       nodestate.Config
	FeatureGates map[string]bool

	StaticPodPath string
	StaticPodURL  string
	PodLogsDir    string

	// Notes name likely mistakes, such as a misspelt field.
	Notes note.List
}

// WithoutFile returns the settings of a kubelet that has no --config. Only
// loading that file brings in the default eviction thresholds.
func WithoutFile() Settings {
	return Settings{Config: nodestate.Config{EvictionHard: map[string]string{}}}
}

// Parse reads a KubeletConfiguration, or the /configz answer that wraps one.
func Parse(name string, data []byte) (Settings, error) {
	l, err := readLayer(name, data)
	if err != nil {
		return Settings{}, err
	}
	s, err := fromJSON(l.json)
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", name, err)
	}
	if s.Notes = l.notes; l.effective {
		s.settleEviction()
	}
	return s, nil
}

// WithDropIn lays a drop-in file over s as a JSON merge patch: maps merge by
// key, lists are replaced, and null removes.
func (s Settings) WithDropIn(name string, data []byte) (Settings, error) {
	l, err := readLayer(name, data)
	if err != nil {
		return Settings{}, err
	}
	merged, err := s.patched(l.json)
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", name, err)
	}
	merged.Notes = slices.Concat(s.Notes, l.notes)
	return merged, nil
}

func (s Settings) patched(patch []byte) (Settings, error) {
	s.Config.EvictionHard = s.evictionThresholds()
	base, err := json.Marshal(s.document())
	if err != nil {
		return Settings{}, err
	}
	data, err := jsonpatch.MergePatch(base, patch)
	if err != nil {
		return Settings{}, err
	}
	merged, err := fromJSON(data)
	merged.settleEviction()
	return merged, err
}

// evictionThresholds spells out the defaults, which the kubelet applies to its
// main file before any drop-in or flag.
func (s Settings) evictionThresholds() map[string]string {
	if s.Config.EvictionHard != nil && !s.Config.MergeDefaultEvictionSettings {
		return s.Config.EvictionHard
	}
	thresholds := map[string]string{
		"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%",
		"imagefs.available": "15%", "imagefs.inodesFree": "5%",
	}
	maps.Copy(thresholds, s.Config.EvictionHard)
	return thresholds
}

// settleEviction marks the thresholds as final, so that no default is added.
func (s *Settings) settleEviction() {
	s.Config.MergeDefaultEvictionSettings = false
	if s.Config.EvictionHard == nil {
		s.Config.EvictionHard = map[string]string{}
	}
}

// layer is one file, cut down to the fields that are read.
type layer struct {
	json  []byte
	notes note.List
	// effective says that a running kubelet reported it, with defaults applied.
	effective bool
}

// nestedName matches the keys of reservations, thresholds, options and gates.
var nestedName = regexp.MustCompile(`^(cpu|memory|pid|[A-Z][A-Za-z0-9]*|[a-z]+([.-][A-Za-z0-9]+)+)$`)

type members map[string]json.RawMessage

func readLayer(name string, data []byte) (l layer, err error) {
	if data, err = decode.Document(name, data); err != nil {
		return l, err
	}
	var fields members
	if json.Unmarshal(data, &fields) != nil || len(fields) == 0 {
		return l, fmt.Errorf("%s: holds no %s", name, kind)
	}
	if wrapped, ok := fields["kubeletconfig"]; ok {
		fields, l.effective = nil, true
		if json.Unmarshal(wrapped, &fields) != nil || fields == nil {
			return l, fmt.Errorf("%s: kubeletconfig: holds no %s", name, kind)
		}
	}
	var stated string
	if raw, ok := fields["kind"]; ok && (json.Unmarshal(raw, &stated) != nil || stated != kind) {
		return l, fmt.Errorf("%s: kind %.60q: %w", name, stated, errOtherKind)
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains(fieldNames, field) {
			continue
		}
		delete(fields, field)
		if len(l.notes) == maxNotes {
			continue
		}
		if meant := words.Closest(field, fieldNames); meant != "" {
			l.notes = append(l.notes, note.Newf(note.LikelySlip, "%s: the kubelet ignores the field %q; did you mean %s?", name, field, meant))
		} else if nestedName.MatchString(field) {
			l.notes = append(l.notes, note.Newf(note.LikelySlip, "%s: the kubelet ignores the field %.60q; should it be indented?", name, field))
		}
	}
	if stated == "" && !l.effective && len(fields) == 0 {
		return l, fmt.Errorf("%s: no kind: %w", name, errOtherKind)
	}
	l.json, err = json.Marshal(fields)
	return l, err
}
