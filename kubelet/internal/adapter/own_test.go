package adapter

import (
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

func always(finding predicates.Finding) func(predicates.Input) []predicates.Finding {
	return func(predicates.Input) []predicates.Finding { return []predicates.Finding{finding} }
}

var (
	refuses = always(predicates.Reject("Refused", "no", nil))
	veto    = lifecycle.With(predicates.Check{Name: "Veto", Run: refuses})
)

func TestOwnChecksEndNoAdmittedPod(t *testing.T) {
	shortage := predicates.Finding{Severity: predicates.Rejection, Evidence: predicates.Shortage{Resource: "cpu", Requested: 2000, Used: 4000, Allocatable: 4000}}
	undecided := lifecycle.With(predicates.Check{Name: "Undecided", Run: always(predicates.Finding{Severity: predicates.Unknown})})
	lax := lifecycle.Without(predicates.Taints)
	for name, test := range map[string]struct {
		options Options
		change  change
	}{
		"workload capacity":      {Options{EnforceWorkloadCapacity: true}, requests(cores + "=100")},
		"added check":            {Options{Pipeline: []lifecycle.Option{veto}}, func(*world) {}},
		"stricter early check":   {Options{Pipeline: replacing(predicates.OSField, refuses)}, func(*world) {}},
		"stricter fit check":     {Options{Pipeline: replacing(predicates.Taints, refuses)}, func(*world) {}},
		"stricter sums preempt":  {Options{Pipeline: replacing(predicates.Resources, always(shortage))}, critical("cpu=1")},
		"added beside a lax one": {Options{Pipeline: []lifecycle.Option{veto, lax}}, tainted},
		"undecided beside lax":   {Options{Pipeline: []lifecycle.Option{undecided, lax}}, tainted},
		"stricter after a fetch": {Options{Pipeline: replacing(predicates.Taints, func(in predicates.Input) []predicates.Finding {
			if in.State.Node().Labels["zone"] == "" {
				return nil
			}
			return refuses(in)
		})}, func(w *world) { wantsZone(w); zoneIsNew(w) }},
	} {
		t.Run(name, func(t *testing.T) {
			test.options.Mode = Enforce
			if got, _ := worldWith(test.change).admit(test.options); got.result.Admit && len(got.killed) == 0 {
				t.Errorf("a new pod is let through: %+v", got)
			}
			for trace, known := range map[string]change{"kubelet": admittedBefore, "status": func(w *world) { w.pod.Status.Phase = v1.PodRunning }} {
				got, log := worldWith(test.change, known).admit(test.options)
				if !got.result.Admit || len(got.killed) > 0 || !strings.Contains(log, "admitted before") && !strings.Contains(log, "without workload capacity") {
					t.Errorf("known to the %s: %+v: %s", trace, got, log)
				}
			}
		})
	}
}

func TestStockChecksStillEndAnAdmittedPod(t *testing.T) {
	for _, change := range []change{requests("cpu=2", cores+"=100"), critical("cpu=2"), forOtherOS, tainted} {
		w := worldWith(change, admittedBefore)
		stock, _ := w.admit(Options{Mode: Off})
		for _, mode := range []Mode{Enforce, Shadow} {
			disagreed := watch(t, disagreements)
			got, log := w.admit(Options{Mode: mode, EnforceWorkloadCapacity: true, Pipeline: []lifecycle.Option{veto}})
			wantEffects(t, mode, got, stock)
			if disagreed() != 0 {
				t.Errorf("%s: %s", mode, log)
			}
		}
	}
}

func TestStockHasTheLastWordOnAnAdmittedPod(t *testing.T) {
	w := worldWith(admittedBefore)
	mistaken := enforcer{w.collaborators(&effects{}), newEngine(false, nil)}
	mistaken.engine.predicate = lifecycle.NewPredicate(replacing(predicates.Taints, refuses)...)
	if result := mistaken.admit(quiet(t), w.attrs()); !result.Admit {
		t.Errorf("%+v", result)
	}
}

func TestAddedChecksDeferAResize(t *testing.T) {
	if got, _ := worldWith(resizes, admittedBefore).admit(Options{Mode: Enforce, Pipeline: []lifecycle.Option{veto}}); got.result.Reason != "Refused" {
		t.Errorf("%+v", got)
	}
}

func TestOverflowLetsNoPodPastOwnChecks(t *testing.T) {
	wraps := func(w *world) { w.others = append(w.others, pod("wraps", "cpu=10E")) }
	for _, w := range []*world{worldWith(requests("cpu=10E", cores+"=100")), worldWith(requests("cpu=1", cores+"=100"), wraps)} {
		if got, _ := w.admit(Options{Mode: Enforce, EnforceWorkloadCapacity: true}); got.result.Reason != "WorkloadCapacityMissing" {
			t.Errorf("%+v", got)
		}
	}
}

func TestOwnChecks(t *testing.T) {
	fork := slices.Concat([]lifecycle.Option{veto, lifecycle.Without(predicates.HostPorts)}, replacing(predicates.Taints, refuses))
	for name, test := range map[string]struct {
		options Options
		want    OwnChecks
	}{
		"enforced":           {Options{Mode: Enforce, EnforceWorkloadCapacity: true}, OwnChecks{WorkloadCapacity: true}},
		"no flag":            {Options{Mode: Enforce}, OwnChecks{}},
		"shadow":             {Options{Mode: Shadow, EnforceWorkloadCapacity: true, Pipeline: fork}, OwnChecks{}},
		"fork":               {Options{Mode: Enforce, Pipeline: fork}, OwnChecks{Changed: []string{"Veto", "Taints (replaced)", "HostPorts (removed)"}}},
		"another's namesake": {Options{Mode: Enforce, Pipeline: replacing(predicates.Sysctls, refuses)}, OwnChecks{Changed: []string{"Sysctls"}}},
	} {
		if got := test.options.OwnChecks(); got.WorkloadCapacity != test.want.WorkloadCapacity || !slices.Equal(got.Changed, test.want.Changed) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
