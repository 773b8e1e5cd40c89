package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Text is what was found in pasted text.
type Text struct {
	sightings  []sighting
	happenings []happening
}

// Empty reports whether the text holds no refusal.
func (t *Text) Empty() bool { return len(t.sightings) == 0 }

// Parse finds the refusals in any mix of bare messages, status fragments, the
// kubelet's log, and the output of kubectl describe pod, get events and get pods.
func Parse(text string) *Text {
	var p parser
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimRight(lines[i], " \t\r")
		// YAML folds a long message over lines that are indented further.
		for depth := indent(line); messageField.MatchString(line) && i+1 < len(lines) && indent(lines[i+1]) > depth && len(line) < maxFolded; i++ {
			line += " " + strings.TrimSpace(lines[i+1])
		}
		p.line(line)
	}
	p.endBlock()
	if len(p.sightings) <= 1 && len(text) < maxFolded {
		p.unwrap(text)
	}
	return &p.Text
}

// maxFolded bounds the length of a message that is put together from lines.
const maxFolded = 4096

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

type parser struct {
	Text
	// block is the pod that kubectl describe is describing, and reason and
	// message are the fields of its status.
	block           sighting
	reason, message string
	// nodeColumn is where a table of pods has its NODE, or 0.
	nodeColumn int
}

func (p *parser) line(line string) {
	if p.logLine(line) || p.field(line) || p.eventRow(line) || p.podRow(line) {
		return
	}
	if refusal, ok := decode(leadingReason(line), line); ok {
		if refusal.Message == strings.TrimSpace(line) && leadingReason(line) != "" {
			refusal.Message = ""
		}
		p.sightings = append(p.sightings, sighting{pod: p.block.pod, refusal: refusal, resize: strings.Contains(line, "Pod resize ")})
	}
}

// leadingReason returns the line if all it holds is a reason.
func leadingReason(line string) string {
	if line = strings.TrimSpace(line); oldReasons[line] != "" || !strings.ContainsAny(line, " \t:") {
		return line
	}
	return ""
}

// unwrap reads a short text as one message that a terminal or a chat broke into lines.
func (p *parser) unwrap(text string) {
	refusal, ok := decode("", text)
	switch {
	case !ok:
	case p.Empty():
		p.sightings = []sighting{{refusal: refusal}}
	case refusal.Kind != KindOther && p.sightings[0].refusal.Kind == KindOther,
		refusal.Figures.Requested != nil && p.sightings[0].refusal.Figures.Requested == nil:
		p.sightings[0].refusal = refusal
	}
}

func (p *parser) happened(h happening) {
	p.happenings = append(p.happenings, h)
	if s, ok := h.sighting(); ok && (h.pod.name != "" || h.node == "") {
		p.sightings = append(p.sightings, s)
	}
}

var (
	messageField  = regexp.MustCompile(`^(?:Message|\s*(?:- )?"?message"?):\s`)
	describeField = regexp.MustCompile(`^(Name|Namespace|Node|Start Time|Reason|Message|Controlled By):\s+(.*)$`)
	statusField   = regexp.MustCompile(`^\s*(?:- )?"?(reason|message)"?:\s+['"]?(.*?)['"]?,?$`)
)

// field reads a field of kubectl describe, or of a status in YAML or JSON.
func (p *parser) field(line string) bool {
	match := describeField.FindStringSubmatch(line)
	if match == nil {
		match = statusField.FindStringSubmatch(line)
	}
	if match == nil {
		return false
	}
	switch value := match[2]; match[1] {
	case "Name":
		p.endBlock()
		p.block = sighting{pod: podRef{name: value}}
	case "Namespace":
		p.block.pod.namespace = value
	case "Node":
		p.block.node, _, _ = strings.Cut(strings.TrimPrefix(value, "<none>"), "/")
	case "Start Time":
		p.block.at, _ = time.Parse(time.RFC1123Z, value) // a zero time is an unknown one
		p.block.roughTime = true
	case "Controlled By":
		p.block.owner = value
	case "Reason", "reason":
		if p.reason != "" {
			p.endBlock()
		}
		p.reason = value
	default:
		if p.message != "" {
			p.endBlock()
		}
		p.message = value
	}
	return true
}

func (p *parser) endBlock() {
	if refusal, ok := decode(p.reason, p.message); ok {
		s := p.block
		s.refusal, s.resize = refusal, p.reason == "Deferred"
		if refusal.fate() != Rejected {
			s.at = time.Time{}
		}
		p.sightings = append(p.sightings, s)
	}
	p.reason, p.message = "", ""
}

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
	tablePod = regexp.MustCompile(`^\s*(?:(\S+)\s+)?(?:pod/)?(\S+)\s+\d+/\d+\s+(Topology Affinity Error|\S+)`)
	cellGap  = regexp.MustCompile(`\s{2,}`)
)

func (p *parser) eventRow(line string) bool {
	if !strings.Contains(line, "Normal") && !strings.Contains(line, "Warning") {
		return false
	}
	if m := tableEvent.FindStringSubmatch(line); m != nil {
		h := happening{at: ago(m[2]), reason: m[3], node: m[6], message: m[7]}
		if strings.EqualFold(m[4], "node") {
			h.node = m[5]
		} else {
			h.pod = podRef{namespace: m[1], name: m[5]}
		}
		p.happened(h)
		return true
	}
	if m := describedEvent.FindStringSubmatch(line); m != nil {
		h := happening{pod: p.block.pod, reason: m[1], at: ago(m[2]), message: m[4]}
		if h.pod.name != "" {
			h.node = cmp.Or(m[3], p.block.node)
		}
		p.happened(h)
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

func (p *parser) podRow(line string) bool {
	if strings.Contains(line, "READY") && strings.Contains(line, "STATUS") {
		p.nodeColumn = max(slices.Index(cellGap.Split(strings.TrimSpace(line), -1), "NODE"), 0)
		return true
	}
	m := tablePod.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	refusal, ok := byReason(m[3])
	if !ok {
		return false
	}
	s := sighting{pod: podRef{namespace: m[1], name: m[2]}, refusal: refusal}
	if cells := cellGap.Split(strings.TrimSpace(line), -1); p.nodeColumn > 0 && p.nodeColumn < len(cells) {
		s.node = strings.TrimPrefix(cells[p.nodeColumn], "<none>")
	}
	p.sightings = append(p.sightings, s)
	return true
}
