// Package chain compares package lifecycle with the admission handlers of real
// kubelets, on generated nodes, pods, gates and configurations.
//
//	go test ./conformance/chain -live -version=1.35 -cases=20000 -seed=7
package chain
