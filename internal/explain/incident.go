package explain

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
)

// incident is one pod's latest refusal, put together from all its sightings.
type incident struct {
	sighting
	// object is the pod, or nil if only its name is known.
	object *v1.Pod
	// namesake is the state's pod of that name, if it may be a later one.
	namesake *v1.Pod
	record   *inventory.Rejection
	start    *kubeletStart
	// textTime is the time of the refusal on the text's own clock, or zero.
	textTime time.Time
	// ran says how sure it is that the pod ran before it was refused, or is empty.
	ran Certainty
	// asked says that the text is about it. The others say that the text left
	// out the pod or the node, and that one was picked.
	asked, guessedPod, guessedNode bool
	// guessedOwner says that only the name of the pod's Job points to a CronJob.
	guessedOwner bool
}

// docket merges sightings into incidents.
type docket struct {
	*history
	all    []*incident
	byName map[string][]*incident
}

func (h *history) incidents(query Query) []*incident {
	d := docket{history: h, byName: map[string][]*incident{}}
	for _, pod := range h.inv.Objects.Pods {
		if s, ok := sightingIn(pod); ok {
			d.file(s)
		}
	}
	for _, s := range h.stored {
		d.file(s)
	}
	for i := range h.inv.Rejections {
		d.fileRecord(&h.inv.Rejections[i])
	}
	if query.Text != nil {
		d.fileText(query)
	}
	wanted := slices.DeleteFunc(d.all, func(in *incident) bool {
		return query.Text != nil && !in.asked || !query.covers(in)
	})
	for _, in := range wanted {
		h.complete(in)
	}
	return wanted
}

func (q Query) covers(in *incident) bool {
	return (q.Pod == "" || q.Pod == in.pod.name) && agree(q.Namespace, in.pod.namespace) && agree(q.Node, in.node)
}

func (d *docket) file(s sighting) *incident {
	object, namesake := d.object(s.pod), (*v1.Pod)(nil)
	if object != nil && !s.isOf(object) {
		object, namesake = nil, object
	}
	if s.node == "" && object != nil {
		s.node = object.Spec.NodeName
	}
	for _, in := range d.byName[s.pod.name] {
		if namesake != nil && in.object == namesake {
			continue
		}
		if in.pod.mayBe(s.pod) && (s.pod.name != "" || in.refusal.repeats(s.refusal)) || object != nil && object == in.object {
			in.merge(s)
			return in
		}
	}
	in := &incident{sighting: s, object: object, namesake: namesake}
	in.noteTextTime(s.at)
	if object != nil {
		in.pod, in.node = refOf(object), cmp.Or(object.Spec.NodeName, s.node)
	}
	d.all, d.byName[s.pod.name] = append(d.all, in), append(d.byName[s.pod.name], in)
	return in
}

func (in *incident) merge(s sighting) {
	if s.refusal.Message != "" && (s.refusal.Kind != KindOther || in.refusal.Message == "") && !in.outdates(s) {
		in.refusal = s.refusal
	}
	if onCalendar(s.at) && (!onCalendar(in.at) || !s.roughTime && (in.roughTime || s.at.After(in.at))) {
		in.at, in.roughTime = s.at, s.roughTime
	}
	in.noteTextTime(s.at)
	in.pod.namespace, in.pod.uid = cmp.Or(in.pod.namespace, s.pod.namespace), cmp.Or(in.pod.uid, s.pod.uid)
	in.node, in.owner, in.preemptor = cmp.Or(in.node, s.node), cmp.Or(in.owner, s.owner), cmp.Or(in.preemptor, s.preemptor)
	in.resize = in.resize || s.resize && in.refusal.says(s.refusal.Reason, s.refusal.Message)
}

func (in *incident) noteTextTime(at time.Time) {
	if !at.IsZero() && !onCalendar(at) && (in.textTime.IsZero() || at.After(in.textTime)) {
		in.textTime = at
	}
}

// outdates reports whether the incident has a message that is newer than s.
func (in *incident) outdates(s sighting) bool {
	return in.refusal.Message != "" && onCalendar(s.at) && !s.roughTime && in.at.Sub(s.at) > clockSlack
}

// clockSlack allows for timestamps in whole seconds, from different clocks.
const clockSlack = time.Second

