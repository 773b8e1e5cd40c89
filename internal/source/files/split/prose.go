package split

import (
	"bytes"
	"errors"
	"regexp"
)

// recognisedBytes is as much of a line as it takes to tell what it is.
const recognisedBytes = 1000

var (
	colour = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\a]*\a)`)

	// prompt is that of sh, zsh, fish, PowerShell or cmd, or the trace of sh -x.
	prompt = regexp.MustCompile(`^(\(\S+\) )?(` +
		`(\[[^\]]+\]|[\w.-]+@[\w.-]+([: ]\S*)?( \([^)]*\))?|[\w.-]+:\S+ [\w.-]+|(ba|z)?sh-[\d.]+|[~/]\S*|PS [^>]*|[A-Z]:\\[^>]*)? ?[$#%>❯]( |$|[a-z]+ )` +
		`|➜ |\++ [a-z]+ )`)
	// aside is what kubectl, its libraries and Helm print when all is well, or a Markdown fence.
	aside = regexp.MustCompile("^(```|(?i:warning): |[IW]\\d{4} [\\d:.]+ +\\d+ |No resources found" +
		`|\w+\.go:\d+: |(time=\S+ )?level=(WARN|INFO|DEBUG) |E\d{4} .* memcache\.go:\d+\] .*couldn't get resource list for )`)
	// pulled is what Helm prints on fetching a chart from a registry.
	pulled    = regexp.MustCompile(`^(Pulled: \S+|Digest: sha\d+:[0-9a-f]+)$`)
	complaint = regexp.MustCompile(`^((?i:error): |Error from server|Unable to connect to the server|The connection to the server|E\d{4} [\d:.]+ +\d+ )`)

	conflictMarker = regexp.MustCompile(`^(<{7}|={7}|>{7}|\|{7})( |$)`)
	timestamp      = regexp.MustCompile(`^\[?(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d`)
	objectInProse  = regexp.MustCompile(`"(apiVersion|kind)\\?"\s*:|(^|\s)(apiVersion|kind): \S+$`)
)

// roleOf recognises a line that is not YAML or JSON. It fails for one that is
// part of a damaged object.
func roleOf(text []byte) (Role, error) {
	head := text[:min(len(text), recognisedBytes)]
	plain := colour.ReplaceAll(head, nil)
	switch {
	case conflictMarker.Match(plain):
		return Prose, ErrConflict
	case bytes.HasPrefix(head, []byte("\u00a0")):
		return Prose, errors.New("this line is indented with no-break spaces, as when pasted from a web page")
	case bytes.Contains(head, []byte(":\u00a0")):
		return Prose, errors.New("a no-break space follows the key on this line, as when pasted from a web page")
	case len(plain) < len(head) && !isProse(plain), len(plain) < len(head) && bytes.HasPrefix(plain, []byte("[")) && !prompt.Match(plain):
		return Prose, ErrColour
	case objectInProse.Match(text) && timestamp.Match(plain):
		return Prose, errors.New("an object seems to be on this line, behind a timestamp as in a CI log; cut those off")
	case objectInProse.Match(text):
		return Prose, errors.New("an object seems to be on this line, behind other text")
	case pulled.Match(plain):
		return Comment, nil
	case aside.Match(plain), prompt.Match(plain):
		return Aside, nil
	case complaint.Match(plain):
		return Complaint, nil
	}
	return Prose, nil
}

// Faults that would otherwise pass for bad syntax.
var (
	ErrColour   = errors.New("the text has a terminal's colour codes; save it without colour")
	ErrConflict = errors.New("this is the marker of a merge conflict")
)
