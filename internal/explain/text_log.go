package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// origin is where and when a line was logged. Either may be unknown.
type origin struct {
	host string
	at   time.Time
}

// logEntry is a line of the kubelet's log, in whichever format.
type logEntry struct {
	origin
	text string
	// values holds a structured line's pairs. A pod is "namespace/name".
	values map[string]string
}

var (
	klogHeader = regexp.MustCompile(`\b[IWEF](\d{4} \d\d:\d\d:\d\d)\.\d+\s+\d+ \S+:\d+\] `)
	klogPair   = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*"|\[[^\]]*\]|\S+)`)
	// syslogHeader ends in "TIME HOST UNIT[PID]: ".
	syslogHeader = regexp.MustCompile(`(\S+) (\S+) \S+\[\d+\]: $`)
	// unstructuredPod is how old kubelets wrote a pod: name_namespace(uid).
	unstructuredPod = regexp.MustCompile(`([a-z0-9.-]+)_([a-z0-9-]+)\(([\w-]+)\)`)
)

// logClues are in every log line that logEntry reads. A journal is long, and few lines matter.
var logClues = []string{"Started kubelet", "Killing container", "Event occurred", "Preempting pod", "Failed to admit", "admission denied", "Resize cannot", "Predicate failed", "unexpected", `source="file"`, `source="http"`}

func (p *parser) klogLine(line string) bool {
	if !strings.Contains(line, ".go:") {
		return false
	} else if !slices.ContainsFunc(logClues, func(clue string) bool { return strings.Contains(line, clue) }) {
		return true
	}
	header := klogHeader.FindStringSubmatchIndex(line)
	if header == nil {
		return false
	}
	entry := readKlogBody(line[header[1]:])
	if entry.origin = syslogOrigin(line[:header[0]]); entry.at.IsZero() {
		entry.at, _ = time.Parse("0102 15:04:05", line[header[2]:header[3]]) // a zero time is an unknown one
	}
	p.logEntry(entry)
	return true
}

func syslogOrigin(prefix string) origin {
	if !strings.HasSuffix(prefix, "]: ") {
		return origin{} // the pattern is slow to fail
	}
	if m := syslogHeader.FindStringSubmatch(prefix); m != nil {
		return origin{m[2], timestamp(m[1])}
	}
	return origin{}
}

func readKlogBody(body string) logEntry {
	entry := logEntry{text: body, values: map[string]string{}}
	quoted, err := strconv.QuotedPrefix(body)
	if err != nil {
		return entry
	}
	entry.text = unquote(quoted)
	for _, pair := range klogPair.FindAllStringSubmatch(body[len(quoted):], -1) {
		entry.values[pair[1]] = unquote(pair[2])
	}
	return entry
}

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text
}

// list returns the items of a value such as ["a","b"] or [a b].
func (e logEntry) list(key string) []string {
	return strings.FieldsFunc(e.values[key], func(r rune) bool { return strings.ContainsRune(`[]", `, r) })
}

func (e logEntry) pod() podRef {
	if m := unstructuredPod.FindStringSubmatch(cmp.Or(e.values["pod"], e.text)); m != nil {
		return podRef{m[2], m[1], types.UID(m[3])}
	}
	ref := refNamed(cmp.Or(e.values["pod"], e.values["object"]))
	ref.uid = types.UID(e.values["podUID"])
	return ref
}

func (p *parser) logEntry(e logEntry) {
	s := sighting{pod: e.pod(), node: e.host, at: e.at, resize: e.values["operation"] == "resize"}
	var ok bool
	switch e.text {
	case "Started kubelet":
		p.addEvent(event{node: e.host, reason: eventStarting, message: e.text, at: e.at})
	case "Killing container with a grace period":
		p.addEvent(event{pod: s.pod, node: e.host, reason: eventKilling, at: e.at})
	case "SyncLoop ADD":
		if source := e.values["source"]; source == "file" || source == "http" {
			for _, name := range e.list("pods") {
				p.static = append(p.static, refNamed(name))
			}
		}
	case "Event occurred":
		if e.values["kind"] == "Pod" {
			p.addEvent(event{s.pod, e.host, e.values["reason"], e.values["message"], e.at})
		}
	case "Preempting pod to free up resources":
		s.refusal, ok = byReason("Preempting")
		s.preemptor = e.values["requestingPod"]
	case "Failed to admit pod to node":
		s.refusal, ok = decode("", "The node had condition: ["+strings.Join(e.list("nodeCondition"), " ")+"].")
	case "Pod admission denied":
		s.refusal, _ = decode(e.values["reason"], e.values["message"])
		ok = true
	case "Resize cannot be accommodated":
		s.refusal, _ = decode(e.values["reason"], e.values["message"])
		s.resize, ok = true, true
	default:
		// Other lines quote a refusal without saying whose it was, or for whom it was final.
		if s.pod.name != "" && (strings.HasPrefix(e.text, "Predicate failed on Pod") || strings.HasPrefix(e.text, "Failed to admit pod")) {
			s.refusal, ok = decode("", cmp.Or(e.values["err"], e.values["message"], e.text))
		}
	}
	if ok {
		p.sightings = append(p.sightings, s)
	}
}
