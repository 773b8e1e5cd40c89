package yamljson

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func appendScalar(out []byte, node *yaml.Node) ([]byte, error) {
	text := []byte(node.Value)
	if node.Style == 0 {
		return appendPlain(out, text), nil
	}
	switch node.Tag {
	case "!!int", "!!float", "!!bool", "!!null":
		if out, ok := appendLiteral(out, text); ok {
			return out, nil
		}
		return nil, &Error{node.Line, fmt.Errorf("invalid YAML: the value is not a %s", node.Tag)}
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(node.Value)
		if err != nil {
			return nil, &Error{node.Line, errors.New("invalid YAML: a !!binary value is not base64")}
		}
		return appendString(out, decoded), nil
	default:
		return appendString(out, text), nil
	}
}

// appendPlain appends an unquoted scalar.
func appendPlain(out, text []byte) []byte {
	if out, ok := appendLiteral(out, text); ok {
		return out
	}
	return appendString(out, text)
}

// appendLiteral appends the null, boolean or number that an unquoted scalar
// stands for in YAML 1.1, and reports false if it is a string.
func appendLiteral(out, text []byte) ([]byte, bool) {
	switch string(text) {
	case "", "~", "null", "Null", "NULL":
		return append(out, "null"...), true
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return append(out, "true"...), true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return append(out, "false"...), true
	}
	if c := text[0]; c > '9' || c < '+' || !mayBeNumber(text) {
		return out, false
	}
	return appendNumber(out, text)
}

// mayBeNumber cheaply rules out quantities, addresses and UIDs.
func mayBeNumber(text []byte) bool {
	dots, dashes := 0, 0
	for _, c := range text {
		switch lower := c | 0x20; {
		case c == '.':
			dots++
		case c == '-':
			dashes++
		case '0' <= c && c <= '9', 'a' <= lower && lower <= 'f', lower == 'x', lower == 'o', c == '_', c == '+':
		default:
			return false
		}
	}
	return dots <= 1 && dashes <= 2
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

func appendNumber(out, text []byte) ([]byte, bool) {
	digits := strings.ReplaceAll(string(text), "_", "")
	if n, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return strconv.AppendInt(out, n, 10), true
	}
	if n, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return strconv.AppendUint(out, n, 10), true
	}
	if !decimal.MatchString(digits) {
		return out, false
	}
	if text[0] == '.' {
		digits = string(text)
	}
	f, err := strconv.ParseFloat(digits, 64)
	mantissa, _, _ := strings.Cut(strings.ToLower(digits), "e")
	// A number too small for a float stays text rather than becoming 0.
	if err != nil || f == 0 && strings.ContainsAny(mantissa, "123456789") {
		return out, false
	}
	number, err := json.Marshal(f)
	return append(out, number...), err == nil
}

func appendString(out, text []byte) []byte {
	return append(appendEscaped(append(out, '"'), text), '"')
}

var needsEscape = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\'
	}
	return table
}()

func appendEscaped(out, text []byte) []byte {
	const hex = "0123456789abcdef"
	start := 0
	for i, c := range text {
		if !needsEscape[c] {
			continue
		}
		out = append(out, text[start:i]...)
		start = i + 1
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(out, text[start:]...)
}
