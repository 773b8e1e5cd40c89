package prepare

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	nodeSelectorAnnotation = "scheduler.alpha.kubernetes.io/node-selector"
	clusterSelectorKey     = "clusterDefaultNodeSelector"
)

// nodeSelectorConfig is the configuration file of PodNodeSelector.
type nodeSelectorConfig struct {
	// Selectors holds the cluster's default, and a whitelist for each namespace by name.
	Selectors map[string]string `json:"podNodeSelectorPluginConfig"`
}

func parseNodeSelectorConfig(data []byte) (*nodeSelectorConfig, error) {
	config, err := decodeStrictly[nodeSelectorConfig](data)
	if err != nil {
		return nil, err
	}
	for _, key := range sortedKeys(config.Selectors) {
		if _, err := labels.ConvertSelectorToLabelsMap(config.Selectors[key]); err != nil {
			return nil, fmt.Errorf("podNodeSelectorPluginConfig[%q]: %w", key, err)
		}
	}
	return config, nil
}

// applyNamespaceSelector adds the namespace's node selector, or else the cluster's.
func (r request) applyNamespaceSelector() error {
	config := r.options.Plugins.nodeSelector
	if config == nil {
		return nil
	}
	source := "namespace " + r.pod.Namespace
	text, annotated := r.namespaceAnnotation(nodeSelectorAnnotation)
	if !annotated {
		source, text = "the cluster's default", config.Selectors[clusterSelectorKey]
	}
	selector, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		return err
	}
	if labels.Conflicts(selector, r.pod.Spec.NodeSelector) {
		return r.selectorForbidden("conflicts with its namespace node label selector")
	}
	r.addNodeSelector(stepPodNodeSelector, source, selector)
	return r.enforceSelectorWhitelist()
}

// enforceSelectorWhitelist runs again at the end, to see what RuntimeClass added.
func (r request) enforceSelectorWhitelist() error {
	config := r.options.Plugins.nodeSelector
	if config == nil {
		return nil
	}
	whitelist, err := labels.ConvertSelectorToLabelsMap(config.Selectors[r.pod.Namespace])
	if err != nil {
		return err
	}
	if len(whitelist) > 0 && !labels.SelectorFromValidatedSet(r.pod.Spec.NodeSelector).Matches(whitelist) {
		return r.selectorForbidden("labels conflict with its namespace whitelist")
	}
	return nil
}

// selectorForbidden differs from forbidden in not falling back on generateName.
func (r request) selectorForbidden(text string) error {
	return apierrors.NewForbidden(v1.Resource("pods"), r.pod.Name, errors.New("pod node label selector "+text))
}

func (d *draft) addNodeSelector(step Step, source string, selector map[string]string) {
	for _, key := range sortedKeys(selector) {
		if _, set := d.pod.Spec.NodeSelector[key]; !set {
			d.pod.Spec.NodeSelector = labels.Merge(d.pod.Spec.NodeSelector, labels.Set{key: selector[key]})
			d.changed(step, "nodeSelector %s=%s came from %s", key, selector[key], source)
		}
	}
}
