package oracle

import (
	"context"
	"reflect"

	"k8s.io/klog/v2"
)

func init() { klog.SetLogger(klog.Logger{}) }

var ctx = context.Background()

// call calls a function of upstream's that releases give a context, a logger or
// more arguments at the end. It passes the first two wherever they are wanted, and
// leaves out the last arguments where there is no place for them.
func call(function any, args ...any) results {
	f := reflect.ValueOf(function)
	var in []reflect.Value
	for wanted := range f.Type().Ins() {
		switch wanted {
		case reflect.TypeFor[context.Context]():
			in = append(in, reflect.ValueOf(ctx))
		case reflect.TypeFor[klog.Logger]():
			in = append(in, reflect.ValueOf(klog.Background()))
		default:
			value := reflect.Zero(wanted)
			if args[0] != nil {
				value = reflect.ValueOf(args[0]).Convert(wanted)
			}
			in, args = append(in, value), args[1:]
		}
	}
	return f.Call(in)
}

type results []reflect.Value

// err returns the last result.
func (r results) err() error {
	err, _ := r[len(r)-1].Interface().(error)
	return err
}

// first returns the first result.
func first[T any](r results) T {
	value, _ := r[0].Interface().(T)
	return value
}
