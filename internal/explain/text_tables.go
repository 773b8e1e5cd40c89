package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	agePattern    = `(\d\w*|<\w+>)(?: \(x\d+ over \S+\))?`
	reasonPattern = `(?:Normal|Warning)\s+(Topology Affinity Error|\S+)`
)

var (
	// [NAMESPACE] LAST-SEEN TYPE REASON OBJECT [SUBOBJECT SOURCE] MESSAGE
	tableEvent = regexp.MustCompile(`^\s*(?:(\S+)\s+)??` + agePattern + `\s+` + reasonPattern + `\s+((?i:pod|node))/(\S+)\s*(?:spec\.\S+\s+)?(?:kubelet, (\S+)\s+)?(.*)$`)
	// TYPE REASON AGE FROM MESSAGE
	describedEvent = regexp.MustCompile(`^\s*` + reasonPattern + `\s+` + agePattern + `\s+(?:kubelet, (\S+)|\S+)\s+(.*)$`)
	// [NAMESPACE] NAME READY STATUS ...
	tablePod = regexp.MustCompile(`^[\s>]*(?:(\S+)\s+)?(?:pod/)?(\S+)\s+\d+/\d+\s+(Topology Affinity Error|\S+)`)
	// podMention is a pod's name in a line of no known form.
	podMention = regexp.MustCompile(`(?:^|\s)[Pp]od(?:/|="?)([a-z0-9][a-z0-9./-]*)`)
	cellGap    = regexp.MustCompile(`\s{2,}|\t`)
)

func (p *parser) eventRow(line string) bool {
	if !strings.Contains(line, "Normal") && !strings.Contains(line, "Warning") {
		return false
	}
	if m := tableEvent.FindStringSubmatch(line); m != nil {
		e := event{at: ago(m[2]), reason: m[3], node: m[6], message: m[7]}
		if strings.EqualFold(m[4], "node") {
			e.node = m[5]
		} else {
			e.pod = podRef{namespace: m[1], name: m[5]}
		}
		p.addEvent(e)
		return true
	}
	if m := describedEvent.FindStringSubmatch(line); m != nil {
		e := event{pod: p.block.pod, reason: m[1], at: ago(m[2]), message: m[4]}
		if e.pod.name != "" {
			e.node = cmp.Or(m[3], p.block.node)
		}
		p.addEvent(e)
		return true
	}
	return false
}

// ago puts an age on a clock that is off the calendar. Ages in hours or days are
// too coarse to put events in order, and give a zero time.
func ago(age string) time.Time {
	d, err := time.ParseDuration(age)
	if err != nil || strings.HasSuffix(age, "h") {
		return time.Time{}
	}
	return time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC).Add(-d)
}

// podRow reads kubectl get pods: its usual columns with or without headings, and
// custom ones by their headings.
func (p *parser) podRow(line string) bool {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "NAME") {
		p.columns = cellGap.Split(line, -1)
		return true
	}
	var cells []string
	if p.columns != nil {
		cells = cellGap.Split(line, len(p.columns))
	}
	cell := func(heading string) string {
		if i := slices.Index(p.columns, heading); i >= 0 && len(cells) == len(p.columns) {
			return strings.TrimPrefix(cells[i], "<none>")
		}
		return ""
	}
	pod, reason := podRef{namespace: cell("NAMESPACE"), name: cell("NAME")}, cmp.Or(cell("REASON"), cell("STATUS"))
	if strings.Contains(line, "/") {
		if m := tablePod.FindStringSubmatch(line); m != nil {
			pod, reason = podRef{namespace: m[1], name: m[2]}, m[3]
		}
	}
	if pod.name == "" {
		return false
	}
	refusal, ok := decode(reason, cell("MESSAGE"))
	if ok {
		p.sightings = append(p.sightings, sighting{pod: pod, node: cell("NODE"), refusal: refusal})
	}
	return ok
}
