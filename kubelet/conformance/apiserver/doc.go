// Package apiserver holds tests that send generated manifests both through
// nodefit's preparation and through the code it models: the API server's
// defaulting, admission plugins and validation, the kubelet's reading of static
// manifests, and the DaemonSet controller.
//
// The tests are seeded and quick. For a long run:
//
//	go test ./conformance/apiserver -cases 100000 -seed 2
package apiserver
