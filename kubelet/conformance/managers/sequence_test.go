//go:build linux

package managers

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/kubelet/conformance/oracle"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
	"github.com/nodefit/nodefit/nodestate"
)

// sequence is the life of one node, lived by the real managers and by ours.
type sequence struct {
	t *testing.T
	generator
	kubelet *upstream
	ours    *numa.Managers
	// carried is the state that follows from our own answers. It is read anew only after events that we do not predict.
	carried numa.State
	tally   *tally
	history []string
}

func runSequence(t *testing.T, g generator, n node, admissions int, tally *tally) {
	profile := release.For(g.peer.Version, alphaOptions)
	ours, err := numa.New(&n.machine, n.policies, managers.Behaviours(profile))
	err = cmp.Or(err, managers.CheckOptions(n.policies, profile))
	kubelet := &upstream{t: t, node: n, step: g.peer.Step}
	defer kubelet.stop()
	if failure := kubelet.start(); (err == nil) != (failure == "") {
		t.Fatalf("we say %v of %+v, and the kubelet %q", err, n, failure)
	} else if err != nil {
		return
	}
	s := &sequence{t: t, generator: g, kubelet: kubelet, ours: ours, carried: numa.State{Devices: n.pools}, tally: tally}
	for i := range n.pools {
		s.kubelet.runPlugin(&n.pools[i], draw.Chance(g, 50))
	}
	for end := tally.steps + admissions; tally.steps < end; {
		if !s.step() {
			return
		}
	}
}

// step reports whether the kubelet is still up.
func (s *sequence) step() bool {
	pods := s.kubelet.pods
	switch roll := s.IntN(100); {
	case len(pods) == 0 || roll < 58:
		s.admit(numa.Request{Pod: s.pod(fmt.Sprint("pod", len(s.history)), s.kubelet.node)})
	case roll < 84:
		s.remove(draw.One(s.generator, pods...))
	case roll < 89:
		s.startContainers(draw.One(s.generator, pods...))
	case roll < 92:
		s.admit(numa.Request{Pod: s.changed(draw.One(s.generator, pods...)), Resize: true})
	case roll < 95:
		return s.restart(pods)
	case len(s.kubelet.node.pools) > 0:
		s.disturbPlugin(&s.kubelet.node.pools[s.IntN(len(s.kubelet.node.pools))])
	}
	return true
}

func (s *sequence) note(format string, args ...any) {
	s.history = append(s.history, fmt.Sprintf(format, args...))
}

func (s *sequence) admit(req numa.Request) {
	req.QOS = footprint.QOS(req.Pod, release.For(s.peer.Version, nil))
	s.note("admit %s (%s, resize %t, running %v): %s", req.Pod.Name, req.QOS, req.Resize, req.Running, describe(req.Pod))
	observed := s.kubelet.state()
	fresh, carried := s.ours.Admit(observed, req), s.ours.Admit(s.carried, req)
	if u := fresh.Undetermined; u != nil && u.Cause == numa.CauseKubeletFault {
		// The real manager would never return.
		s.tally.outcomes[u.Detail]++
		return
	}
	blind, hidden := s.admitBlind(observed, req)
	want := s.kubelet.admit(req)
	s.tally.add(want, fresh)
	s.compare("from the checkpoints", req, fresh, want, true)
	s.compare("carried forward", req, carried, want, len(observed.Devices) == 0)
	if hidden {
		s.compare("with free devices' NUMA nodes unknown", req, blind, want, false)
	}
	s.carried = carried.State
	if !want.Admit && !req.Resize {
		s.kubelet.remove(req.Pod)
		s.carried = s.carried.Without(func(a nodestate.Assignment) bool {
			return a.Pod != req.Pod.UID && s.kubelet.removed.Has(a.Pod)
		})
	}
	if carried.Undetermined != nil {
		s.carried = s.kubelet.state()
	}
}

