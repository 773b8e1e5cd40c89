package adapter

import (
	"github.com/nodefit/nodefit/lifecycle"
)

// OwnChecks says how a handler's rules depart from the stock ones.
type OwnChecks struct {
	// WorkloadCapacity says that missing workload capacity is a rejection.
	WorkloadCapacity bool
	// Changed names the checks that a fork has added, replaced or removed. The
	// last two are marked, so that no reader takes them for the stock checks.
	Changed []string
}

// OwnChecks returns how a handler with these options departs from the stock one.
func (o Options) OwnChecks() OwnChecks {
	if o.Mode != Enforce {
		return OwnChecks{}
	}
	departures := lifecycle.NewPredicate(o.Pipeline...).Departures()
	names := departures.Added
	for _, name := range departures.Replaced {
		names = append(names, name+" (replaced)")
	}
	for _, name := range departures.Removed {
		names = append(names, name+" (removed)")
	}
	return OwnChecks{WorkloadCapacity: o.EnforceWorkloadCapacity, Changed: names}
}
