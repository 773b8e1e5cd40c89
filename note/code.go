package note

// Code names a kind of note. A code never changes its meaning.
type Code string

// Weight is what a note does to an answer that it bears on.
type Weight string

const (
	// Hint is a likely slip that Kubernetes lets pass. The answer stands.
	Hint Weight = "hint"
	// Default stood in where the input is silent. The answer stands, and lists it.
	Default Weight = "default"
	// Gap is input that is visibly missing, contradicted or beyond the model. The
	// answer is unknown, unless the user accepts the code.
	Gap Weight = "gap"
)

// The codes.
const (
	ReadRefused   Code = "read-refused"
	DefaultConfig Code = "default-config"
	NoPods        Code = "no-pods"
	PartialPods   Code = "partial-pods"
	NodeUnread    Code = "node-unread"
	PodsUnread    Code = "pods-unread"
)

// Weight returns the weight of the code's notes.
func (c Code) Weight() Weight {
	if c == ReadRefused || c == DefaultConfig {
		return Default
	}
	return Gap
}
