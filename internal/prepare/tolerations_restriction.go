package prepare

import (
	"encoding/json"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	defaultTolerationsAnnotation  = "scheduler.alpha.kubernetes.io/defaultTolerations"
	tolerationWhitelistAnnotation = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
)

// tolerationConfig is the configuration file of PodTolerationRestriction.
type tolerationConfig struct {
	metav1.TypeMeta `json:",inline"`
	Default         []v1.Toleration `json:"default"`
	Whitelist       []v1.Toleration `json:"whitelist"`
}

func parseTolerationConfig(data []byte) (*tolerationConfig, error) {
	want := metav1.TypeMeta{APIVersion: "podtolerationrestriction.admission.k8s.io/v1alpha1", Kind: "Configuration"}
	config, err := decodeStrictly[tolerationConfig](data)
	if err != nil {
		return nil, err
	}
	if config.TypeMeta != want {
		return nil, fmt.Errorf("want apiVersion %s and kind %s, got %q and %q", want.APIVersion, want.Kind, config.APIVersion, config.Kind)
	}
	v := validator{rules: rules{ungated: true}}
	v.tolerations(config.Default, field.NewPath("default"))
	v.tolerations(config.Whitelist, field.NewPath("whitelist"))
	if len(v.errs) > 0 {
		return nil, v.errs.ToAggregate()
	}
	return config, nil
}

// applyDefaultTolerations is the mutating half of PodTolerationRestriction.
func (r request) applyDefaultTolerations() error {
	config := r.options.Plugins.tolerations
	if config == nil {
		return nil
	}
	defaults, scope, err := r.scopedTolerations(defaultTolerationsAnnotation, config.Default)
	if err != nil {
		return err
	}
	extra := slices.Clone(defaults)
	if qosOfSpec(r.pod, r.profile) != v1.PodQOSBestEffort {
		extra = append(extra, tolerate(v1.TaintNodeMemoryPressure, v1.TaintEffectNoSchedule))
	}
	if len(extra) > 0 {
		r.setTolerations(stepPodTolerationRestriction, mergeTolerations(r.pod.Spec.Tolerations, extra), func(t v1.Toleration) string {
			if containsToleration(defaults, t) {
				return "the " + scope + "'s default tolerations"
			}
			return "the rule for pods that are not BestEffort"
		})
	}
	return r.enforceTolerationWhitelist()
}

// enforceTolerationWhitelist runs again at the end, to see what later plugins added.
func (r request) enforceTolerationWhitelist() error {
	config := r.options.Plugins.tolerations
	if config == nil {
		return nil
	}
	whitelist, scope, err := r.scopedTolerations(tolerationWhitelistAnnotation, config.Whitelist)
	if err != nil {
		return err
	}
	var causes []Cause
	for i, t := range r.pod.Spec.Tolerations {
		if len(whitelist) > 0 && !anyCovers(whitelist, t) {
			causes = append(causes, Cause{fmt.Sprintf("spec.tolerations[%d]", i), "the " + scope + "'s whitelist does not cover the toleration of " + describeToleration(t)})
		}
	}
	if causes == nil {
		return nil
	}
	return causedError{fmt.Errorf("pod tolerations (possibly merged with namespace default tolerations) conflict with its %s whitelist", scope), causes}
}

// scopedTolerations returns the list in the namespace's annotation, even if it
// is empty, and otherwise the cluster's.
func (r request) scopedTolerations(annotation string, cluster []v1.Toleration) (list []v1.Toleration, scope string, err error) {
	text, annotated := r.namespaceAnnotation(annotation)
	switch {
	case !annotated:
		return cluster, "cluster", nil
	case text != "":
		err = json.Unmarshal([]byte(text), &list)
	}
	return list, "namespace", err
}