// admitBlind knows only what the device checkpoint tells: the NUMA nodes of devices that are held.
func (s *sequence) admitBlind(state numa.State, req numa.Request) (result numa.Result, hidden bool) {
	state.Devices = slices.Clone(state.Devices)
	for i, pool := range state.Devices {
		state.Devices[i].Devices = slices.Clone(pool.Devices)
		for j, d := range pool.Devices {
			held := slices.ContainsFunc(state.Assignments, func(a nodestate.Assignment) bool { return slices.ContainsFunc(a.Devices[pool.Resource], withID(d.ID)) })
			if !held && len(d.NUMANodes) <= 1 {
				state.Devices[i].Devices[j] = nodestate.Device{ID: d.ID, Unhealthy: d.Unhealthy, UnknownNUMA: true}
				hidden = true
			}
		}
	}
	// The search is costly, so it is sampled.
	if !hidden || !draw.Chance(s, 25) {
		return result, false
	}
	return s.ours.Admit(state, req), true
}

func (s *sequence) remove(pod *v1.Pod) {
	s.note("remove %s", pod.Name)
	s.kubelet.remove(pod)
	s.carried = s.carried.Without(func(a nodestate.Assignment) bool { return a.Pod == pod.UID })
}

// startContainers makes the memory manager release what init containers still hold.
func (s *sequence) startContainers(pod *v1.Pod) {
	s.note("start %s", pod.Name)
	s.kubelet.do(oracle.Step{StartContainers: pod.UID})
	s.carried = s.carried.Started(pod)
}

// changed returns the pod with other resources in one container.
func (s *sequence) changed(pod *v1.Pod) *v1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Containers[0].Resources = s.resources(s.kubelet.node)
	return pod
}

// restart admits every pod again, running or not, before or after its plugins are back.
func (s *sequence) restart(pods []*v1.Pod) bool {
	running := map[types.UID][]string{}
	for _, pod := range pods {
		if draw.Chance(s, 70) {
			for _, c := range containers(pod) {
				if c.RestartPolicy != nil || c.Name[0] == 'a' {
					running[pod.UID] = append(running[pod.UID], c.Name)
				}
			}
		}
	}
	if s.kubelet.do(oracle.Step{Restart: &running}); s.kubelet.last.Failure != "" {
		// The CPU and memory managers can write checkpoints that they then refuse to read.
		s.tally.outcomes["the kubelet could not restart"]++
		return false
	}
	pools := s.kubelet.node.pools
	for i := range pools {
		if pools[i].Plugin = numa.PluginAwaited; draw.Chance(s, 50) {
			s.disturbPlugin(&pools[i])
		}
	}
	s.note("restart with %+v", pools)
	s.carried = s.kubelet.state()
	for _, pod := range pods {
		if draw.Chance(s, 10) {
			pod = s.changed(pod)
		}
		s.admit(numa.Request{Pod: pod, Running: running[pod.UID]})
	}
	s.kubelet.do(oracle.Step{Synced: true})
	for i := range pools {
		s.kubelet.runPlugin(&pools[i], draw.Chance(s, 50))
	}
	s.carried = s.kubelet.state()
	return true
}

func (s *sequence) disturbPlugin(pool *numa.DevicePool) {
	if pool.Plugin == numa.PluginRunning && draw.Chance(s, 30) {
		s.kubelet.stopPlugin(pool)
	} else {
		d := &pool.Devices[s.IntN(len(pool.Devices))]
		d.Unhealthy = !d.Unhealthy
		s.kubelet.runPlugin(pool, draw.Chance(s, 50))
	}
	s.note("plugin now %+v", *pool)
	s.carried = s.kubelet.state()
}

func describe(pod *v1.Pod) string {
	text := fmt.Sprint("pod-level=", pod.Spec.Resources != nil)
	for _, c := range containers(pod) {
		text += fmt.Sprintf("\n    %s sidecar=%t", c.Name, c.RestartPolicy != nil)
		for name, quantity := range c.Resources.Requests {
			text += fmt.Sprintf(" %s=%s", name, &quantity)
		}
	}
	return text
}
