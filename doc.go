// Package nodefit gives a kubelet's exact verdict on a pod before the pod runs,
// and explains it. It has no API of its own: start with package fixtures for
// tests, or package lifecycle to embed the engine.
package nodefit
