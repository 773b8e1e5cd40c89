package files

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/words"
)

// typeName is an object's apiVersion and kind.
type typeName struct{ apiVersion, kind string }

func (t typeName) group() string {
	group, _, found := strings.Cut(t.apiVersion, "/")
	if !found {
		return ""
	}
	return group
}

var (
	snapshotType       = typeName{"nodefit/v1", "Snapshot"}
	infrastructureType = typeName{"config.openshift.io/v1", "Infrastructure"}
	groupEventType     = typeName{"events.k8s.io/v1", "Event"}
)

// kind is a type of object that is read.
type kind struct {
	typeName
	goType reflect.Type
	modes  mode
	// makesPods means a Pod or a workload.
	makesPods bool
}

func (k *kind) newObject() objects.Object { return reflect.New(k.goType).Interface().(objects.Object) }

func kindOf[T any](apiVersion string, modes mode, makesPods bool) *kind {
	goType := reflect.TypeFor[T]()
	return &kind{typeName{apiVersion, goType.Name()}, goType, modes, makesPods}
}

const bothModes = stateMode | manifestMode

var (
	kinds = byName(
		kindOf[v1.Pod]("v1", bothModes, true),
		kindOf[appsv1.Deployment]("apps/v1", bothModes, true),
		kindOf[appsv1.ReplicaSet]("apps/v1", bothModes, true),
		kindOf[appsv1.StatefulSet]("apps/v1", bothModes, true),
		kindOf[appsv1.DaemonSet]("apps/v1", bothModes, true),
		kindOf[batchv1.Job]("batch/v1", bothModes, true),
		kindOf[batchv1.CronJob]("batch/v1", bothModes, true),
		kindOf[v1.Namespace]("v1", bothModes, false),
		kindOf[v1.LimitRange]("v1", bothModes, false),
		kindOf[schedulingv1.PriorityClass]("scheduling.k8s.io/v1", bothModes, false),
		kindOf[nodev1.RuntimeClass]("node.k8s.io/v1", bothModes, false),
		kindOf[v1.Node]("v1", stateMode, false),
		kindOf[v1.Event]("v1", stateMode, false),
	)
	groupEvent = kindOf[eventsv1.Event](groupEventType.apiVersion, stateMode, false)
	kindNames  = slices.Sorted(maps.Keys(kinds))

	// builtInGroups are the groups that the kinds above are in, once were in or
	// are mistaken to be in. A custom resource's group has a domain of its own.
	builtInGroups = []string{"", "core", "app", "apps", "batch", "extensions", "scheduling.k8s.io", "node.k8s.io"}
)

func byName(all ...*kind) map[string]*kind {
	named := map[string]*kind{}
	for _, k := range all {
		named[k.kind] = k
	}
	return named
}

// exactKind returns the kind that t names without any mistake, or nil.
func exactKind(t typeName) *kind {
	if k := kinds[t.kind]; k != nil && k.typeName == t {
		return k
	}
	if t == groupEventType {
		return groupEvent
	}
	return nil
}

// meantKind returns the kind that t was meant to name, with a doubt, or nil
// for an unrelated kind. To skip a mistyped Pod would be to say that it fits.
func meantKind(h header) (k *kind, doubt objects.Doubt, err error) {
	t := h.typeName
	group := strings.ToLower(t.group())
	// No custom resource has a built-in kind's name in Kubernetes' own domain, or is a Pod with containers.
	mistaken := kinds[t.kind] != nil && t.kind != "Event" && (strings.HasSuffix(group, ".k8s.io") || group == "k8s.io") ||
		t.kind == "Pod" && member(h.spec, "containers") != nil
	if !mistaken && !slices.Contains(builtInGroups, group) && (strings.Contains(group, ".") || group == "nodefit") {
		return nil, doubt, nil
	}
	startsKnown := func(name string) bool { return strings.HasPrefix(name, t.kind) }
	switch k = kinds[words.Closest(t.kind, kindNames)]; {
	case k == nil && h.members <= 2 && slices.ContainsFunc(kindNames, startsKnown):
		return nil, doubt, fmt.Errorf("kind: %.60q is unknown: was the file cut short?", t.kind)
	case k == nil && group == "" && member(h.spec, "containers") != nil:
		return nil, doubt, fmt.Errorf("kind: %+.60q is unknown; did you mean \"Pod\"?", t.kind)
	case k == nil && kinds[strings.TrimSuffix(t.kind, "s")] == nil:
		return nil, doubt, nil
	case k == nil:
		return nil, doubt, fmt.Errorf("kind: %.60q is unknown; did you mean %q?", t.kind, strings.TrimSuffix(t.kind, "s"))
	case !strings.EqualFold(k.kind, t.kind):
		return nil, doubt, fmt.Errorf("kind: %.60q is unknown; did you mean %q?", t.kind, k.kind)
	case k.kind != t.kind:
		return k, objects.Doubt{Path: "kind", Problem: fmt.Sprintf("%q is read as %q; the API server would refuse it", t.kind, k.kind)}, nil
	default:
		return k, objects.Doubt{Path: "apiVersion", Problem: fmt.Sprintf("%.60q is read as %q; the API server would refuse it", t.apiVersion, k.apiVersion)}, nil
	}
}

// itemType returns the type of a typed list's items.
func (t typeName) itemType() typeName {
	if item, isList := strings.CutSuffix(t.kind, "List"); isList && item != "" {
		return typeName{t.apiVersion, item}
	}
	return typeName{}
}
