package report

import (
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/nodefit/nodefit/internal/schematest"
	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

// The command line's scenarios validate their real output against these.
func TestPublishedSchemas(t *testing.T) {
	overrides := schematest.Overrides{
		reflect.TypeFor[lifecycle.Verdict]():      schematest.Enum(lifecycle.Admit, lifecycle.Reject, lifecycle.Unknown),
		reflect.TypeFor[lifecycle.ResizeStatus](): schematest.Enum(lifecycle.Accepted, lifecycle.Deferred, lifecycle.Infeasible),
		reflect.TypeFor[simulate.Component]():     schematest.Enum(simulate.APIServer, simulate.Scheduler, simulate.Kubelet),
		reflect.TypeFor[predicates.Severity]():    schematest.Enum(predicates.Rejection, predicates.Unknown, predicates.Assumption, predicates.Warning, predicates.Info),
		reflect.TypeFor[map[int]int64]():          {Type: "object", AdditionalProperties: &jsonschema.Schema{Type: "integer"}},
	}
	publish := func(kind, streamedList string, schema *jsonschema.Schema) {
		schema.Required = append(schema.Required, streamedList)
		schematest.CheckPublished(t, kind, schema)
	}
	publish("Check", "results", schematest.Derive[Check](t, "Check", overrides))
	publish("Preflight", "results", schematest.Derive[Preflight](t, "Preflight", overrides))
	publish("Ledgers", "nodes", schematest.Derive[Ledgers](t, "Ledgers", overrides))
}
