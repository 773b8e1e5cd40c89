// Package report writes answers as text for people, and as JSON or YAML for
// programs. The text may change; the documents are versioned.
package report

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/note"
	"github.com/nodefit/nodefit/predicates"
)

const (
	width       = 80
	textColumn  = 15 // where a row's text starts
	barWidth    = 20
	listedNames = 5
)

// Text lays out answers in 80 columns. Whatever it is given is printed as text:
// control characters are escaped.
type Text struct {
	out    *bufio.Writer
	colour bool
	// Caution is the one under which the answers were given, so that the text can
	// name the codes that would settle them. AssumeWith words that advice.
	Caution    simulate.Caution
	AssumeWith func(note.Code) string
	// gap says that the next line starts a new paragraph.
	gap, started bool
}

// NewText returns a Text that writes to w when flushed.
func NewText(w io.Writer, colour bool) *Text {
	return &Text{out: bufio.NewWriter(w), colour: colour, AssumeWith: func(code note.Code) string { return "--assume " + string(code) }}
}

// Flush writes what is left, and returns the first write error.
func (t *Text) Flush() error { return t.out.Flush() }

// tint is an ANSI graphic rendition.
type tint string

const (
	plain  tint = ""
	bold   tint = "1"
	faint  tint = "2"
	red    tint = "1;31"
	green  tint = "1;32"
	yellow tint = "1;33"
)

// mark is the sign that starts a row.
type mark struct {
	sign string
	tint tint
}

var (
	failed  = mark{"✗", red}
	passed  = mark{"✓", green}
	warned  = mark{"!", yellow}
	doubted = mark{"?", yellow}
	assumes = mark{"~", faint}
	informs = mark{"·", faint}

	severityMarks = map[predicates.Severity]mark{
		predicates.Rejection: failed, predicates.Unknown: doubted, predicates.Assumption: assumes,
		predicates.Warning: warned, predicates.Info: informs,
	}
	verdictMarks = map[lifecycle.Verdict]mark{lifecycle.Admit: passed, lifecycle.Reject: failed, lifecycle.Unknown: doubted}
)

func (t *Text) paint(colour tint, text string) string {
	if !t.colour || colour == plain {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// emit writes a line that is already safe to print.
func (t *Text) emit(line string) {
	if t.gap && t.started {
		_ = t.out.WriteByte('\n') // Flush reports it
	}
	t.gap, t.started = false, true
	_, _ = t.out.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (t *Text) paragraph() { t.gap = true }

// flow writes text from a column on, wrapped. lead fills the first line up to
// that column.
func (t *Text) flow(lead string, column int, text string) {
	for _, line := range wrap(words.Printable(text), width-column) {
		t.emit(lead + line)
		lead = spaces(column)
	}
}

func (t *Text) indented(column int, text string) { t.flow(spaces(column), column, text) }

// headline starts the answer about one subject.
func (t *Text) headline(word string, colour tint, subject string) {
	t.paragraph()
	t.flow(t.paint(colour, word)+"  ", len(word)+2, subject)
}

// rowLead returns the start of a row. A label too long for its column gets a line of its own.
func (t *Text) rowLead(m mark, label string) string {
	label = words.Printable(label)
	lead := "  " + t.paint(m.tint, m.sign) + " " + label
	if pad := textColumn - 4 - utf8.RuneCountInString(label); pad > 0 {
		return lead + spaces(pad)
	}
	t.emit(lead)
	return spaces(textColumn)
}

func (t *Text) row(m mark, label, text string) { t.flow(t.rowLead(m, label), textColumn, text) }

// barRow is a row with a bar that shows used out of total.
func (t *Text) barRow(m mark, label, text string, used, total int64) {
	filled := barWidth
	if used < total {
		filled = min(int(float64(used)/float64(total)*barWidth+0.5), barWidth-1)
	}
	bar := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
	text = words.Printable(text)
	const room = width - textColumn - barWidth
	switch length := utf8.RuneCountInString(text); {
	case total <= 0:
		t.row(m, label, text)
	case length < room:
		t.emit(t.rowLead(m, label) + text + spaces(room-length) + bar)
	default:
		t.row(m, label, text)
		t.emit(spaces(textColumn) + bar)
	}
}

// share is one line of a row's list of holders.
type share struct{ amount, holder string }

// shares writes a row's list of holders, aligned unless an amount is very long.
func (t *Text) shares(list []share) {
	const column, narrowest, widest = textColumn + 2, 5, 20
	room := narrowest
	for _, s := range list {
		room = min(max(room, utf8.RuneCountInString(s.amount)), widest)
	}
	for _, s := range list {
		amount := words.Printable(s.amount)
		if pad := room - utf8.RuneCountInString(amount); pad >= 0 {
			t.flow(spaces(column)+amount+spaces(pad+2), column+room+2, s.holder)
		} else {
			t.indented(column, s.amount+"  "+s.holder)
		}
	}
}

// command writes a shell command. It is never wrapped, so that it can be pasted.
func (t *Text) command(column int, line string) {
	line = words.Printable(line)
	// Before a quote, the sign may be part of a name.
	if i := strings.LastIndex(line, "  # "); i > strings.LastIndex(line, "'") {
		t.emit(spaces(column) + t.paint(faint, line[i+2:]))
		line = line[:i]
	}
	t.emit(spaces(column) + t.paint(bold, line))
}

// Notes writes what concerns the input as a whole.
func (t *Text) Notes(used []string, notes note.List) {
	for _, source := range used {
		t.emit(t.paint(faint, "Using "+words.Printable(source)))
	}
	for _, n := range notes {
		label, colour := "Warning:", yellow
		switch n.Code.Weight() {
		case note.Remark:
			label, colour = "Note:", faint
		case note.Default:
			label, colour = "Assumed:", faint
		case note.Gap:
			n.Text += " (" + string(n.Code) + ")"
		}
		t.flow(t.paint(colour, label)+" ", len(label)+1, n.Text)
	}
	t.paragraph()
}

func spaces(n int) string { return strings.Repeat(" ", n) }

// wrap breaks text at spaces, but not between "label:" and a number.
func wrap(text string, room int) []string {
	var units []string
	for _, word := range strings.Split(text, " ") {
		if last := len(units) - 1; last >= 0 && strings.HasSuffix(units[last], ":") && word != "" && word[0] >= '0' && word[0] <= '9' {
			units[last] += " " + word
		} else {
			units = append(units, word)
		}
	}
	lines := units[:1:1]
	for _, unit := range units[1:] {
		if last := &lines[len(lines)-1]; utf8.RuneCountInString(*last)+1+utf8.RuneCountInString(unit) <= room {
			*last += " " + unit
		} else {
			lines = append(lines, unit)
		}
	}
	return lines
}
