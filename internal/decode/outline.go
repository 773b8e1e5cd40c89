package decode

import "errors"

// Errors for valid JSON of another type than was asked for.
var (
	ErrNotObject = errors.New("not an object")
	ErrNotList   = errors.New("not a list")
)

// Validate checks that data is one JSON value within the nesting limit.
func Validate(data []byte) error {
	s := scanner{data: data}
	s.skip()
	return s.finish()
}

// Members calls visit with each member of a JSON object, duplicates included.
// If visit returns false, the rest is neither visited nor validated.
func Members(data []byte, visit func(name, value []byte) bool) error {
	s := scanner{data: data}
	if s.peek() != '{' {
		return validOr(data, ErrNotObject)
	}
	for more := s.enter('}'); more; more = s.next('}') {
		name, _ := s.key()
		if value := s.skip(); s.err == nil && !visit(name, value) {
			return nil
		}
	}
	return s.finish()
}

// Elements calls visit with each element of a JSON array.
func Elements(data []byte, visit func(element []byte)) error {
	s := scanner{data: data}
	if s.peek() != '[' {
		return validOr(data, ErrNotList)
	}
	for more := s.enter(']'); more; more = s.next(']') {
		if element := s.skip(); s.err == nil {
			visit(element)
		}
	}
	return s.finish()
}

// String returns the value of a JSON string, and "" for any other value.
func String(value []byte) string {
	s := scanner{data: value}
	if s.peek() != '"' {
		return ""
	}
	return string(s.text())
}

func validOr(data []byte, otherwise error) error {
	if err := Validate(data); err != nil {
		return err
	}
	return otherwise
}

// CountValues counts the members and elements, at every depth, of valid JSON. No
// change of layout, order or format alters the count, and every lost line does.
func CountValues(data []byte) (count int) {
	s := scanner{data: data}
	s.countValues(&count)
	return count
}

func (s *scanner) countValues(count *int) {
	switch s.peek() {
	case '{':
		for more := s.enter('}'); more; more = s.next('}') {
			s.key()
			*count++
			s.countValues(count)
		}
	case '[':
		for more := s.enter(']'); more; more = s.next(']') {
			*count++
			s.countValues(count)
		}
	default:
		s.skip()
	}
}
