package prepare

import (
	"errors"
	"fmt"
	"slices"

	kjson "sigs.k8s.io/json"
)

// Plugins are the optional admission plugins that are enabled, each with its
// configuration. The zero value enables none.
type Plugins struct {
	nodeSelector               *nodeSelectorConfig
	tolerations                *tolerationConfig
	extendedResourceToleration bool
}

// alwaysOn may be named, to no effect, as on a real API server.
var alwaysOn = []Step{stepLimitRanger, stepPriority, stepDefaultTolerationSeconds, stepRuntimeClass, "PodResizeValidator"}

// EnablePlugins returns the named plugins, with no configuration.
func EnablePlugins(names ...string) (Plugins, error) {
	var p Plugins
	for _, name := range names {
		switch step := Step(name); {
		case step == stepPodNodeSelector:
			p.nodeSelector = &nodeSelectorConfig{}
		case step == stepPodTolerationRestriction:
			p.tolerations = &tolerationConfig{}
		case step == stepExtendedResourceToleration:
			p.extendedResourceToleration = true
		case !slices.Contains(alwaysOn, step):
			return Plugins{}, fmt.Errorf("admission plugin %q is not simulated: choose from %s, %s and %s",
				name, stepExtendedResourceToleration, stepPodNodeSelector, stepPodTolerationRestriction)
		}
	}
	return p, nil
}

// Configure gives an enabled plugin its own configuration file, as JSON.
func (p *Plugins) Configure(name string, config []byte) error {
	var err error
	switch step := Step(name); {
	case step == stepPodNodeSelector && p.nodeSelector != nil:
		p.nodeSelector, err = parseNodeSelectorConfig(config)
	case step == stepPodTolerationRestriction && p.tolerations != nil:
		p.tolerations, err = parseTolerationConfig(config)
	case step == stepPodNodeSelector || step == stepPodTolerationRestriction:
		return fmt.Errorf("admission plugin %s is configured but not enabled", name)
	default:
		return fmt.Errorf("admission plugin %q takes no configuration: only %s and %s do", name, stepPodNodeSelector, stepPodTolerationRestriction)
	}
	if err != nil {
		return fmt.Errorf("configuration of %s: %w", name, err)
	}
	return nil
}

// decodeStrictly refuses unknown fields, so that a misspelt whitelist does not
// pass for an empty one.
func decodeStrictly[T any](data []byte) (*T, error) {
	config := new(T)
	unknown, err := kjson.UnmarshalStrict(data, config)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, err
	}
	return config, nil
}
