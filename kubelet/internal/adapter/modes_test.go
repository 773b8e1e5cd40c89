package adapter

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	basemetrics "k8s.io/component-base/metrics"

	"github.com/nodefit/nodefit/kubelet/internal/metrics"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

// replacing gives a check another body.
func replacing(stock predicates.Stock, run func(predicates.Input) []predicates.Finding) []lifecycle.Option {
	check := stock.Check()
	check.Run, check.Applies = run, nil
	return []lifecycle.Option{lifecycle.With(check)}
}

func TestStockDecidesAfterAPanic(t *testing.T) {
	w := worldWith(critical("cpu=2"))
	stock, _ := w.admit(Options{Mode: Off})
	broken := replacing(predicates.Taints, func(predicates.Input) []predicates.Finding { panic("bug") })
	for _, mode := range []Mode{Enforce, Shadow} {
		panicked, disagreed := watch(t, panics), watch(t, disagreements)
		got, log := w.admit(Options{Mode: mode, Pipeline: broken})
		wantEffects(t, mode, got, stock)
		if panicked() != 1 || disagreed() != 0 || !strings.Contains(log, `"error"="bug"`) {
			t.Errorf("%s: %v panics, %v disagreements: %s", mode, panicked(), disagreed(), log)
		}
	}
}

type brokenEvidence struct{}

func (brokenEvidence) String() string { panic("bug") }

func TestPanicAfterPreemptionKillsNobodyTwice(t *testing.T) {
	w := worldWith(critical("cpu=2"))
	stock, _ := w.admit(Options{Mode: Off})
	// This finding is first spelt out for the log, once the victim is dead.
	broken := []lifecycle.Option{lifecycle.With(predicates.Check{Name: predicates.WorkloadCapacity.Name(), Run: func(predicates.Input) []predicates.Finding {
		return []predicates.Finding{{Severity: predicates.Warning, Evidence: brokenEvidence{}}}
	}})}
	for _, mode := range []Mode{Enforce, Shadow} {
		panicked := watch(t, panics)
		got, _ := w.admit(Options{Mode: mode, Pipeline: broken})
		wantEffects(t, mode, got, stock)
		if panicked() != 1 || len(got.killed) != 1 {
			t.Errorf("%s: %v panics, killed %q", mode, panicked(), got.killed)
		}
	}
}

func TestStockDecidesWhatIsUnknown(t *testing.T) {
	overflows := requests("cpu=10E")
	for _, w := range []*world{worldWith(overflows), worldWith(overflows, sharesPorts)} {
		stock, _ := w.admit(Options{Mode: Off})
		for _, mode := range []Mode{Enforce, Shadow} {
			unknown := watch(t, func() basemetrics.CounterMetric {
				return metrics.Decisions.WithLabelValues(string(mode), "add", "unknown")
			})
			got, _ := w.admit(Options{Mode: mode})
			wantEffects(t, mode, got, stock)
			if unknown() != 1 {
				t.Errorf("%s: counted %v unknown verdicts", mode, unknown())
			}
		}
	}
}

func TestShadowCountsDisagreementsWithoutEffect(t *testing.T) {
	finds := func(findings ...predicates.Finding) func(predicates.Input) []predicates.Finding {
		return func(predicates.Input) []predicates.Finding { return findings }
	}
	shortage := predicates.Finding{Severity: predicates.Rejection, Evidence: predicates.Shortage{Resource: "cpu", Requested: 2000, Used: 4000, Allocatable: 4000}}
	for name, test := range map[string]struct {
		world *world
		wrong []lifecycle.Option
	}{
		"would admit":              {worldWith(tainted), replacing(predicates.Taints, finds())},
		"would preempt":            {worldWith(critical("cpu=1")), replacing(predicates.Resources, finds(shortage))},
		"would preempt another":    {worldWith(critical("cpu=2")), replacing(predicates.Resources, finds(shortage))},
		"would not preempt":        {worldWith(critical("cpu=2")), replacing(predicates.Resources, finds())},
		"would fetch":              {newWorld(), []lifecycle.Option{lifecycle.With(predicates.Check{Name: "NodeAffinity", Run: finds(predicates.Reject("NodeAffinity", "no", nil))})}},
		"misses a second failure":  {worldWith(sharesPorts, tainted), replacing(predicates.Taints, finds())},
		"would use other wordings": {worldWith(tainted), replacing(predicates.Taints, finds(predicates.Reject("TaintToleration", "no", nil)))},
	} {
		t.Run(name, func(t *testing.T) {
			disagreed := watch(t, disagreements)
			stock, _ := test.world.admit(Options{Mode: Off})
			got, log := test.world.admit(Options{Mode: Shadow, Pipeline: test.wrong})
			wantEffects(t, Shadow, got, stock)
			if disagreed() != 1 || strings.Count(log, "nodefit disagrees") != 1 {
				t.Errorf("%v disagreements: %s", disagreed(), log)
			}
		})
	}
}

