package kubeletconfig

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
)

// Flags are a kubelet's command line: each flag's values, by its name with no dashes in front.
type Flags map[string][]string

// ParseFlags reads --name=value and --name value. The kubelet takes no other
// arguments, so a word after a flag is its value.
func ParseFlags(args []string) Flags {
	flags := Flags{}
	for i, arg := range args {
		arg, isFlag := strings.CutPrefix(arg, "--")
		if !isFlag {
			continue
		}
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			value = args[i+1]
		}
		name = strings.ReplaceAll(name, "_", "-")
		flags[name] = append(flags[name], value)
	}
	return flags
}

// Last returns the value that counts of a flag that takes one, or "".
func (f Flags) Last(name string) string {
	if values := f[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// OnAdmission returns the flags that change the Config or the feature gates, or nil.
func (f Flags) OnAdmission() (kept Flags) {
	for name, values := range f {
		var d document
		_ = d.setFlag(name, f) // WithFlags reports a bad value
		if d.StaticPodPath, d.StaticPodURL = "", ""; !reflect.ValueOf(d).IsZero() {
			if kept == nil {
				kept = Flags{}
			}
			kept[name] = values
		}
	}
	return kept
}

// WithFlags lays a command line over s. A flag replaces its whole field, except
// that feature gates merge by key.
func (s Settings) WithFlags(flags Flags) (Settings, error) {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		d := s.document()
		err := d.setFlag(name, flags)
		if notes := s.Notes; err == nil {
			s, err = d.settings()
			s.Notes = notes
		}
		if err != nil {
			return Settings{}, fmt.Errorf("--%s: %w", name, err)
		}
	}
	return s, nil
}

func (d *document) setFlag(name string, flags Flags) (err error) {
	last, all := flags.Last(name), strings.Join(flags[name], ",")
	switch name {
	case "topology-manager-policy":
		d.TopologyManagerPolicy = last
	case "topology-manager-scope":
		d.TopologyManagerScope = last
	case "topology-manager-policy-options":
		d.TopologyManagerPolicyOptions, err = pairs[string](all, "=")
	case "cpu-manager-policy":
		d.CPUManagerPolicy = last
	case "cpu-manager-policy-options":
		d.CPUManagerPolicyOptions, err = pairs[string](all, "=")
	case "memory-manager-policy":
		d.MemoryManagerPolicy = last
	case "reserved-memory":
		d.ReservedMemory, err = reservations(strings.Join(flags[name], ";"))
	case "reserved-cpus":
		d.ReservedSystemCPUs = last
	case "kube-reserved":
		d.KubeReserved, err = pairs[v1.ResourceName](all, "=")
	case "system-reserved":
		d.SystemReserved, err = pairs[v1.ResourceName](all, "=")
	case "eviction-hard":
		d.MergeDefaultEvictionSettings = false
		d.EvictionHard, err = pairs[string](all, "<")
	case "allowed-unsafe-sysctls":
		d.AllowedUnsafeSysctls = strings.FieldsFunc(all, func(r rune) bool { return r == ',' })
	case "max-pods":
		d.MaxPods, err = count(last)
	case "pods-per-core":
		d.PodsPerCore, err = count(last)
	case "fail-cgroupv1":
		d.FailCgroupV1 = new(true)
		if last != "" {
			*d.FailCgroupV1, err = strconv.ParseBool(last)
		}
	case "pod-manifest-path":
		d.StaticPodPath = last
	case "manifest-url":
		d.StaticPodURL = last
	case "feature-gates":
		return d.addGates(all)
	}
	return err
}

func (d *document) addGates(list string) error {
	gates, err := ParseGates(list)
	merged := map[string]bool{}
	maps.Copy(merged, d.FeatureGates)
	maps.Copy(merged, gates)
	d.FeatureGates = merged
	return err
}

// ParseGates reads a list such as A=true,B=false. An empty list gives nil.
func ParseGates(list string) (map[string]bool, error) {
	written, err := pairs[string](list, "=")
	if err != nil || len(written) == 0 {
		return nil, err
	}
	gates := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if gates[name], err = strconv.ParseBool(written[name]); err != nil {
			return nil, fmt.Errorf("gate %.60q: %.60q is neither true nor false", name, written[name])
		}
	}
	return gates, nil
}

func pairs[K ~string](list, separator string) (map[K]string, error) {
	values := map[K]string{}
	for pair := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, ok := strings.Cut(pair, separator)
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("%.60q is not of the form name%svalue", pair, separator)
		}
		values[K(key)] = strings.TrimSpace(value)
	}
	return values, nil
}

// reservations reads a list such as 0:memory=1Gi,hugepages-2Mi=4Mi;1:memory=2Gi.
func reservations(list string) (all []reservation, err error) {
	for _, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ';' }) {
		node, amounts, ok := strings.Cut(entry, ":")
		r := reservation{Limits: map[v1.ResourceName]json.RawMessage{}}
		if r.NUMANode, err = strconv.Atoi(node); err != nil || !ok {
			return nil, fmt.Errorf("%.60q is not of the form 0:memory=1Gi", entry)
		}
		limits, err := pairs[v1.ResourceName](amounts, "=")
		if err != nil {
			return nil, err
		}
		for name, text := range limits {
			r.Limits[name] = json.RawMessage(text)
		}
		all = append(all, r)
	}
	return all, nil
}

func count(text string) (int32, error) {
	n, err := strconv.ParseInt(text, 0, 32)
	if err != nil {
		return 0, fmt.Errorf("%.60q is not a whole number", text)
	}
	return int32(n), nil
}
