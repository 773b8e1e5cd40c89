package managed_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/managed"
)

const (
	target    = "target.workload.openshift.io/management"
	preferred = `{"effect":"PreferredDuringScheduling"}`
	optedIn   = "target=" + preferred
)

// container reads amounts written as "cpu=1 memory=1Gi", where "cores" is the management resource.
func container(name, requests, limits string) v1.Container {
	parse := func(text string) (list v1.ResourceList) {
		for pair := range strings.FieldsSeq(strings.ReplaceAll(text, "cores", string(managed.ManagementCores))) {
			if list == nil {
				list = v1.ResourceList{}
			}
			name, amount, _ := strings.Cut(pair, "=")
			list[v1.ResourceName(name)] = resource.MustParse(amount)
		}
		return list
	}
	return v1.Container{Name: name, Resources: v1.ResourceRequirements{Requests: parse(requests), Limits: parse(limits)}}
}

// podOf returns a pod that opts in. A container named "i" is an init container.
func podOf(containers ...v1.Container) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", Namespace: "n", Annotations: map[string]string{target: preferred}}}
	for _, c := range containers {
		if c.Name == "i" {
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
		} else {
			pod.Spec.Containers = append(pod.Spec.Containers, c)
		}
	}
	return pod
}

func annotated(pod *v1.Pod, key, value string) *v1.Pod {
	pod.Annotations[key] = value
	return pod
}

func allowing(types string) *v1.Namespace {
	return &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "n", Annotations: map[string]string{"workload.openshift.io/allowed": types}}}
}

var shorten = strings.NewReplacer(
	target, "target", "resources.workload.openshift.io/", "R/", managed.WarningAnnotation, "warning", string(managed.ManagementCores), "cores")

// summary gives a line for the error, each container ("name: requests / limits") and each annotation.
func summary(pod *v1.Pod, err error) (lines []string) {
	if err != nil {
		lines = append(lines, "error: "+err.Error())
	}
	if pod == nil {
		return lines
	}
	amounts := func(list v1.ResourceList) (text string) {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			amount := list[name]
			text += fmt.Sprintf(" %s=%s", name, &amount)
		}
		return shorten.Replace(text)
	}
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		lines = append(lines, fmt.Sprintf("%s:%s /%s", c.Name, amounts(c.Resources.Requests), amounts(c.Resources.Limits)))
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Annotations)) {
		lines = append(lines, shorten.Replace(key)+"="+pod.Annotations[key])
	}
	return lines
}
