package explain

import (
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// podFields is the pod whose fields are being read, from kubectl describe or from a
// piece of YAML or JSON.
type podFields struct {
	block           sighting
	reason, message string
	// kind is the last one seen, at the indentation kindDepth.
	kind      string
	kindDepth int
	// depth is the indentation of the object's metadata. While the lines are below
	// a pod's, inMetadata is set, and nameDepth is that of its own fields.
	depth, nameDepth int
	inMetadata       bool
}

var (
	fieldNames = sets.New("Name", "Namespace", "Node", "Start Time", "Status", "Reason", "Message", "Controlled By",
		"apiVersion", "kind", "metadata", "nodeName", "reason", "message")
	messageField  = regexp.MustCompile(`^\s*(?:Message|(?:- )?"?message"?):\s`)
	describeField = regexp.MustCompile(`^\s*(Name|Namespace|Node|Start Time|Status|Reason|Message|Controlled By):\s+(.*)$`)
	objectField   = regexp.MustCompile(`^(\s*(?:- )?)"?(\w+)"?:(?:\s+['"]?(.*?)['"]?,?)?$`)
)

func (p *parser) field(line string) bool {
	// Few lines are such fields, and the patterns are slow.
	if name, _, ok := strings.Cut(line, ":"); !ok || !p.inMetadata && !fieldNames.Has(strings.TrimSuffix(strings.TrimLeft(name, " \t-\""), `"`)) {
		return false
	}
	if m := describeField.FindStringSubmatch(line); m != nil && indent(line) <= p.margin {
		p.margin = indent(line)
		p.describeField(m[1], m[2])
		return true
	}
	m := objectField.FindStringSubmatch(line)
	return m != nil && p.objectField(len(m[1]), m[2], m[3])
}

func (p *parser) describeField(name, value string) {
	switch name {
	case "Name":
		p.endPod()
		p.block.pod.name = value
	case "Namespace":
		p.block.pod.namespace = value
	case "Node":
		p.block.node, _, _ = strings.Cut(strings.TrimPrefix(value, "<none>"), "/")
	case "Start Time":
		p.block.at, _ = time.Parse(time.RFC1123Z, value) // a zero time is an unknown one
		p.block.roughTime = true
	case "Controlled By":
		if strings.HasPrefix(value, "Node/") {
			p.static = append(p.static, p.block.pod)
		} else {
			p.block.controller = value
		}
	case "Reason":
		p.setStatus(&p.reason, value)
	case "Message":
		p.setStatus(&p.message, value)
	}
}

// objectField reads objects that are cut or mixed with other text, and so cannot be decoded.
func (p *parser) objectField(depth int, name, value string) bool {
	if p.inMetadata = p.inMetadata && depth > p.depth; p.inMetadata && p.nameDepth == 0 {
		p.nameDepth = depth
	}
	switch own := p.inMetadata && depth == p.nameDepth; {
	case name == "apiVersion" && depth <= p.depth:
		p.endPod()
	case name == "kind":
		p.kind, p.kindDepth = value, depth
	case name == "metadata":
		p.endPod()
		p.inMetadata, p.depth, p.nameDepth = p.kind == "" || p.kind == "Pod" || p.kindDepth != depth, depth, 0
	case name == "name" && own:
		p.block.pod.name = value
	case name == "namespace" && own:
		p.block.pod.namespace = value
	case name == "nodeName":
		p.block.node = value
	case name == "reason":
		p.setStatus(&p.reason, value)
	case name == "message":
		p.setStatus(&p.message, value)
	default:
		return false
	}
	return true
}

// setStatus takes a field that comes again for the start of another status.
func (p *parser) setStatus(field *string, value string) {
	if *field != "" {
		p.endStatus()
	}
	*field = value
}

func (p *parser) endPod() {
	p.endStatus()
	p.block = sighting{}
}

func (p *parser) endStatus() {
	if p.reason == "" && p.message == "" {
		return
	}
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
