package files

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/nodefit/nodefit/internal/source/files/limit"
)

// helmHeader is how helm install --dry-run and helm get all start a release.
var helmHeader = regexp.MustCompile(`(?m)^NAME: \S+\r?\nLAST DEPLOYED: .*\n(?:NAMESPACE: (\S+)\r?\n)?`)

// helmHeaderWindow leaves room for a prompt and Helm's debug lines above the header.
const helmHeaderWindow = 2048

// withoutHelmProse blanks a Helm release's header, values and notes, which can
// all look like YAML, and notes its namespace. Other text passes unchanged.
func (w *walker) withoutHelmProse(f *file, text io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(text)
	// Peek would hand a read error to no one, so it is kept for the next read.
	start, err := buffered.Peek(helmHeaderWindow)
	if err != nil && len(start) < helmHeaderWindow {
		buffered = bufio.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(start)), readerFunc(func([]byte) (int, error) { return 0, err })))
	}
	if header := helmHeader.FindIndex(start); header == nil || bytes.Contains(start[:header[0]], []byte("kind")) {
		return buffered, nil
	}
	release, err := io.ReadAll(io.LimitReader(buffered, limit.ObjectBytes+1))
	if err == nil && len(release) > limit.ObjectBytes {
		err = limit.ErrObjectBytes
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	for i, header := range helmHeader.FindAllSubmatch(release, -1) {
		if i > 0 && f.namespace != string(header[1]) {
			return nil, fmt.Errorf("%s: holds Helm releases of several namespaces; give each in a file of its own", f.name)
		}
		f.namespace = string(header[1])
	}
	manifests, objectInNotes := helmManifests(string(release))
	if objectInNotes {
		w.warn(f.name + ": what looks like an object in Helm's notes is skipped")
	}
	return strings.NewReader(manifests), nil
}

// helmManifests keeps every line in its place, so that errors name the right one.
func helmManifests(release string) (manifests string, objectInNotes bool) {
	var out strings.Builder
	section := "header"
	for line := range strings.Lines(release) {
		switch title := strings.TrimRight(line, " \r\n"); {
		case title == "HOOKS:" || title == "MANIFEST:":
			section, line = "objects", "---\n"
		case title == "NOTES:":
			section, line = "notes", "\n"
		case strings.HasPrefix(title, "NAME: "):
			section, line = "header", "\n"
		case section != "objects":
			objectInNotes = objectInNotes || section == "notes" && strings.HasPrefix(title, "kind:")
			line = "\n"
		}
		out.WriteString(line)
	}
	return out.String(), objectInNotes
}
