package explain

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/note"
)

// Limits on a Text.
const (
	maxLineBytes = 32 << 20
	maxTextBytes = 1 << 30
	maxFindings  = 200_000
	// maxUsefulLine is how much of a line is looked at, unless it is JSON.
	maxUsefulLine = 16 << 10
	// maxMessage bounds a message, and the text that is put together into one.
	maxMessage = 4096
)

// Text is what was found in pasted text. The zero value is empty.
type Text struct {
	sightings []sighting
	events    []event
	// pods are those that were given as objects.
	pods []*v1.Pod
	// static names the pods that the kubelet's log shows to come from its manifests.
	static []podRef
	bytes  int
}

// Empty reports whether the text holds no refusal.
func (t *Text) Empty() bool { return len(t.sightings) == 0 }

// Read finds the refusals in any mix of bare messages, status fragments, the
// kubelet's log, and the output of kubectl describe pod, get events and get pods.
// decoded holds the objects in the same text, or is nil.
func (t *Text) Read(r io.Reader, decoded *objects.Set) error {
	p := parser{margin: maxUsefulLine}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		blank := len(data) - len(bytes.TrimLeft(data, "\r\n"))
		advance, line, err := bufio.ScanLines(data[blank:], atEOF)
		if t.bytes += blank + advance; t.bytes > maxTextBytes {
			err = fmt.Errorf("the text is larger than the limit of %d MiB", maxTextBytes>>20)
		}
		return blank + advance, line, err
	})
	var start strings.Builder
	for lines.Scan() {
		line := lines.Text()
		if start.Len() < maxMessage {
			start.WriteString(line[:min(len(line), maxMessage)] + "\n")
		}
		if p.next(line); t.findings()+p.findings() > maxFindings {
			return fmt.Errorf("more than the limit of %d refusals and events; give a part of it, as with journalctl --since", maxFindings)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", maxLineBytes>>20)
	} else if err != nil {
		return err
	}
	if p.end(); len(p.sightings) <= 1 && start.Len() < maxMessage {
		p.unwrap(start.String())
	}
	if decoded != nil {
		p.addObjects(decoded)
	}
	t.sightings, t.events = append(t.sightings, p.sightings...), append(t.events, p.events...)
	t.pods, t.static = append(t.pods, p.pods...), append(t.static, p.static...)
	return nil
}

func (t *Text) findings() int { return len(t.sightings) + len(t.events) + len(t.static) }

// addObjects takes the refusals from objects. Those that their lines gave with no
// name are the same ones.
func (t *Text) addObjects(set *objects.Set) {
	if !slices.ContainsFunc([]note.Code{note.HarmlessText, note.SkippedText, note.PartialPods}, set.Notes.Has) {
		t.sightings, t.events = nil, nil // the text is nothing but these objects, whose other fields say nothing
	}
	fromLines := len(t.sightings)
	for _, stored := range set.Events {
		t.addEvent(eventOf(stored))
	}
	for _, pod := range set.Pods {
		if s, ok := sightingIn(pod); ok {
			t.sightings = append(t.sightings, s)
		}
	}
	if t.pods = set.Pods; len(t.sightings) > fromLines {
		t.sightings = slices.DeleteFunc(t.sightings, func(s sighting) bool { return s.pod.name == "" })
	}
}

func (t *Text) addEvent(e event) {
	t.events = append(t.events, e)
	if s, ok := e.sighting(); ok && (e.pod.name != "" || e.node == "") {
		t.sightings = append(t.sightings, s)
	}
}

// parser reads one text, line by line.
type parser struct {
	Text
	podFields
	// margin is the indentation of kubectl describe's own fields.
	margin int
	// folded is a message field that may go on in the next line.
	folded string
	// record holds the lines of a JSON object that has not ended yet.
	record strings.Builder
	// columns are the headings of the table of pods that is being read.
	columns []string
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func (p *parser) next(line string) {
	if line = strings.TrimRight(line, " \t\r"); line != "" && !p.recordLine(line) {
		p.unfold(line)
	}
}

// unfold joins a message that YAML spreads over lines that are indented further.
func (p *parser) unfold(line string) {
	if p.folded != "" && indent(line) > indent(p.folded) && len(p.folded) < maxMessage {
		p.folded += " " + strings.TrimSpace(line)
		return
	}
	if p.endFold(); strings.Contains(line, "essage") && messageField.MatchString(line) {
		p.folded = line
	} else {
		p.line(line)
	}
}

func (p *parser) endFold() {
	if line := p.folded; line != "" {
		p.folded = ""
		p.line(line)
	}
}

func (p *parser) end() {
	p.endRecord()
	p.endFold()
	p.endStatus()
}

// shortestUsefulLine is "name:" and a letter.
const shortestUsefulLine = 6

func (p *parser) line(line string) {
	if len(line) < shortestUsefulLine || p.jsonLine(line) {
		return
	}
	if line = line[:min(len(line), maxUsefulLine)]; !p.klogLine(line) && !p.field(line) && !p.eventRow(line) && !p.podRow(line) {
		p.bareLine(line)
	}
}

func (p *parser) bareLine(line string) {
	reason := loneReason(line)
	if reason != "" {
		line = ""
	}
	if refusal, ok := decode(reason, line); ok {
		if refusal.Kind == KindOther { // its end is not known, and what follows a quote is not the kubelet's
			refusal.Message, _, _ = strings.Cut(refusal.Message, `"`)
		}
		s := sighting{pod: p.block.pod, refusal: refusal, resize: strings.Contains(line, "Pod resize ")}
		if m := podMention.FindStringSubmatch(line); m != nil {
			s.pod = refNamed(m[1])
		}
		p.sightings = append(p.sightings, s)
	} else if strings.HasSuffix(line, "Starting kubelet.") || strings.HasSuffix(line, "Started kubelet") {
		p.addEvent(event{reason: eventStarting, message: "kubelet"})
	}
}

// loneReason returns the line if all it can hold is a reason.
func loneReason(line string) string {
	if line = strings.TrimSpace(line); oldReasons[line] != "" || !strings.ContainsAny(line, " \t:") {
		return line
	}
	return ""
}

// unwrap reads a short text as one message that a terminal or a chat broke into
// lines. A message with no known end would take in all that follows it.
func (p *parser) unwrap(text string) {
	refusal, ok := decode("", text)
	switch {
	case !ok || refusal.Kind == KindOther || refusal.Kind == KindAppArmor:
	case p.Empty():
		p.sightings = []sighting{{refusal: refusal}}
	case p.sightings[0].refusal.Kind == KindOther, refusal.Figures.Requested != nil && p.sightings[0].refusal.Figures.Requested == nil:
		p.sightings[0].refusal = refusal
	}
}
