package decode

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/objects"
)

func (b *binder) scalar(target reflect.Value, p *plan) {
	switch first := b.peek(); p.shape {
	case stringShape:
		if first != '"' {
			b.mismatch("a string")
			return
		}
		target.SetString(b.cache.intern(b.text()))
	case boolShape:
		if first != 't' && first != 'f' {
			b.mismatch("true or false")
			return
		}
		b.skip()
		target.SetBool(first == 't')
	case integerShape:
		b.integer(target)
	case quantityShape:
		b.quantity(target.Addr().Interface().(*resource.Quantity))
	case timeShape:
		b.time(target.Addr().Interface().(*metav1.Time))
	case unmarshalerShape:
		b.unmarshal(target.Addr().Interface().(json.Unmarshaler))
	default:
		b.refuse(fmt.Errorf("cannot decode a %s", target.Type()))
	}
}

func (b *binder) integer(target reflect.Value) {
	if !startsNumber(b.peek()) {
		b.mismatch("a whole number")
		return
	}
	text := b.skip()
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		// kubectl sends 3.0 as 3.
		if f, floatErr := strconv.ParseFloat(string(text), 64); floatErr == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			n, err = int64(f), nil
		}
	}
	if err != nil || target.OverflowInt(n) {
		b.refuse(fmt.Errorf("%.40s is not a whole number of %d bits", text, target.Type().Bits()))
		return
	}
	target.SetInt(n)
}

func startsNumber(c byte) bool { return c == '-' || '0' <= c && c <= '9' }

func (b *binder) quantity(target *resource.Quantity) {
	var text string
	switch first := b.peek(); {
	case first == '"':
		text = b.cache.intern(b.text())
	case startsNumber(first):
		text = string(b.skip())
	default:
		b.mismatch("a quantity")
		return
	}
	name := v1.ResourceName(b.cache.intern(b.path[len(b.path)-1].name))
	q, err := objects.ParseQuantity(name, text)
	if err != nil {
		b.refuse(err)
		return
	}
	*target = q
	if b.authored && countsBytes(name) && q.Sign() > 0 {
		b.doubtByteCount(strings.TrimSpace(text), q)
	}
}

func countsBytes(name v1.ResourceName) bool {
	return name == v1.ResourceMemory || name == v1.ResourceEphemeralStorage || name == "sizeLimit" ||
		strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix)
}

func (b *binder) doubtByteCount(text string, q resource.Quantity) {
	const page = 4096
	if q.CmpInt64(page) >= 0 {
		return
	}
	if number, milli := strings.CutSuffix(text, "m"); milli {
		b.doubt(objects.Slip, fmt.Sprintf("%s is %s thousandths of a byte; did you mean %sMi?", text, number, number))
	} else if _, err := strconv.ParseFloat(text, 64); err == nil {
		b.doubt(objects.Slip, fmt.Sprintf("%s without a unit is %s bytes; did you mean %sMi or %sGi?", text, text, text, text))
	}
}

func (b *binder) time(target *metav1.Time) {
	start := b.pos
	// The type's own decoder allocates several times for each timestamp.
	if b.peek() == '"' && target.UnmarshalText(b.text()) == nil {
		target.Time = target.Local()
	} else if b.err == nil {
		b.pos = start
		b.unmarshal(target)
	}
}

func (b *binder) unmarshal(target json.Unmarshaler) {
	if text := b.skip(); b.err == nil && target.UnmarshalJSON(text) != nil {
		b.refuse(fmt.Errorf("%.60q is not a valid %s", strings.Trim(string(text), `"`), reflect.TypeOf(target).Elem().Name()))
	}
}
