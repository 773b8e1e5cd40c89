package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/explain"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/note"
)

// The largest fullAccounts groups get all their statements, and the rest of the
// largest listedGroups their cause.
const fullAccounts, listedGroups = 10, 25

var (
	fateWords = map[explain.Fate]string{
		explain.Rejected: "REJECTED", explain.ResizeRefused: "RESIZE PENDING", explain.Preempted: "PREEMPTED", explain.Evicted: "EVICTED",
	}
	certaintyMarks = map[explain.Certainty]mark{explain.Proved: passed, explain.Likely: {"~", yellow}, explain.Unknown: doubted}
)

// Explanations writes why pods were refused, or that none was, and then what was assumed.
func (t *Text) Explanations(answer ExplainAnswer) {
	explanations := answer.Explanations
	if len(explanations) == 0 {
		t.indented(0, answer.Nothing)
		t.Gaps(answer.Gaps)
	}
	for i := range min(len(explanations), listedGroups) {
		if t.verdictOn(&explanations[i]); i < fullAccounts {
			t.explanation(&explanations[i])
		}
	}
	t.waiting(answer.Waiting)
	t.paragraph()
	for _, n := range answer.Notes.Of(note.Default) {
		t.row(assumes, "assumed", n.Text)
	}
	if len(explanations) > 1 {
		t.groupTotals(explanations)
	}
}

func (t *Text) waiting(waits []explain.Wait) {
	for _, w := range waits[:min(len(waits), listedNames)] {
		t.headline("PENDING", yellow, words.Some(w.Pods, 3))
		t.indented(2, "No kubelet has been asked yet: "+w.String())
	}
	if rest := len(waits) - listedNames; rest > 0 {
		t.paragraph()
		t.indented(0, "-o json has "+words.Count(rest, "more group")+" of Pending pods.")
	}
}

func (t *Text) groupTotals(explanations []explain.Explanation) {
	pods := 0
	for i := range explanations {
		pods += max(len(explanations[i].Pods), 1)
	}
	totals := words.Count(pods, "pod") + " in " + words.Count(len(explanations), "group")
	if len(explanations) > listedGroups {
		totals += fmt.Sprintf(", of which the largest %d are shown", listedGroups)
	}
	t.paragraph()
	t.indented(0, totals+".")
	if len(explanations) > fullAccounts {
		t.indented(0, "Name a pod for its full account, or use -o json for all.")
	}
}

func (t *Text) verdictOn(e *explain.Explanation) {
	subject := cmp.Or(e.Pod, "a pod")
	if e.Node != "" {
		subject += " on " + e.Node
	}
	if !e.Time.IsZero() {
		subject += " at " + e.Time.UTC().Format(time.RFC3339)
	}
	if len(e.Pods) > 1 {
		t.headline(fateWords[e.Fate], red, groupSubject(e))
		t.indented(2, "For example "+subject+":")
	} else {
		t.headline(fateWords[e.Fate], red, subject)
	}
	t.indented(2, strings.Trim(e.Refusal.Reason+": "+e.Refusal.Message, ": "))
	t.paragraph()
	if e.Cause == explain.NotEstablished {
		t.indented(2, "Cause: not established.")
	} else {
		t.indented(2, fmt.Sprintf("Cause (%s): %s.", e.Certainty, e.Cause.Title()))
	}
}

func groupSubject(e *explain.Explanation) string {
	subject := words.Count(len(e.Pods), "pod")
	if e.Owner != "" {
		subject += " of " + e.Owner
	}
	if namespace, _, ok := strings.Cut(e.Pod, "/"); ok {
		subject += " in " + namespace
	}
	if len(e.Nodes) > 0 {
		subject += " on " + words.Some(e.Nodes, 3)
	}
	return subject
}

func (t *Text) explanation(e *explain.Explanation) {
	t.paragraph()
	for _, s := range e.Statements {
		t.statement(statementOf(s))
	}
	t.paragraph()
	t.outlook("retry", e.Retry, map[explain.Answer]string{explain.Yes: "can work", explain.No: "cannot work", explain.Maybe: "unknown"}, explain.No)
	t.outlook("loop", e.Loop, map[explain.Answer]string{explain.Yes: "expected", explain.No: "not expected", explain.Maybe: "unknown"}, explain.Yes)
	t.advice("To know more:", e.Fetch)
	var codes []note.Code
	for _, gap := range e.Gaps {
		if !slices.Contains(codes, gap.Code) && !t.Caution.Accepted.Has(gap.Code) {
			codes = append(codes, gap.Code)
		}
	}
	t.settlingCodes(codes)
	if e.ToFit != "" {
		t.paragraph()
		t.indented(2, "To fit: "+e.ToFit+".")
	}
	t.advice("To stop the loop:", e.Stop)
	t.advice("To clear the Failed pods:", e.Clear[:min(len(e.Clear), 1)])
	if len(e.Clear) > 1 {
		t.indented(4, "-o json has the commands for the rest.")
	}
}

func (t *Text) advice(title string, commands []string) {
	if len(commands) > 0 {
		t.paragraph()
		t.indented(2, title)
	}
	for _, command := range commands {
		t.command(4, command)
	}
}

func (t *Text) statement(s Statement) {
	t.row(certaintyMarks[s.Certainty], string(s.Certainty), s.Text)
	if s.Resource == v1.ResourcePods && len(s.Holders) > 0 {
		var names []string
		for _, holder := range s.Holders {
			names = append(names, holder.Pod)
		}
		t.indented(textColumn+2, words.Some(names, listedNames))
	}
	t.holders(s.Holders, s.Resource)
	var list []share
	for _, part := range s.Shares[:min(len(s.Shares), 2*listedNames)] {
		list = append(list, share{words.Amount(s.Resource, part.Amount), part.Pod + " (" + part.Why + ")"})
	}
	if rest := len(s.Shares) - len(list); rest > 0 {
		list = append(list, share{"", words.Count(rest, "more pod")})
	}
	t.shares(list)
	if s.Topology != nil {
		t.topology(s.Topology)
	}
}

func (t *Text) outlook(label string, f explain.Forecast, answers map[explain.Answer]string, bad explain.Answer) {
	m := informs
	switch f.Answer {
	case "":
		return
	case bad:
		m = warned
	case explain.Maybe:
		m = doubted
	}
	t.row(m, label, answers[f.Answer]+": "+f.Text)
}
