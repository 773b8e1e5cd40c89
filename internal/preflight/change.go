package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/features"
	"github.com/nodefit/nodefit/internal/kubeletconfig"
	"github.com/nodefit/nodefit/nodestate"
)

// Change is what will be different when the kubelet starts again.
type Change struct {
	// Config, if set, replaces the whole configuration, and FeatureGates its gates.
	// The kubelet's known flags still override them.
	Config       *nodestate.Config
	FeatureGates map[string]bool
	Version      string
	Reboot       bool
	// Reread says that the node's known configuration is a file, which may have
	// been edited since the kubelet started.
	Reread bool

	edits []func(*v1.Node)
}

// Label adds a change of label, spelt as for kubectl label: key=value or key-.
func (c *Change) Label(spec string) error {
	key, value, sets := strings.Cut(spec, "=")
	if !sets {
		var removes bool
		if key, removes = strings.CutSuffix(spec, "-"); !removes {
			return fmt.Errorf("%q is neither key=value nor key-", spec)
		}
	}
	if err := checkPair(spec, key, value); err != nil {
		return err
	}
	c.edits = append(c.edits, func(node *v1.Node) {
		if node.Labels == nil {
			node.Labels = map[string]string{}
		}
		if node.Labels[key] = value; !sets {
			delete(node.Labels, key)
		}
	})
	return nil
}

// Taint adds a change of taint, spelt as for kubectl taint: key=value:Effect,
// key:Effect- or key-.
func (c *Change) Taint(spec string) error {
	rest, removes := strings.CutSuffix(spec, "-")
	pair, effect, _ := strings.Cut(rest, ":")
	key, value, _ := strings.Cut(pair, "=")
	taint := v1.Taint{Key: key, Value: value, Effect: v1.TaintEffect(effect)}
	effects := []v1.TaintEffect{v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule, v1.TaintEffectNoExecute}
	if !slices.Contains(effects, taint.Effect) && (!removes || effect != "") {
		return fmt.Errorf("%q must end in :NoExecute, :NoSchedule or :PreferNoSchedule, or in - to remove a taint", spec)
	}
	if err := checkPair(spec, key, value); err != nil {
		return err
	}
	c.edits = append(c.edits, func(node *v1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.Key == key && (effect == "" || t.Effect == taint.Effect) })
		if !removes {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	})
	return nil
}

func checkPair(spec, key, value string) error {
	if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(faults) > 0 {
		return fmt.Errorf("%q: %s", spec, faults[0])
	}
	return nil
}

// apply returns the Node and facts after the change.
func (c *Change) apply(node *v1.Node, facts nodestate.Facts) (*v1.Node, nodestate.Facts, error) {
	node = node.DeepCopy()
	for _, edit := range c.edits {
		edit(node)
	}
	if c.Version != "" {
		facts.KubeletVersion = c.Version
	}
	if c.Config != nil {
		settings, err := kubeletconfig.Settings{Config: *c.Config, FeatureGates: c.FeatureGates}.WithFlags(facts.KubeletFlags)
		if err != nil {
			return nil, facts, fmt.Errorf("the kubelet's flags on %s: %w", node.Name, err)
		}
		facts.Config, facts.FeatureGates = &settings.Config, settings.FeatureGates
		facts.Unreadable = maps.Clone(facts.Unreadable)
		delete(facts.Unreadable, nodestate.SourceConfig)
		if node.Status.Allocatable, err = allocatableUnder(node, facts.Config); err != nil {
			return nil, facts, err
		}
	} else if c.Reread && facts.Config != nil {
		lowerAllocatable(node, facts.Config)
	}
	if c.Version != "" || c.Config != nil {
		// A feature that also takes the container runtime's support is never gained.
		had := apicompat.DeclaredFeatures.Of(&node.Status)
		apicompat.DeclaredFeatures.Set(&node.Status, features.Declared(profileOf(node, facts), func(name string) bool { return slices.Contains(had, name) }))
	}
	return node, facts, nil
}

// lowerAllocatable takes in what the configuration reserves beyond what the Node
// shows. It raises nothing, since a reservation may come from a flag that was not found.
func lowerAllocatable(node *v1.Node, config *nodestate.Config) {
	computed, _ := allocatableUnder(node, config) // the startup checks report a fault
	for name, q := range computed {
		if now, listed := node.Status.Allocatable[name]; listed && q.Cmp(now) < 0 {
			node.Status.Allocatable[name] = q
		}
	}
}
