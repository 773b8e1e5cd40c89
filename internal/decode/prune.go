package decode

import "github.com/nodefit/nodefit/internal/apicompat"

// pruner copies the allowed part of a JSON value. Replicas that differ only in
// what is dropped come out byte for byte alike, and so can share memory.
type pruner struct {
	scanner
	out     []byte
	dropped []apicompat.Field
}

// value reports whether the value has a member that qualifies it for its list.
// A value of the wrong type is copied whole, for the binder to complain about.
func (p *pruner) value(plan *plan) (qualified bool) {
	switch first := p.peek(); {
	case plan.shape == pointerShape:
		return p.value(plan.element)
	case plan.shape == structShape && first == '{':
		return p.object(plan)
	case plan.shape == listShape && first == '[':
		p.list(plan)
	case plan.shape == mapShape && first == '{':
		p.entries(plan)
	default:
		p.out = append(p.out, p.skip()...)
	}
	return true
}

func (p *pruner) object(plan *plan) (qualified bool) {
	p.out = append(p.out, '{')
	for more := p.enter('}'); more; more = p.next('}') {
		name, quoted := p.key()
		switch m := plan.members[string(name)]; {
		case m == nil && plan.lacks(name):
			p.dropped = plan.drop(p.dropped, name, p.skip())
		case m == nil:
			// The binder judges whether the name is a misspelling.
			p.skip()
			p.out = append(append(p.out, quoted...), ":0,"...)
		case m.plan == nil:
			p.skip()
		default:
			qualified = qualified || m.qualifies && p.peek() != 'n'
			p.out = append(append(p.out, quoted...), ':')
			p.value(m.plan)
			p.out = append(p.out, ',')
		}
	}
	p.close('}')
	return qualified
}

func (p *pruner) list(plan *plan) {
	keepAll := plan.fields == nil || len(plan.fields.OnlyWith) == 0
	p.out = append(p.out, '[')
	for more := p.enter(']'); more; more = p.next(']') {
		start, null := len(p.out), p.peek() == 'n'
		if qualified := p.value(plan.element); keepAll || qualified && !null {
			p.out = append(p.out, ',')
		} else {
			p.out = p.out[:start]
		}
	}
	p.close(']')
}

func (p *pruner) entries(plan *plan) {
	p.out = append(p.out, '{')
	for more := p.enter('}'); more; more = p.next('}') {
		name, quoted := p.key()
		if value := p.skip(); plan.fields == nil || plan.fields.Key(string(name)) {
			p.out = append(append(append(append(p.out, quoted...), ':'), value...), ',')
		}
	}
	p.close('}')
}

// close ends an object or list, whose every entry was followed by a comma.
func (p *pruner) close(bracket byte) {
	if last := len(p.out) - 1; p.out[last] == ',' {
		p.out = p.out[:last]
	}
	p.out = append(p.out, bracket)
}
