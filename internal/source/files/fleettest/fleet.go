// Package fleettest writes dumps of a made-up cluster as kubectl prints them,
// for tests and benchmarks.
package fleettest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"regexp"
	"time"

	"sigs.k8s.io/yaml"
)

// Fleet is a cluster whose pods are spread evenly over its nodes. Each pod is
// about 8 KB as compact JSON, and up to 110 fit on a node.
type Fleet struct {
	Nodes, Pods int
}

// Replicas is the number of pods that each workload has.
const Replicas = 5

// NodeName returns the name of the node numbered i, from 0.
func NodeName(i int) string { return fmt.Sprintf("node-%05d", i) }

// WriteJSON writes what kubectl get nodes,pods -A -o json prints.
func (f Fleet) WriteJSON(w io.Writer) error {
	return f.write(w, layout{
		head: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n", separator: ",\n",
		tail: "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n",
		item: func(object []byte) ([]byte, error) {
			var sorted map[string]any
			if err := json.Unmarshal(object, &sorted); err != nil {
				return nil, err
			}
			text, err := json.MarshalIndent(sorted, "        ", "    ")
			return append([]byte("        "), text...), err
		},
	})
}

// WriteYAML writes what kubectl get nodes,pods -A -o yaml prints.
func (f Fleet) WriteYAML(w io.Writer) error {
	return f.write(w, layout{
		head: "apiVersion: v1\nitems:\n", tail: "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
		item: func(object []byte) ([]byte, error) { return yaml.JSONToYAML(fmt.Appendf(nil, "[%s]", object)) },
	})
}

type layout struct {
	head, separator, tail string
	item                  func(object []byte) ([]byte, error)
}

// write prints one node and one pod with the real printer and fills in their
// blanks for the rest, as printing each would take minutes.
func (f Fleet) write(w io.Writer, l layout) error {
	out := bytes.NewBufferString(l.head)
	separator := ""
	for _, kind := range []struct {
		object []byte
		count  int
	}{{nodeTemplate(), f.Nodes}, {podTemplate(), f.Pods}} {
		text, err := l.item(kind.object)
		if err != nil {
			return err
		}
		blanks := blank.FindAllSubmatchIndex(text, -1)
		for i := range kind.count {
			out.WriteString(separator)
			separator = l.separator
			end := 0
			for _, b := range blanks {
				out.Write(text[end:b[0]])
				out.WriteString(f.fill(string(text[b[2]:b[3]]), i))
				end = b[1]
			}
			out.Write(text[end:])
			if _, err := out.WriteTo(w); err != nil {
				return err
			}
		}
	}
	out.WriteString(l.tail)
	_, err := out.WriteTo(w)
	return err
}

// A blank is %name% in a string. One that stands alone makes YAML quote the
// string, which suits timestamps and numbers.
var blank = regexp.MustCompile(`%([a-z]+\d?)%`)

// fill gives each pod its own identity and times, and each workload its own
// labels and requests, so that a reader can share no more than in a real dump.
func (f Fleet) fill(name string, i int) string {
	workload := i / Replicas
	switch name {
	case "self":
		return fmt.Sprintf("%05d", i)
	case "node":
		return fmt.Sprintf("%05d", i%max(f.Nodes, 1))
	case "team":
		return fmt.Sprintf("%04d", workload/20)
	case "app":
		return fmt.Sprintf("%05d", workload)
	case "cpu":
		return fmt.Sprint(50 + workload%200)
	case "memory":
		return fmt.Sprint(129 + 2*(workload%400))
	case "version":
		return fmt.Sprint(1_000_000 + i)
	case "ip":
		return fmt.Sprintf("%d.%d.%d", i>>16, i>>8&255, i&255)
	case "owner":
		return uid(digest(name, workload))
	case "uid":
		return uid(digest(name, i))
	case "revision":
		return "r" + digest(name, workload)[:9]
	case "suffix":
		return digest(name, i)[:5]
	case "time0", "time1", "time2", "time3":
		return time.Unix(1_790_000_000+int64(7*i)+int64(name[4]-'0'), 0).UTC().Format(time.RFC3339)
	default:
		return digest(name, i) + digest(name, -i-1)
	}
}

func digest(name string, i int) string {
	h := fnv.New128a()
	h.Write(bytes.Repeat(fmt.Append(nil, i, name), 3))
	return fmt.Sprintf("%x", h.Sum(nil))
}

func uid(hex string) string {
	return hex[:8] + "-" + hex[8:12] + "-" + hex[12:16] + "-" + hex[16:20] + "-" + hex[20:]
}
