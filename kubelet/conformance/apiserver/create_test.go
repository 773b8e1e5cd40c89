package apiserver

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/internal/release"
)

func newOurs(t *testing.T, c cluster, profile release.Profile) *prepare.APIServer {
	plugins, err := prepare.EnablePlugins(slices.Collect(maps.Keys(c.Plugins))...)
	must(t, err)
	for name, config := range c.Plugins {
		if config != nil {
			must(t, plugins.Configure(name, config))
		}
	}
	return prepare.NewAPIServer(&c.State, prepare.Options{Profile: profile, Plugins: plugins})
}

func TestCreate(t *testing.T) {
	var reached tally
	underEachGateSet(t, *cases, func(t *testing.T, profile release.Profile, indexes []int) {
		for _, i := range indexes {
			g := newGenerator(i)
			input := struct {
				Cluster  cluster
				Manifest *v1.Pod
			}{g.cluster(), g.pod()}
			g.addClasses(input.Manifest)
			input.Manifest = asRead(t, input.Manifest)
			before := string(toJSON(input))

			server, theirs := newOurs(t, input.Cluster, profile), newUpstream(t, input.Cluster)
			outcome := server.Create(input.Manifest)
			agree(t, i, input, answerOf(outcome), func() answer { return theirs.create(input.Manifest) })
			reached.add(outcome)

			if string(toJSON(input)) != before {
				t.Fatalf("case %d: the input was changed: %s", i, before)
			}
			if outcome.Pod == nil {
				continue
			}
			if again := server.Create(outcome.Pod); !equality.Semantic.DeepEqual(again.Pod, outcome.Pod) || len(again.Changes) > 0 {
				t.Fatalf("case %d: a second pass made changes %v, refusal %v:\n%s\ninput: %s", i, again.Changes, again.Refusal, cmp.Diff(outcome.Pod, again.Pod), before)
			}
		}
	})
	reached.require(t, slices.Concat(createChanges, pluginRefusals, validationRefusals)...)
}

var createChanges = []string{
	`Defaulting: .*came from its limit`, `Defaulting: .*hostPort`, `Defaulting: .*appArmorProfile`,
	`pod-level requests.* containers' total`, `pod-level requests.* pod's limit`, `pod-level limits.hugepages`, `pod-level limits.* containers' limits`,
	`LimitRanger: container.* requests`, `LimitRanger: init container.* limits`,
	`PodNodeSelector: .*from namespace`, `PodNodeSelector: .*from the cluster`,
	`Priority: .*system-node-critical`, `Priority: .*low`, `DefaultTolerationSeconds: `,
	`PodTolerationRestriction: .*namespace's`, `PodTolerationRestriction: .*cluster's`, `PodTolerationRestriction: .*BestEffort`, `PodTolerationRestriction: .*dropped`,
	`ExtendedResourceToleration: `, `RuntimeClass: overhead`, `RuntimeClass: nodeSelector`, `RuntimeClass: toleration`,
	`FeatureGates: spec.resources`, `FeatureGates: .*restartPolicyRules`, `FeatureGates: .*bindMountOptions`,
}

var pluginRefusals = []string{
	`minimum \S+ usage per Container`, `maximum \S+ usage per Container`, `ratio per Container`,
	`minimum \S+ usage per Pod`, `maximum \S+ usage per Pod`, `ratio per Pod`,
	`No request is specified`, `No limit is specified`, `provided ratio is`,
	`conflicts with its namespace node label selector`, `labels conflict with its namespace whitelist`,
	`no PriorityClass with name`, `integer value of priority`, `string value of PreemptionPolicy`,
	`tolerations\) conflict with its namespace whitelist`, `tolerations\) conflict with its cluster whitelist`,
	`RuntimeClass "absent" not found`, `Overhead doesn't match`, `Overhead set without`, `conflict: runtimeClass`,
}

var validationRefusals = []string{
	`metadata.name: `, `spec.containers: Required`, `name: Duplicate`, `hostPort: Duplicate`, `must match .containerPort.`, `protocol: Unsupported`,
	`less than or equal to cpu limit`, `must be equal to`, `Limit must be set`, `must be an integer`, `greater than or equal to 0`,
	`standard resource type or fully qualified`, `standard resource for containers`, `extended resource name standard`,
	`not positive integer multiple`, `HugePages require`, `aggregate container requests`, `aggregate container limits`, `equal to pod limits`,
	`tolerations\[\d+\].key`, `tolerations\[\d+\].operator`, `tolerations\[\d+\].effect`, `spec.nodeSelector: `, `matchExpressions`, `matchFields`,
	`match regex`, `when 'hostNetwork' is true`, `when 'hostIPC' is true`, `when .hostUsers. is false`, `spec.os: `, `for a windows pod`, `for a linux pod`,
	`localhostProfile`, `invalid AppArmor profile name`, `annotation and field must match`, `resizePolicy`, `restartPolicyRules`,
}
