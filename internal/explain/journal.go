package explain

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// logEntry is a line of the kubelet's log, in whichever format.
type logEntry struct {
	host string
	at   time.Time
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
var logClues = []string{"Started kubelet", "Killing container", "Event occurred", "Preempting pod", "Failed to admit", "admission denied", "Resize cannot", "Predicate failed", "unexpected"}

func (p *parser) logLine(line string) bool {
	if strings.Contains(line, ".go:") && !slices.ContainsFunc(logClues, func(clue string) bool { return strings.Contains(line, clue) }) {
		return true
	}
	entry, ok := readLogEntry(line)
	if ok {
		p.logEntry(entry)
	}
	return ok
}

func readLogEntry(line string) (entry logEntry, ok bool) {
	start := strings.Index(line, `{"`)
	if start >= 0 {
		entry, ok = readJSONEntry(line[start:])
	}
	if !ok {
		header := klogHeader.FindStringSubmatchIndex(line)
		if header == nil {
			return entry, false
		}
		start, entry = header[0], readKlogBody(line[header[1]:])
		entry.at, _ = time.Parse("0102 15:04:05", line[header[2]:header[3]]) // a zero time is an unknown one
	}
	if m := syslogHeader.FindStringSubmatch(line[:start]); m != nil {
		entry.host = m[2]
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if at, err := time.Parse(layout, m[1]); err == nil {
				entry.at = at
			}
		}
	}
	return entry, true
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

// readJSONEntry reads the kubelet's JSON format, or a line of journalctl -o json.
func readJSONEntry(line string) (logEntry, bool) {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(line), &members) != nil {
		return logEntry{}, false
	}
	values := make(map[string]string, len(members))
	for key, raw := range members {
		var object struct{ Namespace, Name string }
		var text string
		switch {
		case json.Unmarshal(raw, &text) == nil:
			values[key] = text
		case json.Unmarshal(raw, &object) == nil:
			values[key] = podRef{namespace: object.Namespace, name: object.Name}.String()
		default:
			values[key] = string(raw)
		}
	}
	if inner, ok := values["MESSAGE"]; ok {
		entry, _ := readLogEntry(inner)
		entry.host = values["_HOSTNAME"]
		if micros, err := strconv.ParseInt(values["__REALTIME_TIMESTAMP"], 10, 64); err == nil {
			entry.at = time.UnixMicro(micros)
		}
		return entry, true
	}
	entry := logEntry{text: values["msg"], values: values}
	if millis, err := strconv.ParseFloat(values["ts"], 64); err == nil {
		entry.at = time.UnixMilli(int64(millis))
	}
	return entry, entry.text != ""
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
		p.happened(happening{node: e.host, reason: eventStarting, message: e.text, at: e.at})
	case "Killing container with a grace period":
		p.happened(happening{pod: s.pod, node: e.host, reason: eventKilling, at: e.at})
	case "Event occurred":
		if e.values["kind"] == "Pod" {
			p.happened(happening{s.pod, e.host, e.values["reason"], e.values["message"], e.at})
		}
	case "Preempting pod to free up resources":
		s.refusal, ok = byReason("Preempting")
		s.preemptor = e.values["requestingPod"]
	case "Failed to admit pod to node":
		s.refusal, ok = decode("", "The node had condition: "+strings.NewReplacer(`"`, "", ",", " ").Replace(e.values["nodeCondition"])+".")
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
