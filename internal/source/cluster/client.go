package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/source/files/decode"
)

const (
	pageSize       = "500"
	defaultTimeout = 30 * time.Second
)

// client can only GET.
type client struct{ rest *rest.RESTClient }

func newClient(config *rest.Config) (client, error) {
	// Only refusals go through client-go's decoder.
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})

	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.UserAgent = "nodefit"
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.QPS = -1 // concurrency is bounded instead
	c, err := rest.UnversionedRESTClientFor(config)
	return client{c}, err
}

func (c client) get(ctx context.Context, urlPath string, query map[string]string) ([]byte, error) {
	request := c.rest.Get().AbsPath(urlPath).MaxRetries(3)
	for name, value := range query {
		if value != "" {
			request.Param(name, value)
		}
	}
	result := request.Do(ctx)
	body, _ := result.Raw() // Error has the server's own words
	return body, result.Error()
}

// collection is the objects of one resource that a request covers.
type collection struct {
	apiVersion, resource string
	namespace, selector  string
}

func (c collection) path() string {
	base := "/apis/" + c.apiVersion
	if c.apiVersion == "v1" {
		base = "/api/v1"
	}
	if c.namespace != "" {
		return path.Join(base, "namespaces", c.namespace, c.resource)
	}
	return path.Join(base, c.resource)
}

// objectPointer is *T where that is an API object.
type objectPointer[T any] interface {
	*T
	objects.Object
}

// list reads a collection page by page, and never returns part of one.
func list[T any, P objectPointer[T]](ctx context.Context, c client, of collection) ([]P, error) {
	var all []P
	var trimmer decode.Trimmer
	for token := ""; ; {
		body, err := c.get(ctx, of.path(), map[string]string{"limit": pageSize, "continue": token, "fieldSelector": of.selector})
		if err != nil {
			return nil, err
		}
		var page struct {
			Kind     string            `json:"kind"`
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		if kind := reflect.TypeFor[T]().Name() + "List"; json.Unmarshal(body, &page) != nil || page.Kind != kind {
			return nil, fmt.Errorf("the answer to %s is not a %s: %.60q", of.path(), kind, body)
		}
		for _, item := range page.Items {
			o, err := trimmed[T, P](&trimmer, of, item)
			if err != nil {
				return nil, err
			}
			all = append(all, o)
		}
		if page.Metadata.Continue == "" {
			return all, nil
		}
		if page.Metadata.Continue == token {
			return nil, fmt.Errorf("the server sends the same page of %s again and again", of.path())
		}
		token = page.Metadata.Continue
	}
}

func one[T any, P objectPointer[T]](ctx context.Context, c client, of collection, name string) (P, error) {
	body, err := c.get(ctx, path.Join(of.path(), name), nil)
	if err != nil {
		return nil, err
	}
	o, err := trimmed[T, P](new(decode.Trimmer), of, body)
	if err == nil && o.GetName() != name {
		return nil, fmt.Errorf("the answer to %s is not %q: %.60q", of.path(), name, body)
	}
	return o, err
}

func trimmed[T any, P objectPointer[T]](trimmer *decode.Trimmer, of collection, data []byte) (P, error) {
	o := P(new(T))
	if _, err := trimmer.Decode(data, o); err != nil {
		return nil, fmt.Errorf("%s: %w", objects.Describe(o), err)
	}
	o.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(of.apiVersion, reflect.TypeFor[T]().Name()))
	return o, nil
}
