// Package chain compares package lifecycle with the admission handlers of real
// kubelets, on generated nodes, pods, gates and configurations.
//
//	go test ./conformance/chain -run '^TestChain$' -args -version=1.35 -cases=20000 -seed=7
//
// The newest release answers in process. For an older one, the test builds
// package oracle against that release's source, with the release.go from
// testdata, and asks it over a pipe.
package chain