func TestShadowOverlooksMapOrder(t *testing.T) {
	for _, submits := range []func(...string) change{requests, critical} {
		w := worldWith(submits(gpu+"=1", widget+"=1"), cachedLists(gpu, "0"), cachedLists(widget, "0"))
		disagreed, messages := watch(t, disagreements), map[string]bool{}
		for range 300 {
			got, _ := w.admit(Options{Mode: Shadow})
			messages[got.result.Message] = true
		}
		if disagreed() != 0 || len(messages) != 2 {
			t.Errorf("%v disagreements over the messages %v", disagreed(), messages)
		}
	}
}

func TestWorkloadCapacity(t *testing.T) {
	enforcing := Options{Mode: Enforce, EnforceWorkloadCapacity: true}
	advertised := func(w *world) {
		cachedLists(cores, "4000")(w)
		w.cached.Status.Capacity = w.cached.Status.Allocatable
	}
	const rejects, warns = "nodefit rejects pod", "without workload capacity"
	for name, test := range map[string]struct {
		options Options
		change  change
		logged  string
	}{
		"missing":        {enforcing, func(*world) {}, rejects},
		"spares victims": {enforcing, critical("cpu=2", cores+"=100"), rejects},
		"advertised":     {enforcing, advertised, ""},
		"cache is behind": {enforcing, func(w *world) {
			w.fresh.Status.Allocatable[cores], w.fresh.Status.Capacity = amounts("x=4000")["x"], w.fresh.Status.Allocatable
		}, ""},
		"API server down":  {enforcing, func(w *world) { w.freshErr = context.DeadlineExceeded }, warns},
		"without the flag": {Options{Mode: Enforce}, func(*world) {}, warns},
		"in shadow":        {Options{Mode: Shadow, EnforceWorkloadCapacity: true}, func(*world) {}, warns},
		"off":              {Options{Mode: Off, EnforceWorkloadCapacity: true}, func(*world) {}, ""},
		"made-up Node":     {enforcing, func(w *world) { w.cached.ResourceVersion = "" }, warns},
		"resize":           {enforcing, resizes, warns},
		"admitted before":  {enforcing, admittedBefore, warns},
		"static":           {enforcing, func(w *world) { w.pod.Annotations = map[string]string{"kubernetes.io/config.source": "file"} }, warns},
	} {
		t.Run(name, func(t *testing.T) {
			disagreed := watch(t, disagreements)
			got, log := worldWith(requests(cores+"=100"), test.change).admit(test.options)
			rejected := got.result.Reason == "WorkloadCapacityMissing"
			if rejected == got.result.Admit || rejected != (test.logged == rejects) || len(got.killed) > 0 || disagreed() != 0 {
				t.Errorf("%+v, with %v disagreements", got, disagreed())
			}
			if !strings.Contains(log, test.logged) || (log == "") != (test.logged == "") {
				t.Errorf("logged %q, want %q", log, test.logged)
			}
		})
	}
}

func TestRejectionIsOneLogLine(t *testing.T) {
	w := worldWith(requests("cpu=2"), sharesPorts, tainted)
	w.cached.Spec.Taints = []v1.Taint{{Key: "line\nbreak", Effect: v1.TaintEffectNoExecute}}
	_, log := w.admit(Options{Mode: Enforce})
	for _, want := range []string{`"name"="new"`, `"reason"="OutOfcpu"`, "Resources: cpu: ", "HostPorts: ", "Taints: ", `{"cpu"=["ns/large=2" "ns/small=1"]}`} {
		if !strings.Contains(log, want) || strings.Count(log, "\n") != 1 {
			t.Errorf("want one line with %s, got %s", want, log)
		}
	}
}

func TestModeFlag(t *testing.T) {
	mode := Enforce
	if err := mode.Set("Shadow"); err == nil || mode != Enforce {
		t.Errorf("a misspelt mode gave %s, %v", mode, err)
	}
	if err := mode.Set("shadow"); err != nil || mode != Shadow {
		t.Errorf("got %s, %v", mode, err)
	}
}

func TestRememberedPodsCountAsFreshOnes(t *testing.T) {
	w, random := mixedWorld(30, "512"), rand.New(rand.NewPCG(1, 1))
	remembering := New(w.collaborators(&effects{}), Options{Mode: Enforce})
	for step := range 200 {
		// A resize or a status update arrives as a copy with the same UID and resourceVersion.
		i := random.IntN(len(w.others))
		changed := w.others[i].DeepCopy()
		lists := []v1.ResourceList{changed.Spec.Containers[0].Resources.Requests, changed.Status.AllocatedResources, changed.Status.Resources.Requests}
		lists[random.IntN(len(lists))][v1.ResourceCPU] = *resource.NewMilliQuantity(random.Int64N(4000), resource.DecimalSI)
		w.others[i] = changed
		random.Shuffle(len(w.others), func(i, j int) { w.others[i], w.others[j] = w.others[j], w.others[i] })

		attrs := w.attrs()
		attrs.OtherPods = attrs.OtherPods[:20+random.IntN(10)]
		// The message has the sum.
		got, want := remembering.Admit(quiet(t), attrs), New(w.collaborators(&effects{}), Options{Mode: Off}).Admit(quiet(t), attrs)
		if got != want || got.Reason != "OutOfcpu" {
			t.Fatalf("step %d: got %+v, want %+v", step, got, want)
		}
	}
}
