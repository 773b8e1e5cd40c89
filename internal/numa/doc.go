// Package numa is the admission step of the kubelet's topology, CPU, memory and device managers, as pure functions.
//
// [New] checks a node's policies against its machine. [Managers.Admit] then answers for one pod, given a [State]:
// where each container lands, or the kubelet's refusal with the figures behind it, or why nobody can tell.
// Nothing here changes its inputs, so values may be shared between goroutines.
package numa
