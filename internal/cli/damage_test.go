package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

var damageCases = flag.Int("damage-cases", 1500, "how many damaged inputs TestDamageNeverAdmits tries")

// With all of these, the last replica is short of one CPU.
const (
	wholeNode = `apiVersion: v1
kind: Node
metadata:
  name: node-a
  resourceVersion: "7"
  uid: uid-node
spec: {}
status:
  allocatable:
    cpu: "4"
    memory: 16Gi
    pods: "110"
  nodeInfo:
    kubeletVersion: v1.37.2
`
	wholePod = `apiVersion: v1
kind: Pod
metadata:
  name: %s
  namespace: shop
  resourceVersion: "7"
  uid: uid-%[1]s
spec:
  containers:
  - image: app
    name: app
    resources:
      requests:
        cpu: "1"
        memory: 1Gi
  nodeName: node-a
status:
  phase: Running
`
	wholeWorkload = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests:
            memory: 1Gi
            cpu: "1"
  replicas: 3
`
	smallPod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: small\nspec:\n  containers:\n  - name: app\n    image: app\n"
)

var strayLines = []string{
	"---", "...", "Warning: v1 Endpoints is deprecated", "Error from server (Timeout): the server was unable to return a response",
	"<<<<<<< HEAD", "=======", "$ kubectl get pods", "memory<7Gi,nodefs<10%", "NOTES:", "NAME: shop", "some words", "\x1b[0m", "```",
}

// damage returns text with one fault of the kinds that saving and pasting cause.
func damage(r *rand.Rand, text string) string {
	lines := slices.Collect(strings.Lines(text))
	at := r.IntN(len(lines))
	switch r.IntN(8) {
	case 0:
		return text[:r.IntN(len(text))]
	case 1:
		lines = lines[:at]
	case 2:
		lines = lines[at:]
	case 3:
		lines = slices.Delete(lines, at, min(len(lines), at+1+r.IntN(9)))
	case 4:
		lines[at] = strings.Replace(lines[at], "  ", "\u00a0\u00a0", 1+r.IntN(5))
	case 5:
		for i := at; i < len(lines); i++ {
			lines[i] = "2026-03-02T09:00:00.1Z " + lines[i]
		}
	default:
		lines = slices.Insert(lines, at, strayLines[r.IntN(len(strayLines))]+"\n")
	}
	return strings.Join(lines, "")
}

// looksWhole reports whether, by Kubernetes' own decoders, text is what kubectl
// could have printed or would take. Damage that leaves it so cannot be seen.
func looksWhole(text string) bool {
	documents, count := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))), 0
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return count > 0
		}
		data, convertErr := yaml.YAMLToJSON(document)
		if err != nil || convertErr != nil || string(data) != "null" && !isWholeObject(data) {
			return false
		} else if string(data) != "null" {
			count++
		}
	}
}

func isWholeObject(data []byte) bool {
	var meta metav1.TypeMeta
	var list struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	var pod v1.Pod
	var node v1.Node
	var workload appsv1.Deployment
	_ = json.Unmarshal(data, &meta) // a fault leaves no kind
	switch meta.Kind {
	case "List":
		return decodesStrictly(data, &list) && !slices.ContainsFunc(list.Items, func(item json.RawMessage) bool { return !isWholeObject(item) })
	case "Node":
		return decodesStrictly(data, &node) && node.Name != "" && node.Status.Allocatable != nil
	case "Pod":
		return decodesStrictly(data, &pod) && pod.Name != "" && len(pod.Spec.Containers) > 0 && hasPlainNames(&pod.Spec) &&
			(pod.ResourceVersion == "" || pod.Status.Phase == v1.PodRunning && pod.Spec.NodeName != "")
	case "Deployment":
		return decodesStrictly(data, &workload) && workload.Name != "" && len(workload.Spec.Template.Spec.Containers) > 0 && hasPlainNames(&workload.Spec.Template.Spec)
	}
	return false
}

func decodesStrictly[T any](data []byte, into *T) bool {
	faults, err := kjson.UnmarshalStrict(data, into)
	return err == nil && len(faults) == 0
}

func hasPlainNames(spec *v1.PodSpec) bool {
	return !strings.Contains(fmt.Sprint(spec.Containers[0].Resources.Requests), "\u00a0")
}

func TestDamageNeverAdmits(t *testing.T) {
	objects := []string{wholeNode, fmt.Sprintf(wholePod, "db"), fmt.Sprintf(wholePod, "web")}
	states := forms(t, objects...)
	manifests := forms(t, smallPod, wholeWorkload)
	for i := range states {
		if status, output := checkInputs(t, map[string]string{"--state": states[i], "-f": manifests[i]}, "--state", i%3); status != exitRejected {
			t.Fatalf("whole input gives status %d:\n%s", status, output)
		}
	}
	seen := 0
	for seed := range uint64(*damageCases) {
		r := rand.New(rand.NewPCG(seed, 0))
		inputs := map[string]string{"--state": states[r.IntN(len(states))], "-f": manifests[r.IntN(len(manifests))]}
		damaged := []string{"--state", "-f"}[r.IntN(2)]
		if inputs[damaged] = damage(r, inputs[damaged]); looksWhole(inputs[damaged]) {
			continue
		}
		seen++
		for way := range 3 {
			if status, output := checkInputs(t, inputs, damaged, way); status == 0 {
				t.Errorf("seed %d, way %d: %s\n%s\ngives exit status 0:\n%s", seed, way, damaged, inputs[damaged], output)
				break
			}
		}
	}
	if seen < *damageCases/2 {
		t.Errorf("only %d of %d cases had damage that can be seen", seen, *damageCases)
	}
}

// forms returns the objects as documents, as a YAML list and as a JSON list.
func forms(t *testing.T, objects ...string) []string {
	list := "apiVersion: v1\nitems:\n"
	for _, object := range objects {
		list += "- " + strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n  ") + "\n"
	}
	list += "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
	compact, err := yaml.YAMLToJSON([]byte(list))
	var indented bytes.Buffer
	if err = errors.Join(err, json.Indent(&indented, compact, "", "    ")); err != nil {
		t.Fatal(err)
	}
	return []string{strings.Join(objects, "---\n"), strings.Join(objects, "---\n"), list, indented.String() + "\n"}
}

// checkInputs gives the input of one flag as a file (way 0), on standard input
// (1), or in a folder (2) beside a file that is enough for an answer.
func checkInputs(t *testing.T, inputs map[string]string, flag string, way int) (exitStatus, string) {
	var output bytes.Buffer
	dir, root, args := t.TempDir(), newRoot("nodefit"), []string{"check"}
	for name, text := range inputs {
		path := filepath.Join(dir, name, "input.yaml")
		writeFile(t, path, text)
		switch {
		case name == flag && way == 1:
			root.SetIn(strings.NewReader(text))
			path = "-"
		case name == flag && way == 2:
			path = filepath.Dir(path)
			beside := strings.Replace(smallPod, "small", "beside", 1)
			if name == "--state" {
				beside = wholeNode + "---\n" + strings.Replace(fmt.Sprintf(wholePod, "idle"), `cpu: "1"`, `cpu: "0"`, 1)
			}
			writeFile(t, filepath.Join(path, "beside.yaml"), beside)
		}
		args = append(args, name, path)
	}
	root.SetArgs(args)
	root.SetOut(&output)
	root.SetErr(&output)
	return statusOf(root.ExecuteContext(t.Context()), &output), output.String()
}
