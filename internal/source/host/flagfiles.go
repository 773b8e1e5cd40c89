package host

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/nodefit/nodefit/internal/decode"
)

func (l layout) arguments(root tree) ([]string, error) {
	if l.rancherFile != "" {
		return rancherArguments(root, l.rancherFile)
	}
	var lines []string
	for _, name := range l.flagFiles {
		text, err := root.text(name)
		if err != nil && !absent(err) {
			return nil, err
		}
		lines = append(lines, text)
	}
	return flagWords(strings.Join(lines, "\n")), nil
}

var (
	assignment = regexp.MustCompile(`^(?:export\s+|Environment=)?([A-Za-z_]\w*)=(.*)`)
	unquoter   = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", `\"`, "", `"`, "", `'`, "")
)

// flagWords returns the arguments in environment files and systemd units. No
// value that is read here holds a space, so quotes can simply go.
func flagWords(text string) (words []string) {
	variables := map[string]string{}
	var order []string
	for line := range strings.Lines(unquoter.Replace(text)) {
		if m := assignment.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			order = append(order, m[1])
			variables[m[1]], _, _ = strings.Cut(m[2], " #")
		}
	}
	for _, name := range order {
		value := variables[name]
		if !strings.Contains(value, "--") || strings.HasPrefix(name, "Exec") && name != "ExecStart" {
			continue
		}
		budget := maxFileBytes / len(order)
		words = append(words, strings.Fields(os.Expand(value, func(reference string) string {
			if budget -= len(variables[reference]); budget < 0 {
				return ""
			}
			return variables[reference]
		}))...)
	}
	return words
}

// rancherArguments returns what k3s or RKE2 passes on to its kubelet.
func rancherArguments(root tree, name string) (args []string, err error) {
	data, err := root.read(name)
	if absent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if data, err = decode.Document(root.show(name), data); err != nil {
		return nil, err
	}
	var config struct {
		NodeName string          `json:"node-name"`
		Args     json.RawMessage `json:"kubelet-arg"` // a list, or one string
	}
	if err = json.Unmarshal(data, &config); err == nil && config.Args != nil && json.Unmarshal(config.Args, &args) != nil {
		args = []string{""}
		err = json.Unmarshal(config.Args, &args[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root.show(name), err)
	}
	for i, arg := range args {
		args[i] = "--" + strings.TrimLeft(arg, "-")
	}
	return append([]string{"--hostname-override=" + config.NodeName}, args...), nil
}
