package explain

import (
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/lifecycle"
)

func explainAll(t *testing.T, inv *inventory.Inventory, query Query) []Explanation {
	t.Helper()
	explanations, err := Explain(inv, lifecycle.New(), query)
	if err != nil {
		t.Fatal(err)
	}
	return explanations
}

func TestGroupSpeaksForEachMember(t *testing.T) {
	inv := inZone(cluster(), "a")
	unlabelled := inv.Objects.Nodes[0].DeepCopy()
	unlabelled.Name, unlabelled.Labels = "node-b", nil
	inv.Objects.Nodes = append(inv.Objects.Nodes, unlabelled)
	for i := range 24 {
		p := pod(fmt.Sprint("api-", i), 0, selects([]string{"a", "a", "b"}[i%3]), failed("NodeAffinity", ""), ownedBy("ReplicaSet", "api"))
		p.Spec.NodeName = inv.Objects.Nodes[i%2].Name
		inv.Objects.Pods = append(inv.Objects.Pods, p)
	}
	answers := func(e Explanation) string { return fmt.Sprintln(e.Cause, e.Certainty, e.Retry.Answer, e.Loop.Answer) }
	groups := explainAll(t, inv, Query{})
	if len(groups) != 2 {
		t.Errorf("%d groups, want 2", len(groups))
	}
	for _, group := range groups {
		for _, name := range group.Pods {
			if own := explainOne(t, inv, Query{Pod: refNamed(name).name}); answers(own) != answers(group) {
				t.Errorf("%s alone: %sin its group: %s", name, answers(own), answers(group))
			}
		}
	}
}

func TestRunsOfACronJobAreOneGroup(t *testing.T) {
	byCronJob := []metav1.OwnerReference{{Kind: "CronJob", Name: "report", Controller: new(true)}}
	for name, c := range map[string]struct {
		stamp   int
		jobs    bool
		owners  []metav1.OwnerReference
		want    string
		guessed bool
	}{
		"by name":           {stamp: 29000000, want: "3 CronJob/report", guessed: true},
		"by owner":          {stamp: 1, jobs: true, owners: byCronJob, want: "3 CronJob/report"},
		"named like a run":  {stamp: 29000000, jobs: true, want: "1 Job/report-29000000"},
		"named with a date": {stamp: 20260101, want: "1 Job/report-20260101"},
	} {
		inv := cluster(pod("db", 3000))
		for i := range 3 {
			job := fmt.Sprint("report-", c.stamp+i)
			inv.Objects.Pods = append(inv.Objects.Pods, pod(job+"-x2x4k", 2000, rejected(3000), ownedBy("Job", job)))
			if c.jobs {
				inv.Objects.Jobs = append(inv.Objects.Jobs, &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: job, OwnerReferences: c.owners}})
			}
		}
		e := explainAll(t, inv, Query{})[0]
		got, guessed := fmt.Sprint(len(e.Pods), " ", e.Owner), strings.Contains(transcript(e), "likely: by its name")
		if got != c.want || guessed != c.guessed {
			t.Errorf("%s: got %s, guessed %t; want %s, %t", name, got, guessed, c.want, c.guessed)
		}
	}

	table := parse("report-29000000-x2x4k 0/1 OutOfcpu 0 5m\nreport-29000001-b7wqz 0/1 OutOfcpu 0 4m")
	if e := explainOne(t, cluster(), Query{Text: table}); len(e.Pods) != 2 {
		t.Errorf("a table's group has %q", e.Pods)
	}
}

func TestOneLoopIsOneGroup(t *testing.T) {
	inv := cluster(pod("db", 3000))
	for i, suffix := range []string{"bbbbb", "ccccc", "ddddd", "fffff"} {
		// The sums differ by the pods that had just been refused.
		p := pod("api-7d9c-"+suffix, 2000, rejected(3000+int64(i)*700), came(i), ownedBy("ReplicaSet", "api-7d9c"))
		inv.Objects.Pods = append(inv.Objects.Pods, p)
	}
	withEvent(inv, "api-7d9c-bbbbb", eventScheduled, "Successfully assigned shop/api-7d9c-bbbbb to node-a", 0)
	withEvent(inv, "api-7d9c-ccccc", "OutOfcpu", "", 1)
	withEvent(inv, "api-7d9c-ggggg", "OutOfcpu", shortOfCPU, 4) // deleted since
	if e := explainOne(t, inv, Query{}); len(e.Pods) != 5 || e.Pod != "shop/api-7d9c-bbbbb" {
		t.Errorf("example %s of %q", e.Pod, e.Pods)
	}
}

func TestPasteKeepsItsCount(t *testing.T) {
	text := parse("api-x2x4k 0/1 OutOfcpu 0 5m\napi-b7wqz 0/1 OutOfcpu 0 4m\n\nMessage: " + shortOfCPU)
	if e := explainOne(t, cluster(), Query{Text: text}); len(e.Pods) != 2 || e.Refusal.Message != shortOfCPU {
		t.Errorf("pods %q, message %q", e.Pods, e.Refusal.Message)
	}
}
