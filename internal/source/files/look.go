package files

import (
	"bytes"
	"regexp"
)

// look is what the start of a text suggests that it holds. It matters only for a
// file that was found in a folder or archive, and gave no object.
type look int

const (
	unclear look = iota
	likeObjects
	// likeFailure is what a command leaves in a file that it should have filled.
	likeFailure
	// likeOther text opens as a document does, and has no word that objects have.
	likeOther
)

// maxFailure is longer than a command's or a web server's complaint.
const maxFailure = 1000

var (
	failure     = regexp.MustCompile(`\A[^#\n]*(?i:\berror"?:|error from|not found|forbidden|unauthori[sz]ed|denied|unable to|was refused)`)
	described   = regexp.MustCompile(`\AName: {2,}\S+\r?\n`)
	objectWords = regexp.MustCompile(`\b(containers|metadata|nodeName|phase|resourceVersion|spec)\b|\bkind\W+[A-Z]`)
	wholeStart  = regexp.MustCompile(`\A(\s*(#|//).*\n|---\s*\n)*\n*(\w[\w ./-]*:( +\S|\s*\n)|\{\s*(//.*\s*)*"[^"]*"\s*:|\[.*\]\s*\z)`)
)

func lookOf(start []byte) look {
	switch {
	case bytes.Contains(start, []byte("apiVersion")):
		return likeObjects
	case len(start) < maxFailure && failure.Match(start), described.Match(start):
		return likeFailure
	case wholeStart.Match(start) && !objectWords.Match(start):
		return likeOther
	}
	return unclear
}
