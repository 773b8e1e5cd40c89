// Package managed models OpenShift's workload partitioning, which confines
// platform pods to a chosen set of CPUs.
//
// A pod opts in with the annotation target.workload.openshift.io/<type>. Its
// cpu requests are then exchanged for the extended resource
// <type>.workload.openshift.io/cores, which a partitioned node advertises, and
// the original amounts travel to the container runtime in annotations.
//
// The behaviour and the messages are those of OpenShift 5.0. No function reads
// the machine it runs on or changes its arguments.
package managed
