// Package scheduler holds a test that puts generated pods and nodes both to
// nodefit's view of the scheduler and to the scheduler's own filter plugins.
//
// The test is seeded and quick. For a long run:
//
//	go test ./conformance/scheduler -cases 1000000 -seed 2
package scheduler
