package lifecycle_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

type licence struct{}

func (licence) String() string { return "no licence" }

func TestDecisionSurvivesJSON(t *testing.T) {
	const (
		port   = `spec: {containers: [{name: app, ports: [{hostPort: 80}], env: [{name: TOKEN, value: hunter2}], resources: {requests: {cpu: 3}}}]}`
		tagged = `spec: {taints: [{key: a, effect: NoExecute}]}`
		gpus   = `{config: {}, checkpoints: {devices: {example.com/gpu: [{id: a}, {id: b}]}}}`
	)
	full, withGPUs := stateOf(tagged, "", pod("old", port)), stateOf(offers("example.com/gpu: 2"), gpus)
	unlicensed := lifecycle.New(lifecycle.With(predicates.Check{Name: "Licence", Run: func(predicates.Input) []predicates.Finding {
		return []predicates.Finding{predicates.Reject("Unlicensed", "no", licence{})}
	}}))
	stock, seen := lifecycle.New(), map[string]bool{}
	for _, c := range []struct {
		decision lifecycle.Decision
		state    *nodestate.State
	}{
		{stock.Admit(pod("new", strings.Replace(port, "hunter2", "own", 1), `spec: {nodeSelector: {zone: a}, nodeName: other}`), full), full},
		{stock.Admit(pod("new", requests("cpu: 2"), static), full), full},
		{stock.Admit(pod("new", sysctl("kernel.sem")), full), full},
		{stock.Admit(pod("new", limits("example.com/gpu: 1")), withGPUs), withGPUs},
		{stock.Admit(pod("new", limits("example.com/gpu: 3")), withGPUs), withGPUs},
		{stock.Resize(pod("old", requests("cpu: 2"), `spec: {tolerations: [{operator: Exists}]}`), full), full},
		{unlicensed.Admit(pod("new"), full), full},
		{lifecycle.Decision{}, full},
	} {
		data, err := json.Marshal(c.decision)
		var read lifecycle.Decision
		if err = errors.Join(err, json.Unmarshal(data, &read)); err != nil {
			t.Fatal(err)
		}
		if got, want := describe(read, c.state), describe(c.decision, c.state); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if strings.Contains(string(data), "hunter2") {
			t.Errorf("another pod's secret is in %s", data)
		}
		for i, f := range c.decision.Findings {
			kind := fmt.Sprintf("%T", f.Evidence)
			if got := fmt.Sprintf("%T", read.Findings[i].Evidence); got != kind && f.Check != "Licence" {
				t.Errorf("%s is read as %s", kind, got)
			}
			seen[kind] = true
		}
	}
	if len(seen) != 9 {
		t.Errorf("the cases have only %v", seen)
	}
}

func describe(d lifecycle.Decision, state *nodestate.State) string {
	after := d.Apply(state)
	text := fmt.Sprintln(d, d.Checks(), d.Resize, names(d.Preempts), names(after.Pods()), after.Used(v1.ResourceCPU), after.Holdings().Assignments())
	for i, f := range d.Findings {
		text += fmt.Sprintln(f.Reason, f.Message(), f.Description(), f.Code(), d.Refusal == &d.Findings[i])
		if shortage, ok := f.Evidence.(predicates.Shortage); ok {
			for _, holder := range shortage.Holders() {
				text += fmt.Sprintln(holder.Pod.Name, holder.Amount)
			}
		}
	}
	return text
}
