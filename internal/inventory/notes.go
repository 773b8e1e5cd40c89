package inventory

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// NotesOn returns the defaults and gaps of the whole input that bear on a node,
// or with "" on any.
func (inv *Inventory) NotesOn(node string) note.List {
	notes := inv.Notes.Of(note.Default, note.Gap)
	if node != "" {
		notes = notes.On(node).Without(note.PartialNodes)
	}
	if !inv.PodsUnlisted {
		return notes
	}
	for _, n := range inv.Objects.Nodes {
		if node == "" || n.Name == node {
			notes.Add(inv.emptiness(n)...)
		}
	}
	return notes
}

// emptiness says what to make of a node for which no pod was given.
func (inv *Inventory) emptiness(node *v1.Node) note.List {
	facts := inv.Facts[node.Name]
	_, unread := facts.Unreadable[nodestate.SourcePods]
	switch checkpoints := facts.Checkpoints; {
	case unread:
		return nil // the checks say so
	case checkpoints != nil && !slices.ContainsFunc(checkpoints.PodFolders, isFromAPIServer):
		return nil // the host vouches for it
	case checkpoints != nil:
		return note.List{{Code: note.NoPods, Node: node.Name, Text: "the state has no pods, and the kubelet has folders for some", Fetch: note.FetchState}}
	case node.UID == "" && node.ResourceVersion == "":
		return note.List{note.Newf(note.PlannedNode, "no pods were given, so a Node that was written by hand counts as empty")}
	}
	return note.List{{Code: note.NoPods, Text: "the state has a cluster's Node but no pods, so all of it would count as free", Fetch: note.FetchState}}
}

func isFromAPIServer(uid types.UID) bool { return !managers.IsStaticUID(uid) }

// HasAllPods reports whether nothing shows that some of the node's pods are missing.
func (inv *Inventory) HasAllPods(node string) bool {
	_, unread := inv.Facts[node].Unreadable[nodestate.SourcePods]
	notes := inv.NotesOn(node)
	return !unread && !slices.ContainsFunc(hidePods, notes.Has)
}

// hidePods are the codes of notes behind which any pod may be.
var hidePods = []note.Code{
	note.NoPods, note.PlannedNode, note.PartialPods, note.UnreadFile, note.SkippedText, note.CutShort, note.SnapshotChanged, note.NoNodeName,
}
