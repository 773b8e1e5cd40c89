// Package podtest makes pods and nodes for tests from snippets of YAML.
package podtest

import (
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Node returns "worker", a Linux node of 1.37 with 4 CPUs and 8Gi, after merge patches.
func Node(patches ...string) *v1.Node {
	return Parse[v1.Node](append([]string{`{metadata: {name: worker, labels: {kubernetes.io/os: linux}}, status: {
		nodeInfo: {kubeletVersion: v1.37.2, operatingSystem: linux, kernelVersion: 6.8.0},
		capacity: {cpu: 4, memory: 8Gi, pods: 110}, allocatable: {cpu: 4, memory: 8Gi, pods: 110}}}`}, patches...)...)
}

// Pod returns a pod whose UID is its name, with one container "app", after merge patches.
func Pod(name string, patches ...string) *v1.Pod {
	return Parse[v1.Pod](append([]string{`{metadata: {namespace: ns, name: ` + name + `, uid: ` + name + `}, spec: {containers: [{name: app}]}}`}, patches...)...)
}

// Requests is a patch that sets requests, such as "cpu: 1, memory: 1Gi".
func Requests(list string) string {
	return `spec: {containers: [{name: app, resources: {requests: {` + list + `}}}]}`
}

// Limits is a patch that sets requests and limits alike.
func Limits(list string) string {
	return `spec: {containers: [{name: app, resources: {requests: {` + list + `}, limits: {` + list + `}}}]}`
}

// Patches that make a pod static, and critical by its priority.
const (
	Static   = `metadata: {annotations: {kubernetes.io/config.source: file}}`
	Critical = `spec: {priority: 2000000000}`
)

// Parse merges patches into a value. It panics on a faulty one.
func Parse[T any](patches ...string) *T {
	merged, value := []byte("{}"), new(T)
	for _, patch := range patches {
		if patch != "" {
			merged = must(jsonpatch.MergePatch(merged, must(yaml.YAMLToJSON([]byte(patch)))))
		}
	}
	return must(value, yaml.UnmarshalStrict(merged, value))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