func (d *docket) fileRecord(record *inventory.Rejection) {
	refusal, _ := decode(record.Reason, record.Message)
	in := d.file(sighting{pod: refOf(record.Pod), node: record.State.Node().Name, refusal: refusal, at: record.Time})
	in.record = record
}

func (d *docket) fileText(query Query) {
	known := slices.Clone(d.all)
	for _, s := range query.Text.sightings {
		if s.pod.name == "" {
			s.pod = podRef{namespace: query.Namespace, name: query.Pod}
		}
		if s.pod.name == "" && d.adopt(known, s, query) {
			continue
		}
		s.pod.namespace = cmp.Or(s.pod.namespace, query.Namespace)
		in := d.file(s)
		in.asked, in.node = true, cmp.Or(in.node, query.Node)
	}
}

// adopt marks the known incidents that a bare message could have come from.
func (d *docket) adopt(known []*incident, s sighting, query Query) (found bool) {
	for _, in := range known {
		if in.refusal.repeats(s.refusal) && query.covers(in) {
			in.asked, in.guessedPod, found = true, true, true
		}
	}
	return found
}

// complete fills in what follows from the rest.
func (h *history) complete(in *incident) {
	if r := in.record; r != nil && !in.refusal.says(r.Reason, r.Message) {
		in.record = nil // it is of another refusal
	} else if r != nil {
		in.object = r.Pod
	}
	if scheduled := h.event(in, eventScheduled); scheduled != nil {
		in.node = cmp.Or(in.node, scheduled.node)
	}
	if nodes := h.inv.Objects.Nodes; in.node == "" && len(nodes) == 1 {
		in.node, in.guessedNode = nodes[0].Name, true
	}
	if in.object != nil {
		in.owner = ownerOf(in.object)
	}
	if cronJob, guessed := h.cronJobOf(in.pod.namespace, in.owner); cronJob != "" {
		in.owner, in.guessedOwner = cronJob, guessed
	}
	// These two may have befallen a pod that was admitted.
	afterAdmission := in.refusal.Kind == KindVolumeLimit || in.refusal.Reason == reasonEvicted && in.refusal.Kind != KindPressure
	if !in.resize && in.refusal.fate() == Rejected && !afterAdmission {
		in.ran = h.ranBefore(in)
	}
	if !onCalendar(in.at) || in.roughTime && in.ran != "" {
		in.at = time.Time{}
	}
	in.start = h.startOf(in)
}

func (h *history) ranBefore(in *incident) Certainty {
	if in.record != nil {
		if footprint.HasStarted(in.record.Pod) {
			return Proved
		}
		return ""
	}
	pod, started := in.object, h.event(in, eventStarted)
	if started != nil && onCalendar(started.at) == onCalendar(in.at) && !in.roughTime && started.at.After(in.at) {
		started = nil
	}
	switch {
	case in.namesake != nil, pod != nil && !footprint.IsFinished(pod):
		return "" // a namesake of the refused pod, or a static pod that got in later
	case pod != nil && ranContainers(pod), started != nil && started.pod.uid != "" && in.pod.uid != "":
		return Proved
	case started != nil, pod != nil && pod.Status.StartTime != nil && onCalendar(in.at) && in.at.Sub(pod.Status.StartTime.Time) > 5*clockSlack:
		return Likely
	}
	return ""
}

func ranContainers(pod *v1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c v1.ContainerStatus) bool {
		return c.ContainerID != "" || c.State.Running != nil || c.State.Terminated != nil && !c.State.Terminated.StartedAt.IsZero()
	})
}

// groupName is the same for pods of one owner.
func (in *incident) groupName() string {
	if in.owner != "" {
		return in.pod.namespace + "/" + in.owner
	}
	return in.pod.family()
}

// documents ranks incidents by how much is known of them.
func (in *incident) documents() int {
	switch {
	case in.record != nil:
		return 2
	case in.object != nil:
		return 1
	}
	return 0
}

// readmitted reports whether a new kubelet was going through the pods that it found.
func (in *incident) readmitted() bool {
	return in.ran != "" || in.start != nil && in.object != nil && onCalendar(in.start.at) && in.object.CreationTimestamp.Time.Before(in.start.at)
}
