package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/decode"
	"github.com/nodefit/nodefit/internal/objects"
)

const (
	pageSize = "500"
	// A server may send short pages, but beyond sparePages they must average
	// shortestPage items.
	sparePages, shortestPage = 1000, 50
)

// listing is one attempt at reading a collection.
type listing[T objects.Object] struct {
	client  client
	of      collection
	trimmer decode.Trimmer
	items   []T
	names   sets.Set[types.NamespacedName]
}

// list reads a collection page by page, and never returns part of one.
func list[T objects.Object](ctx context.Context, c client, of collection) ([]T, error) {
	l := &listing[T]{client: c, of: of}
	err := l.read(ctx, pageSize)
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		// Paging was too slow for the server's history. One answer cannot expire.
		err = l.read(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	return l.items, nil
}

func (l *listing[T]) read(ctx context.Context, size string) (err error) {
	l.items, l.names = nil, sets.New[types.NamespacedName]()
	tokens := sets.New[[sha256.Size]byte]()
	for token := ""; ; {
		if token, err = l.page(ctx, size, token); err != nil || token == "" {
			return err
		}
		digest := sha256.Sum256([]byte(token))
		if tokens.Has(digest) {
			return fmt.Errorf("the pages of %s go round in a circle", l.of.path())
		}
		if tokens.Insert(digest); tokens.Len() > sparePages+len(l.items)/shortestPage {
			return fmt.Errorf("the pages of %s do not end: %d of them held %d objects", l.of.path(), tokens.Len(), len(l.items))
		}
	}
}

var errNoList = errors.New("not a list")

// page decodes item by item, so that an answer of any length takes little memory.
// It returns the token of the next page.
func (l *listing[T]) page(ctx context.Context, size, token string) (string, error) {
	body, err := l.client.open(ctx, l.of.path(), map[string]string{"limit": size, "continue": token, "fieldSelector": l.of.selector})
	if err != nil {
		return "", err
	}
	defer body.Close()

	var kind string
	var meta metav1.ListMeta
	var item json.RawMessage
	var itemErr error
	decoder := json.NewDecoder(body)
	nextItem := func() error {
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		body.objectBytes, itemErr = 0, l.add(item)
		return itemErr
	}
	err = eachIn(decoder, '{', func() error {
		switch name, err := decoder.Token(); name {
		case "kind":
			return decoder.Decode(&kind)
		case "metadata":
			return decoder.Decode(&meta)
		case "items":
			return eachIn(decoder, '[', nextItem)
		default:
			return cmp.Or(err, decoder.Decode(&item))
		}
	})
	switch wanted := l.of.kind.Name + "List"; {
	case body.failure != nil:
		return "", body.failure
	case kind == wanted && itemErr != nil:
		return "", itemErr
	case kind == wanted && err != nil:
		return "", fmt.Errorf("the answer to %s is cut short or damaged", l.of.path())
	case kind != wanted:
		return "", notFromAPI(l.of.path(), "a "+wanted)
	}
	return meta.Continue, nil
}

// eachIn calls next for each entry of the object or array that comes next. A null has none.
func eachIn(decoder *json.Decoder, opening json.Delim, next func() error) error {
	first, err := decoder.Token()
	if err != nil || first == nil {
		return err
	} else if first != opening {
		return errNoList
	}
	for decoder.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

func (l *listing[T]) add(data []byte) error {
	o, err := trimmed[T](&l.trimmer, l.of, data)
	if err != nil {
		return err
	}
	if o.GetName() == "" {
		return fmt.Errorf("the server lists an object with no name in %s", l.of.path())
	}
	name := types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
	if l.names.Has(name) {
		return fmt.Errorf("the server lists the same object in %s again and again", l.of.path())
	}
	l.names.Insert(name)
	l.items = append(l.items, o)
	return nil
}
