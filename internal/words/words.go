// Package words formats values for people.
package words

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// Amount writes an amount in the kubelet's unit the way people write it in a
// manifest: 250m, 1.5, 64Mi. Byte sizes keep two decimals, rounded down.
func Amount(name v1.ResourceName, amount int64) string {
	switch {
	case amount < 0:
		return "-" + Amount(name, -amount)
	case name == v1.ResourceCPU && amount > 0 && amount < 1000:
		return fmt.Sprintf("%dm", amount)
	case name == v1.ResourceCPU:
		return trimZeros(fmt.Sprintf("%d.%03d", amount/1000, amount%1000))
	case footprint.IsBytes(name):
		for i, suffix := range [...]string{"Ei", "Pi", "Ti", "Gi", "Mi", "Ki"} {
			if shift := 60 - 10*i; amount>>shift > 0 {
				hundredths := int64(float64(amount&(1<<shift-1)) / float64(int64(1)<<shift) * 100)
				return trimZeros(fmt.Sprintf("%d.%02d", amount>>shift, min(hundredths, 99))) + suffix
			}
		}
	}
	return strconv.FormatInt(amount, 10)
}

func trimZeros(decimal string) string {
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}

// Port writes a host port as 8080/TCP, with its address if it has one.
func Port(port v1.ContainerPort) string {
	text := strconv.Itoa(int(port.HostPort))
	if port.HostIP != "" && port.HostIP != footprint.AnyIP {
		text = net.JoinHostPort(port.HostIP, text)
	}
	return text + "/" + string(cmp.Or(port.Protocol, v1.ProtocolTCP))
}

// Count writes "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// List writes "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Some is List for at most limit items, with a count of the rest.
func Some(items []string, limit int) string {
	return SomeOf(len(items), items[:min(len(items), limit)])
}

// SomeOf lists the first of a total, and counts the rest.
func SomeOf(total int, first []string) string {
	if total == len(first) {
		return List(first)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(first, ", "), total-len(first))
}

// Printable escapes whatever a terminal would act on rather than show,
// line breaks included.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) && r != utf8.RuneError {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

var plainShellWord = regexp.MustCompile(`^[\w@%+:,./][\w@%+=:,./-]*$`)

// ShellWord quotes text so that a POSIX shell reads it as one word.
func ShellWord(text string) string {
	if plainShellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(Printable(text), "'", `'\''`) + "'"
}

// FileName keeps a file's name from putting control sequences on a terminal.
func FileName(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
