package objects

import (
	"iter"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// list is one of a Set's slices, whatever its element type.
type list interface {
	len() int
	at(i int) Object
	put(i int, o Object)
	add(Object)
}

type listOf[T Object] struct{ items *[]T }

func (l listOf[T]) len() int            { return len(*l.items) }
func (l listOf[T]) at(i int) Object     { return (*l.items)[i] }
func (l listOf[T]) put(i int, o Object) { (*l.items)[i] = o.(T) }
func (l listOf[T]) add(o Object)        { *l.items = append(*l.items, o.(T)) }

// listFor returns nil for a type that a Set doesn't hold.
func (s *Set) listFor(o Object) list {
	if k := KindOf(o); k != nil {
		return k.listIn(s)
	}
	return nil
}

// Append adds an object of a kind that a Set holds, whether its name is taken or
// not. Goroutines may append objects of different kinds at once.
func (s *Set) Append(o Object) { s.listFor(o).add(o) }

// All yields the typed objects, kind by kind.
func (s *Set) All() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, k := range kinds {
			l := k.listIn(s)
			for i := range l.len() {
				if !yield(l.at(i)) {
					return
				}
			}
		}
	}
}

// CoreEvent respells an events.k8s.io Event as the core group serves it.
func CoreEvent(e *eventsv1.Event) *v1.Event {
	core := &v1.Event{
		TypeMeta:            metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta:          e.ObjectMeta,
		InvolvedObject:      e.Regarding,
		Related:             e.Related,
		Reason:              e.Reason,
		Message:             e.Note,
		Type:                e.Type,
		Action:              e.Action,
		Source:              e.DeprecatedSource,
		Count:               e.DeprecatedCount,
		EventTime:           e.EventTime,
		FirstTimestamp:      e.DeprecatedFirstTimestamp,
		LastTimestamp:       e.DeprecatedLastTimestamp,
		ReportingController: e.ReportingController,
		ReportingInstance:   e.ReportingInstance,
	}
	if e.Series != nil {
		core.Series = &v1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return core
}
