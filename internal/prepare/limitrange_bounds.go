package prepare

import (
	"fmt"
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/nodefit/nodefit/internal/release"
)

// enforceLimitRanges refuses the pod with every breach of the first LimitRange that it breaches.
func (r request) enforceLimitRanges() error {
	for _, limitRange := range r.limitRanges[r.pod.Namespace] {
		var errs []error
		for _, item := range limitRange.Spec.Limits {
			for _, subject := range r.boundedBy(item.Type) {
				errs = append(errs, breaches(item, subject)...)
			}
		}
		if err := utilerrors.NewAggregate(errs); err != nil {
			return r.forbidden("%w", err)
		}
	}
	return nil
}

// boundedBy returns the amounts that a LimitRange item of this type applies to.
func (r request) boundedBy(limitType v1.LimitType) (subjects []v1.ResourceRequirements) {
	switch limitType {
	case v1.LimitTypeContainer:
		for _, c := range containers(r.pod) {
			subjects = append(subjects, c.Resources)
		}
	case v1.LimitTypePod:
		requests, limits := containerTotals(r.pod)
		if own := r.pod.Spec.Resources; own != nil && r.profile.Enabled(release.PodLevelResources) {
			maps.Copy(requests, only(own.Requests, isCPUOrMemory))
			maps.Copy(limits, only(own.Limits, isCPUOrMemory))
		}
		subjects = append(subjects, v1.ResourceRequirements{Requests: requests, Limits: limits})
	}
	return subjects
}

func breaches(item v1.LimitRangeItem, subject v1.ResourceRequirements) (errs []error) {
	for _, rule := range []struct {
		bounds v1.ResourceList
		title  string
		breach func(measure) string
	}{
		{item.Min, "minimum %s usage", measure.belowMinimum},
		{item.Max, "maximum %s usage", measure.aboveMaximum},
		{item.MaxLimitRequestRatio, "%s max limit to request ratio", measure.aboveRatio},
	} {
		for _, name := range sortedKeys(rule.bounds) {
			m := measure{bound: rule.bounds[name]}
			m.request, m.requested = subject.Requests[name]
			m.limit, m.limited = subject.Limits[name]
			if breach := rule.breach(m); breach != "" {
				errs = append(errs, fmt.Errorf("%s per %s is %s%s", fmt.Sprintf(rule.title, name), item.Type, &m.bound, breach))
			}
		}
	}
	return errs
}

// measure is one resource's request and limit beside one bound. Its checks
// return the end of the API server's sentence, or "" if the bound holds.
type measure struct {
	request, limit, bound resource.Quantity
	requested, limited    bool
}

// scaled returns q in thousandths, unless one of the three amounts would overflow.
func (m measure) scaled(q resource.Quantity) int64 {
	if max(m.request.Value(), m.limit.Value(), m.bound.Value()) > resource.MaxMilliValue {
		return q.Value()
	}
	return q.MilliValue()
}

func (m measure) belowMinimum() string {
	switch {
	case !m.requested:
		return ".  No request is specified"
	case m.scaled(m.request) < m.scaled(m.bound):
		return ", but request is " + m.request.String()
	case m.limited && m.scaled(m.limit) < m.scaled(m.bound):
		return ", but limit is " + m.limit.String()
	}
	return ""
}

func (m measure) aboveMaximum() string {
	switch {
	case !m.limited:
		return ".  No limit is specified"
	case m.scaled(m.limit) > m.scaled(m.bound):
		return ", but limit is " + m.limit.String()
	case m.requested && m.scaled(m.request) > m.scaled(m.bound):
		return ", but request is " + m.request.String()
	}
	return ""
}

func (m measure) aboveRatio() string {
	switch {
	case m.scaled(m.request) == 0:
		return ", but no request is specified or request is 0"
	case m.scaled(m.limit) == 0:
		return ", but no limit is specified or limit is 0"
	}
	ratio := float64(m.scaled(m.limit)) / float64(m.scaled(m.request))
	exceeded := ratio > float64(m.bound.Value())
	if m.bound.Value() <= resource.MaxMilliValue {
		exceeded = ratio*1000 > float64(m.bound.MilliValue())
	}
	if exceeded {
		return fmt.Sprintf(", but provided ratio is %f", ratio)
	}
	return ""
}
