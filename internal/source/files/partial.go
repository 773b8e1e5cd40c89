package files

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodefit/nodefit/internal/decode"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/note"
)

// page is a list, as one of several that the API server may have cut a collection into.
type page struct {
	collection
	items int
	// more says that another page follows. remaining counts its items, if known.
	more      bool
	remaining int
}

// collection is the objects of one kind at one moment.
type collection struct{ kind, resourceVersion string }

func pageOf(h header) page {
	remaining, _ := strconv.Atoi(string(member(h.metadata, "remainingItemCount"))) // a list with a selector has none
	return page{
		collection: collection{h.itemType().kind, decode.String(member(h.metadata, "resourceVersion"))},
		more:       decode.String(member(h.metadata, "continue")) != "", remaining: remaining,
	}
}

// holding returns the page with its items. A plain List is of its last item's kind.
func (p page) holding(entries []entry) page {
	p.items = len(entries)
	if p.kind == "" && p.more && len(entries) > 0 && entries[len(entries)-1].object != nil {
		p.kind = entries[len(entries)-1].object.GetObjectKind().GroupVersionKind().Kind
	}
	return p
}

// paging is what the pages of one collection add up to.
type paging struct {
	// unfinished is the first page that another should follow.
	unfinished *objects.Origin
	// held counts the items that were read, and total those that the pages promise.
	held, total int
	hasEnd      bool
}

// maxCollections bounds those whose pages are added up.
const maxCollections = 10_000

// coverage finds out whether a dump holds all of a cluster's objects.
type coverage struct {
	pagings map[collection]*paging
	// dumped holds the namespaces of a cluster-info dump, and is nil without one.
	dumped     []string
	mustGather bool
}

func (c *coverage) addPage(p page, origin objects.Origin) {
	if c.pagings == nil {
		c.pagings = map[collection]*paging{}
	}
	if c.pagings[p.collection] == nil && !p.more && len(c.pagings) >= maxCollections {
		return
	}
	if len(c.pagings) >= 2*maxCollections {
		p.resourceVersion = "" // which is never taken to be whole
	}
	if c.pagings[p.collection] == nil {
		c.pagings[p.collection] = &paging{}
	}
	all := c.pagings[p.collection]
	all.held += p.items
	if !p.more {
		all.hasEnd = true
	} else if all.unfinished == nil {
		all.unfinished = &origin
	}
	if p.more && p.remaining > 0 {
		all.total = max(all.total, p.items+p.remaining)
	}
}

// addFile knows a dump's files by their names.
func (c *coverage) addFile(name string) {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	name = filepath.ToSlash(name)
	c.mustGather = c.mustGather || strings.Contains(name, "cluster-scoped-resources/")
	if strings.HasPrefix(path.Base(name), "replication-controllers.") {
		folder := path.Base(path.Dir(name))
		c.dumped = append(c.dumped, folder[strings.LastIndex(folder, ":")+1:])
	}
}

// addLog knows a cluster-info dump in one stream, which does not name its namespaces.
func (c *coverage) addLog() {
	if c.dumped == nil {
		c.dumped = []string{}
	}
}

func (c *coverage) notes() (notes note.List) {
	if c.mustGather {
		notes.Add(incomplete("Pod", "a must-gather holds the pods of some namespaces only"))
	}
	// Nobody asks for these two by name: they hold no pods.
	if c.dumped != nil && (!slices.Contains(c.dumped, "kube-public") || !slices.Contains(c.dumped, "kube-node-lease")) {
		notes.Add(incomplete("Pod", "a cluster-info dump holds the pods of some namespaces only, and this one does not show that it was taken with --all-namespaces"))
	}
	for _, of := range slices.SortedFunc(maps.Keys(c.pagings), func(a, b collection) int {
		return strings.Compare(a.kind+a.resourceVersion, b.kind+b.resourceVersion)
	}) {
		all := c.pagings[of]
		whole := all.hasEnd && of.resourceVersion != "" && all.total > 0 && all.held == all.total
		if all.unfinished != nil && !whole && (of.kind == "" || objects.KindNamed(of.kind) != nil) && len(notes) < maxNotes {
			notes.Add(incomplete(of.kind, all.unfinished.String()+": this is only one page of a longer list (metadata.continue is set)"))
		}
	}
	return notes
}

// incomplete returns the note that some objects of a kind are missing. With no
// kind, they may be pods.
func incomplete(kind, text string) note.Note {
	switch {
	case kind == "" || kind == "Pod":
		return note.Note{Code: note.PartialPods, Text: text, Fetch: note.FetchState}
	case kind == "Node":
		return note.Note{Code: note.PartialNodes, Text: text, Fetch: note.FetchState}
	case isHistory(kind):
		return note.Note{Code: note.PartialObjects, Text: text + ", and the missing " + kind + "s are taken to have no bearing"}
	}
	return note.Note{Code: note.PartialPolicies, Text: text}
}

var refusedResource = regexp.MustCompile(`^Error from server \(Forbidden\): ([a-z]+)[a-z0-9.]* is forbidden|^error: the server doesn't have a resource type "([a-z]+)[a-z0-9.]*"`)

// complaintNote accounts for the error of the command that wrote the state.
func complaintNote(place string, line []byte) note.Note {
	match := refusedResource.FindSubmatch(line)
	if match == nil {
		return incomplete("", place+": the command that wrote this reports an error, so objects may be missing")
	}
	resource := string(match[1]) + string(match[2])
	i := slices.IndexFunc(kindNames, func(kind string) bool { return objects.KindNamed(kind).Resource == resource })
	switch {
	case i < 0 && len(match[1]) > 0:
		return note.Newf(note.HarmlessText, "%s: kubectl could not list objects of a kind that admission does not read", place)
	case i < 0:
		return incomplete("", place+": kubectl did not know one of the kinds that it was asked for, so objects may be missing")
	case kindNames[i] == "Pod" || kindNames[i] == "Node":
		return incomplete(kindNames[i], place+": kubectl could not list the "+resource)
	}
	return note.Newf(note.ReadRefused, "there are no %s: kubectl could not list them (%s)", resource, place)
}
