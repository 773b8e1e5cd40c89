package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	featuregatetesting "k8s.io/component-base/featuregate/testing"

	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/internal/release"
)

// gateSets are the settings under which both sides run. Turning the two
// pod-level fixes off brings back the defaulting of 1.36 and before.
var gateSets = []map[string]bool{
	{},
	{"TaintTolerationComparisonOperators": true, "UserNamespacesHostNetworkSupport": true, "VolumeBindMountOptions": true},
	{"PodLevelResourcesFixDefaulting": false, "PodLevelResourcesFixKubeletQOSClass": false},
	{"InPlacePodLevelResourcesVerticalScaling": false, "RestartAllContainersOnContainerExits": false},
	{
		"PodLevelResources": false, "PodLevelResourcesFixDefaulting": false, "PodLevelResourcesFixKubeletQOSClass": false,
		"InPlacePodLevelResourcesVerticalScaling": false, "ContainerRestartRules": false, "RestartAllContainersOnContainerExits": false,
	},
}

// underEachGateSet shares out total cases, numbered from 0, among the gate sets.
func underEachGateSet(t *testing.T, total int, run func(t *testing.T, profile release.Profile, indexes []int)) {
	for set, gates := range gateSets {
		t.Run(fmt.Sprint("gates", set), func(t *testing.T) {
			overrides := featuregatetesting.FeatureOverrides{}
			for name, on := range gates {
				overrides[featuregate.Feature(name)] = on
			}
			featuregatetesting.SetFeatureGatesDuringTest(t, utilfeature.DefaultFeatureGate, overrides)
			var indexes []int
			for i := set; i < total; i += len(gateSets) {
				indexes = append(indexes, i)
			}
			run(t, release.For("v1.37", gates), indexes)
		})
	}
}

// answer is a pod or a refusal.
type answer struct {
	Pod     *v1.Pod
	Reason  metav1.StatusReason
	Message string
}

func answerOf(outcome prepare.Outcome) answer {
	switch {
	case outcome.Refusal != nil:
		return answer{Reason: outcome.Refusal.Reason, Message: outcome.Refusal.Message}
	case outcome.Missing != nil:
		return answer{Message: "undetermined: " + outcome.Missing.Message}
	}
	return answer{Pod: outcome.Pod}
}

// asRead returns the pod as it would be after being written to a file and read back.
func asRead(t *testing.T, pod *v1.Pod) *v1.Pod {
	read := &v1.Pod{}
	must(t, json.Unmarshal(toJSON(pod), read))
	return read
}

// mapOrderTries is how often upstream is asked again when it disagrees, since
// the order of LimitRanges and of a class's node selector is a map's.
const mapOrderTries = 200

// agree fails unless ours is among upstream's answers.
func agree[Input any](t *testing.T, index int, input Input, ours answer, theirs func() answer) {
	t.Helper()
	var want answer
	ours = normalised(ours)
	for range mapOrderTries {
		if want = normalised(theirs()); equality.Semantic.DeepEqual(want, ours) {
			return
		}
	}
	t.Fatalf("case %d (-upstream +ours):\n%s\ninput: %s", index, cmp.Diff(want, ours, cmpopts.EquateEmpty()), toJSON(input))
}

var (
	// fromMap matches the errors that upstream finds by ranging over a map.
	fromMap = regexp.MustCompile(`\.(resources|overhead|nodeSelector|annotations)\b| per (Pod|Container) is `)
	// errorStart matches what stands before each error in a list.
	errorStart = regexp.MustCompile(`(?:: \[|,? )((?:spec|metadata)[.:]|\[\]:|m..imum |\S+ max limit to)`)
)

// normalised leaves out what admission does not read, and what upstream leaves to map order.
func normalised(a answer) answer {
	a.Message = sortMapErrors(a.Message)
	if a.Pod == nil {
		return a
	}
	pod := a.Pod.DeepCopy()
	pod.TypeMeta, pod.UID, pod.ResourceVersion, pod.Generation, pod.CreationTimestamp = metav1.TypeMeta{}, "", "", 0, metav1.Time{}
	pod.Status.Conditions = nil
	spec := &pod.Spec
	spec.DNSPolicy, spec.SchedulerName, spec.TerminationGracePeriodSeconds, spec.EnableServiceLinks = "", "", nil, nil
	if spec.SecurityContext == nil {
		spec.SecurityContext = &v1.PodSecurityContext{}
	}
	for _, list := range [][]v1.Container{spec.Containers, spec.InitContainers} {
		for i := range list {
			list[i].ImagePullPolicy, list[i].TerminationMessagePath, list[i].TerminationMessagePolicy = "", "", ""
		}
	}
	a.Pod = pod
	return a
}

// sortMapErrors puts each error on a line, and sorts each run of those that came from a map.
func sortMapErrors(message string) string {
	if strings.Contains(message, ": [") {
		message = strings.TrimSuffix(message, "]")
	}
	lines := strings.Split(errorStart.ReplaceAllString(message, "\n$1"), "\n")
	for start := 0; start < len(lines); start++ {
		end := start
		for end < len(lines) && fromMap.MatchString(lines[end]) {
			end++
		}
		slices.Sort(lines[start:end])
		start = end
	}
	return strings.Join(lines, "\n")
}

// tally counts what the generated cases reached.
type tally struct {
	cases, accepted int
	seen            map[string]bool
}

func (c *tally) add(outcome prepare.Outcome) {
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.cases++
	if outcome.Refusal != nil {
		c.seen[outcome.Refusal.Message] = true
		return
	}
	c.accepted++
	for _, change := range outcome.Changes {
		c.seen[string(change.Step)+": "+change.Text] = true
	}
}

// require fails unless a fifth of the cases were accepted, and each pattern
// matches a refusal or a change to an accepted pod.
func (c *tally) require(t *testing.T, patterns ...string) {
	t.Helper()
	if t.Failed() {
		return
	}
	t.Logf("%d cases, %d accepted", c.cases, c.accepted)
	if c.accepted*5 < c.cases {
		t.Errorf("only %d of %d cases were accepted", c.accepted, c.cases)
	}
	texts := slices.Collect(maps.Keys(c.seen))
	for _, pattern := range patterns {
		if !slices.ContainsFunc(texts, regexp.MustCompile(pattern).MatchString) {
			t.Errorf("no case reached %q", pattern)
		}
	}
}
