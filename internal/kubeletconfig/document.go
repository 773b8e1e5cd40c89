package kubeletconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	kjson "sigs.k8s.io/json"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/nodestate"
)

// document is Settings as a file spells them. It hides the quantities of Config
// behind text, so that they are parsed in bounded time and errors can name them.
type document struct {
	nodestate.Config
	KubeReserved   map[v1.ResourceName]string `json:"kubeReserved,omitempty"`
	SystemReserved map[v1.ResourceName]string `json:"systemReserved,omitempty"`
	ReservedMemory []reservation              `json:"reservedMemory,omitempty"`

	FeatureGates  map[string]bool `json:"featureGates,omitempty"`
	StaticPodPath string          `json:"staticPodPath,omitempty"`
	StaticPodURL  string          `json:"staticPodURL,omitempty"`
	PodLogsDir    string          `json:"podLogsDir,omitempty"`
}

type reservation struct {
	NUMANode int `json:"numaNode"`
	// Limits are strings or numbers.
	Limits map[v1.ResourceName]json.RawMessage `json:"limits"`
}

var fieldNames = func() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[document]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}()

func (s Settings) document() document {
	d := document{
		Config: s.Config, KubeReserved: texts(s.Config.KubeReserved), SystemReserved: texts(s.Config.SystemReserved),
		FeatureGates: s.FeatureGates, StaticPodPath: s.StaticPodPath, StaticPodURL: s.StaticPodURL, PodLogsDir: s.PodLogsDir,
	}
	for _, r := range s.Config.ReservedMemory {
		limits := map[v1.ResourceName]json.RawMessage{}
		for name, q := range r.Limits {
			limits[name] = json.RawMessage(strconv.Quote(q.String()))
		}
		d.ReservedMemory = append(d.ReservedMemory, reservation{r.NUMANode, limits})
	}
	return d
}

func fromJSON(data []byte) (Settings, error) {
	var d document
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &d); err != nil {
		return Settings{}, err
	}
	return d.settings()
}

func (d *document) settings() (Settings, error) {
	s := Settings{Config: d.Config, FeatureGates: d.FeatureGates, StaticPodPath: d.StaticPodPath, StaticPodURL: d.StaticPodURL, PodLogsDir: d.PodLogsDir}
	var kubeErr, systemErr error
	s.Config.KubeReserved, kubeErr = quantities("kubeReserved", d.KubeReserved)
	s.Config.SystemReserved, systemErr = quantities("systemReserved", d.SystemReserved)
	s.Config.ReservedMemory = nil
	for i, r := range d.ReservedMemory {
		written := map[v1.ResourceName]string{}
		for name, raw := range r.Limits {
			written[name] = strings.Trim(string(raw), `"`)
		}
		limits, err := quantities(fmt.Sprintf("reservedMemory[%d].limits", i), written)
		if err != nil {
			return Settings{}, err
		}
		s.Config.ReservedMemory = append(s.Config.ReservedMemory, nodestate.MemoryReservation{NUMANode: r.NUMANode, Limits: limits})
	}
	return s, cmp.Or(kubeErr, systemErr, validate(&s.Config))
}

func quantities(field string, written map[v1.ResourceName]string) (v1.ResourceList, error) {
	if len(written) == 0 {
		return nil, nil
	}
	list := v1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		q, err := objects.ParseQuantity(name, written[name])
		if err != nil {
			return nil, fmt.Errorf("%s[%.60q]: %w", field, name, err)
		}
		if q.Sign() < 0 {
			return nil, fmt.Errorf("%s[%.60q]: %q is negative", field, name, written[name])
		}
		list[name] = q
	}
	return list, nil
}

func texts(list v1.ResourceList) map[v1.ResourceName]string {
	written := map[v1.ResourceName]string{}
	for name, q := range list {
		written[name] = q.String()
	}
	return written
}
