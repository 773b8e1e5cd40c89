package prepare

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/release"
)

// The names below belong in a ResourceQuota. A container may not use them, but
// the API server words that differently from a name it has never heard of.
var (
	objectCounts = sets.New(
		v1.ResourceConfigMaps, v1.ResourcePersistentVolumeClaims, v1.ResourcePods, v1.ResourceQuotas,
		v1.ResourceReplicationControllers, v1.ResourceSecrets, v1.ResourceServices,
		v1.ResourceServicesLoadBalancers, v1.ResourceServicesNodePorts)
	quotaAmounts = sets.New(
		v1.ResourceLimitsCPU, v1.ResourceLimitsEphemeralStorage, v1.ResourceLimitsMemory,
		v1.ResourceRequestsCPU, v1.ResourceRequestsEphemeralStorage, v1.ResourceRequestsMemory,
		v1.ResourceRequestsStorage, v1.ResourceStorage)
)

func isQuotaName(name v1.ResourceName) bool {
	return objectCounts.Has(name) || quotaAmounts.Has(name) || strings.HasPrefix(string(name), v1.ResourceRequestsHugePagesPrefix)
}

func isBuiltIn(name v1.ResourceName) bool {
	return isCPUOrMemory(name) || name == v1.ResourceEphemeralStorage || footprint.IsHugePages(name)
}

func hasDomain(name v1.ResourceName) bool { return strings.Contains(string(name), "/") }

func isThirdParty(name v1.ResourceName) bool {
	return hasDomain(name) && !strings.Contains(string(name), v1.ResourceDefaultNamespacePrefix)
}

// requirements checks a container's, the pod's or the overhead's amounts.
func (v *validator) requirements(r v1.ResourceRequirements, path *field.Path, checkName func(v1.ResourceName, *field.Path)) {
	limitsPath, requestsPath := path.Child("limits"), path.Child("requests")
	limited, requested := sortedKeys(r.Limits), sortedKeys(r.Requests)
	for _, name := range limited {
		at := limitsPath.Key(string(name))
		checkName(name, at)
		v.quantity(name, r.Limits[name], at)
		v.wholePages(name, r.Limits[name], at)
	}
	for _, name := range requested {
		at := requestsPath.Key(string(name))
		checkName(name, at)
		v.quantity(name, r.Requests[name], at)
		v.requestAgainstLimit(name, r, path)
		v.wholePages(name, r.Requests[name], at)
	}
	names := slices.Concat(limited, requested)
	v.forbidIf(slices.ContainsFunc(names, footprint.IsHugePages) && !slices.ContainsFunc(names, isCPUOrMemory), path, "HugePages require cpu or memory")
}

func (v *validator) requestAgainstLimit(name v1.ResourceName, r v1.ResourceRequirements, path *field.Path) {
	request := r.Requests[name]
	limit, limited := r.Limits[name]
	exact := isThirdParty(name) || footprint.IsHugePages(name)
	switch {
	case !limited:
		v.requireIf(exact, path.Child("limits"), "Limit must be set for non overcommitable resources")
	case exact && request.Cmp(limit) != 0:
		invalidFor(v, path.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, &limit))
	case request.Cmp(limit) > 0:
		invalidFor(v, path.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, &limit))
	}
}

func (v *validator) quantity(name v1.ResourceName, q resource.Quantity, path *field.Path) {
	if q.Sign() < 0 {
		invalidFor(v, path, q.String(), "must be greater than or equal to 0")
	}
	if !isWhole(q) && (footprint.IsExtended(name) || objectCounts.Has(name)) {
		invalidFor(v, path, q, "must be an integer")
	}
}

func isWhole(q resource.Quantity) bool { return q.MilliValue()%1000 == 0 }

func (v *validator) wholePages(name v1.ResourceName, q resource.Quantity, path *field.Path) {
	size, ok := strings.CutPrefix(string(name), v1.ResourceHugePagesPrefix)
	if !ok {
		return
	}
	if page, err := objects.ParseQuantity(name, size); err != nil || page.Value() <= 0 || !isWhole(page) || q.Value()%page.Value() != 0 {
		invalidFor(v, path, q.String(), fmt.Sprintf("%s is not positive integer multiple of %s", &q, name))
	}
}

