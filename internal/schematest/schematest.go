// Package schematest derives the published JSON Schemas from Go types, and holds
// real documents to them. Only tests import it.
package schematest

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
)

var publish = flag.Bool("publish", false, "rewrite the schemas in docs/schemas")

// folder is as seen from a package directly below internal.
const folder = "../../docs/schemas"

// Overrides give types a schema other than that of their Go structure.
type Overrides = map[reflect.Type]*jsonschema.Schema

// Enum returns the schema of a string with one of the given values.
func Enum[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// Derive returns the schema of a document or item of the given kind. Objects
// stay open, since later releases may add members.
func Derive[T any](t *testing.T, kind string, overrides Overrides) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: overrides})
	if err != nil {
		t.Fatal(err)
	}
	open(schema)
	schema.Properties["apiVersion"], schema.Properties["kind"] = Enum("nodefit/v1"), Enum(kind)
	return schema
}

func open(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		open(property)
	}
	open(schema.Items)
	open(schema.AdditionalProperties)
}

// CheckPublished fails unless docs/schemas holds the schema.
func CheckPublished(t *testing.T, kind string, schema *jsonschema.Schema) {
	t.Helper()
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "nodefit/v1 "+kind
	derived, err := json.MarshalIndent(schema, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	derived = append(derived, '\n')
	if *publish {
		if err := os.WriteFile(fileOf(kind), derived, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	published, err := os.ReadFile(fileOf(kind))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(published), string(derived)); diff != "" {
		t.Errorf("the published schema is out of date; if the change breaks no reader, run this test with -publish:\n%s", diff)
	}
}

// Validate holds a JSON document to the published schema of its kind.
func Validate(document []byte) error {
	var instance map[string]any
	if err := json.Unmarshal(document, &instance); err != nil {
		return err
	}
	published, err := os.ReadFile(fileOf(fmt.Sprint(instance["kind"])))
	if err != nil {
		return err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(published, &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(instance)
}

func fileOf(kind string) string { return filepath.Join(folder, strings.ToLower(kind)+".json") }
