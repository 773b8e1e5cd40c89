// Package managers compares nodefit's allocators with the kubelet's real topology, CPU, memory and device managers, on
// generated machines and sequences of pods. It holds only tests, which need Linux.
//
//	go test ./conformance/managers   # a quick seeded run
//	go test ./conformance/managers -live -version 1.35 -steps 10000 -timeout 0   # -seed picks other sequences
//	go test ./conformance/managers -run '^$' -bench .
package managers