// resourceName reports whether name is one that the API could use anywhere.
func (v *validator) resourceName(name v1.ResourceName, path *field.Path) bool {
	faults := validation.IsQualifiedName(string(name))
	if len(faults) == 0 && !hasDomain(name) && !isBuiltIn(name) && !isQuotaName(name) {
		faults = []string{"must be a standard resource type or fully qualified"}
	}
	invalidFor(v, path, name, faults...)
	return len(faults) == 0
}

func (v *validator) containerResourceName(name v1.ResourceName, path *field.Path) {
	if v.takesSwap(name) {
		return
	}
	v.resourceName(name, path)
	switch {
	case !hasDomain(name) && !isBuiltIn(name):
		invalidFor(v, path, name, "must be a standard resource for containers")
	case isThirdParty(name) && !footprint.IsExtended(name):
		invalidFor(v, path, name, "doesn't follow extended resource name standard")
	}
}

func (v *validator) podResourceName(name v1.ResourceName, path *field.Path) {
	switch {
	case v.takesSwap(name):
	case name == apicompat.ResourcePIDs && v.profile.Has(release.PerPodPIDLimit):
		v.pidLimit(path)
	case v.resourceName(name, path) && !isPodLevel(v.profile, name):
		supported := []v1.ResourceName{v1.ResourceCPU, v1.ResourceHugePagesPrefix, v1.ResourceMemory}
		v.add(field.NotSupported(path, name, slices.DeleteFunc(supported, func(name v1.ResourceName) bool { return !isPodLevel(v.profile, name) })))
	}
}

func (v *validator) takesSwap(name v1.ResourceName) bool {
	return name == apicompat.ResourceSwap && v.allow(release.WorkloadControlledSwap)
}

func (v *validator) pidLimit(path *field.Path) {
	const least, most = 128, 16384
	own := v.pod.Spec.Resources
	switch limit, limited := own.Limits[apicompat.ResourcePIDs]; {
	case !limited:
	case !v.allow(release.PerPodPIDLimit):
		v.add(field.Forbidden(path, "requires the PerPodPIDLimit feature gate"))
	case limit.Value() < least || limit.Value() > most:
		invalidFor(v, path, limit.String(), fmt.Sprintf("pids limit must be between %d and %d", least, most))
	}
}

func (v *validator) podLevelResources() {
	own, path := v.pod.Spec.Resources, specPath.Child("resources")
	if own == nil || !v.allow(release.PodLevelResources) {
		return
	}
	if isWindows(v.pod) {
		v.add(field.Forbidden(path, "may not be set for a windows pod"))
		return
	}
	v.forbidIf(own.Claims != nil, path.Child("claims"), "claims may not be set for Resources at pod-level")
	v.requirements(*own, path, v.podResourceName)

	requests, limits := containerTotals(v.pod)
	v.coversTotals("requests", own.Requests, requests)
	v.coversTotals("limits", own.Limits, only(limits, footprint.IsHugePages))
	for i, c := range v.pod.Spec.Containers {
		for _, name := range exceeding(c.Resources.Limits, own.Limits) {
			invalidFor(v, path.Child("containers").Index(i).Key(string(name)).Child("limits"), amount(c.Resources.Limits, name),
				"must be less than or equal to pod limits of "+amount(own.Limits, name))
		}
	}
}

func (v *validator) coversTotals(kind string, own, totals v1.ResourceList) {
	for _, name := range exceeding(totals, own) {
		invalidFor(v, specPath.Child("resources", kind).Key(string(name)), amount(own, name),
			fmt.Sprintf("must be greater than or equal to aggregate container %s of %s", kind, amount(totals, name)))
	}
}

// exceeding returns the resources that have a ceiling and are above it.
func exceeding(amounts, ceilings v1.ResourceList) []v1.ResourceName {
	return sortedKeys(only(amounts, func(name v1.ResourceName) bool {
		ceiling, ok := ceilings[name]
		return ok && ceiling.Cmp(amounts[name]) < 0
	}))
}
