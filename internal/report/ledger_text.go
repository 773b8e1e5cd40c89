package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// Ledger writes what a node holds. A brief one leaves out who holds it.
func (t *Text) Ledger(ledger *Ledger, brief bool) {
	t.headline("NODE", bold, fmt.Sprintf("%s (kubelet %s, %s)", ledger.Node, cmp.Or(ledger.KubeletVersion, "of unknown version"), ledger.OS))
	_, podsUnknown := ledger.Unreadable[nodestate.SourcePods]
	for i := range ledger.Resources {
		t.account(&ledger.Resources[i], brief, podsUnknown)
	}
	if !brief {
		t.hostPorts(ledger.HostPorts)
		t.topology(ledger.Topology)
		t.paragraph()
	}
	if len(ledger.Pressure) > 0 {
		t.row(failed, "pressure", fmt.Sprint(ledger.Pressure))
	} else if _, unknown := ledger.Unreadable[nodestate.SourceNode]; !unknown && !brief {
		t.row(passed, "pressure", "none")
	}
	if ledger.Unschedulable {
		t.row(warned, "cordon", "the scheduler places nothing here; the kubelet ignores that")
	}
	for _, taint := range ledger.Taints {
		t.row(informs, "taint", (&v1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}).ToString())
	}
	t.partitioning(ledger.Partitioning)
	for _, cause := range slices.Compact(slices.Sorted(maps.Values(ledger.Unreadable))) {
		t.row(doubted, "unknown", cause)
	}
}

func (t *Text) account(account *Account, brief, podsUnknown bool) {
	name := account.Resource
	amount := func(n int64) string { return words.Amount(name, n) }
	switch total := account.Allocatable; {
	case account.Used == 0 && (total == nil || *total == 0 && footprint.IsHugePages(name)):
		return
	case total == nil:
		t.row(warned, string(name), amount(account.Used)+" used; no allocatable is known")
	case podsUnknown:
		t.row(doubted, string(name), fmt.Sprintf("at least %s of %s used", amount(account.Used), amount(*total)))
	case account.Used > *total:
		t.barRow(failed, string(name), fmt.Sprintf("%s of %s used, over by %s", amount(account.Used), amount(*total), amount(account.Used-*total)), account.Used, *total)
	default:
		t.barRow(unmarked, string(name), fmt.Sprintf("%s of %s used, %s free", amount(account.Used), amount(*total), amount(*total-account.Used)), account.Used, *total)
	}
	if !brief && name != v1.ResourcePods {
		t.shares(sharesOf(account.Holders, name))
	}
	if account.SchedulerUsed != nil {
		t.row(warned, "scheduler", fmt.Sprintf("counts %s, not %s", amount(*account.SchedulerUsed), amount(account.Used)))
		var list []share
		for _, d := range account.Disputed {
			list = append(list, share{amount(d.Scheduler), fmt.Sprintf("%s (%s)", d.Pod, d.Cause)})
		}
		t.shares(list)
	}
}

func (t *Text) hostPorts(ports []HostPort) {
	label := "host ports"
	for _, p := range ports {
		t.row(unmarked, label, words.Port(v1.ContainerPort{HostPort: p.Port, Protocol: p.Protocol, HostIP: p.IP})+" "+p.Holder.describe())
		label = ""
	}
}

func (t *Text) partitioning(p *Partitioning) {
	if p == nil {
		return
	}
	for _, problem := range p.Problems {
		t.row(failed, "workload", "partitioning is inconsistent: "+problem)
	}
	switch {
	case len(p.Problems) > 0:
	case p.PinningFile == nil:
		t.row(passed, "workload", "partitioning is consistent on the Node; the pinning file was not looked for")
	default:
		t.row(passed, "workload", "partitioning is consistent")
	}
}
