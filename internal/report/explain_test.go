package report

import (
	"reflect"
	"testing"

	"github.com/nodefit/nodefit/internal/explain"
	"github.com/nodefit/nodefit/internal/schematest"
	"github.com/nodefit/nodefit/lifecycle"
)

// Causes and kinds are left open, since a later release may tell more apart.
func TestExplanationSchema(t *testing.T) {
	schema := schematest.Derive[Explanation](t, "Explanation", schematest.Overrides{
		reflect.TypeFor[lifecycle.Verdict](): schematest.Enum(lifecycle.Admit, lifecycle.Reject, lifecycle.Unknown),
		reflect.TypeFor[explain.Certainty](): schematest.Enum(explain.Proved, explain.Likely, explain.Unknown),
		reflect.TypeFor[explain.Answer]():    schematest.Enum(explain.Yes, explain.No, explain.Maybe),
		reflect.TypeFor[explain.Fate]():      schematest.Enum(explain.Rejected, explain.ResizeRefused, explain.Preempted, explain.Evicted),
	})
	schema.Required = append(schema.Required, "explanations")
	schematest.CheckPublished(t, "Explanation", schema)
}
