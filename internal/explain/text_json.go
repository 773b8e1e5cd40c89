package explain

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
)

// The members in which journalctl, container runtimes and log services export a
// line and its time.
var (
	lineMembers = []string{"MESSAGE", "log", "message", "@message", "textPayload", "line"}
	timeMembers = []string{"__REALTIME_TIMESTAMP", "timestamp", "@timestamp", "time", "ts", "_time", "Timestamp", "TimeGenerated"}
)

// maxEnvelopes bounds how deep a service may have wrapped its entries.
const maxEnvelopes = 8

// recordLine gathers a JSON object that is spread over lines.
func (p *parser) recordLine(line string) bool {
	body := line[indent(line):]
	if p.record.Len() == 0 && body != "{" {
		return false
	}
	p.record.WriteString(line + "\n")
	if strings.HasPrefix(body, "}") && indent(line) <= indent(p.record.String()) || p.record.Len() > maxLineBytes {
		p.endRecord()
	}
	return true
}

func (p *parser) endRecord() {
	record := p.record.String()
	p.record.Reset()
	if p.endFold(); p.exported([]byte(strings.TrimRight(record, ",\n")), origin{}, 0) {
		return
	}
	for line := range strings.Lines(record) {
		p.unfold(strings.TrimSuffix(line, "\n"))
	}
}

func (p *parser) jsonLine(line string) bool {
	start := strings.Index(line, `{"`)
	if start < 0 || strings.HasSuffix(line[:start], "=") && strings.Contains(line[:start], ".go:") { // the latter is a value in a klog line
		return false
	} else if strings.HasPrefix(line, "[{") {
		start = 0
	}
	return p.exported([]byte(strings.TrimRight(line[start:], ",")), syslogOrigin(line[:start]), 0)
}

// exported reads the log entries in a JSON value, and reports whether it has any.
func (p *parser) exported(value []byte, from origin, depth int) (found bool) {
	var parts []json.RawMessage
	var members map[string]json.RawMessage
	// Whatever a service calls the member, klog's header shows the kubelet's line.
	if text := scalar(value); depth > 0 && text != "" {
		if found = klogHeader.MatchString(text); found {
			p.exportedLine(strings.TrimSpace(text), from)
		}
		return found
	}
	if depth == maxEnvelopes || json.Unmarshal(value, &members) != nil && json.Unmarshal(value, &parts) != nil {
		return false
	}
	first := func(names ...string) string {
		if i := slices.IndexFunc(names, func(name string) bool { return members[name] != nil }); i >= 0 {
			return scalar(members[names[i]])
		}
		return ""
	}
	from = origin{cmp.Or(first("_HOSTNAME"), from.host), cmp.Or(timestamp(first(timeMembers...)), from.at)}
	switch line := first(lineMembers...); {
	case first("msg") != "":
		entry := logEntry{origin: from, text: first("msg"), values: map[string]string{}}
		for name, member := range members {
			entry.values[name] = logValue(member)
		}
		p.logEntry(entry)
		return true
	case members["involvedObject"] != nil:
		var stored v1.Event
		if found = json.Unmarshal(value, &stored) == nil; found {
			p.addEvent(eventOf(&stored))
		}
		return found
	case members["apiVersion"] != nil || members["metadata"] != nil && members["status"] != nil:
		return false // an object, and no envelope
	case first("reason") != "":
		p.endStatus()
		// Any program may log a reason, so its words are kept only if they are a kubelet's.
		if _, known := decode("", first("message")); known {
			p.message = first("message")
		}
		p.reason = first("reason")
		p.endStatus()
		return true
	case line != "":
		p.exportedLine(strings.TrimSpace(line), from)
		return true
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, members[name])
	}
	for _, part := range parts {
		found = p.exported(part, from, depth+1) || found
	}
	return found
}

// exportedLine gives what a line holds the time and host of its envelope.
func (p *parser) exportedLine(line string, from origin) {
	sightings, events := len(p.sightings), len(p.events)
	p.line(line)
	for i := sightings; i < len(p.sightings); i++ {
		s := &p.sightings[i]
		s.node, s.at = cmp.Or(s.node, from.host), cmp.Or(from.at, s.at)
	}
	for i := events; i < len(p.events); i++ {
		e := &p.events[i]
		e.node, e.at = cmp.Or(e.node, from.host), cmp.Or(from.at, e.at)
	}
}

// scalar returns a string's or a number's text, and "" for any other value.
func scalar(value json.RawMessage) string {
	var text string
	var number json.Number
	if json.Unmarshal(value, &text) != nil && json.Unmarshal(value, &number) == nil {
		return number.String()
	}
	return text
}

// logValue spells a value of the kubelet's JSON format as its text format does.
func logValue(value json.RawMessage) string {
	var list []json.RawMessage
	var object struct{ Namespace, Name string }
	switch text := scalar(value); {
	case text != "":
		return text
	case json.Unmarshal(value, &object) == nil:
		return podRef{namespace: object.Namespace, name: object.Name}.String()
	case json.Unmarshal(value, &list) != nil || slices.ContainsFunc(list, func(item json.RawMessage) bool { return item[0] == '[' }):
		return ""
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = logValue(item)
	}
	return "[" + strings.Join(items, " ") + "]"
}

// timestamp reads RFC 3339, or a count since 1970 of anything from seconds to
// nanoseconds. A zero time is an unknown one.
func timestamp(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	count, _ := strconv.ParseFloat(text, 64)
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := count / perSecond; seconds > 1e9 && seconds < 1e10 {
			return time.UnixMilli(int64(count * 1e3 / perSecond))
		}
	}
	return time.Time{}
}
