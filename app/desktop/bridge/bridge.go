// Package bridge lets the window call Go methods by name, with JSON in and out.
//
// It stands between the screens and Wails so that a call can be cancelled, a
// panic is an error, a list is never null, and the same calls run without a window.
package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"sync"
)

var (
	contextType = reflect.TypeFor[context.Context]()
	errorType   = reflect.TypeFor[error]()
)

// Method is one exported method of a bound struct.
type Method struct {
	Owner reflect.Type
	Name  string
	// Params leaves out a leading context.Context, which TakesContext reports.
	Params       []reflect.Type
	TakesContext bool
	// Result is nil for a method that returns nothing, or only an error.
	Result reflect.Type

	fails bool
	fn    reflect.Value
}

// Key is the name by which the window calls the method, such as "Home.View".
func (m Method) Key() string { return m.Owner.Name() + "." + m.Name }

// Methods lists the exported methods of pointers to structs. Each may take a
// context first, and returns at most a value and an error. Any other shape is
// a mistake in the program, and panics.
func Methods(bound ...any) []Method {
	var methods []Method
	for _, b := range bound {
		value := reflect.ValueOf(b)
		for i := range value.NumMethod() {
			methods = append(methods, describe(value, i))
		}
	}
	return methods
}

func describe(owner reflect.Value, i int) Method {
	m := Method{Owner: owner.Type().Elem(), Name: owner.Type().Method(i).Name, fn: owner.Method(i)}
	signature := m.fn.Type()
	for i := range signature.NumIn() {
		if i == 0 && signature.In(0) == contextType {
			m.TakesContext = true
		} else {
			m.Params = append(m.Params, signature.In(i))
		}
	}
	values := signature.NumOut()
	if m.fails = values > 0 && signature.Out(values-1) == errorType; m.fails {
		values--
	}
	if values > 1 || signature.IsVariadic() {
		panic("bridge: " + m.Key() + " must take fixed arguments and return at most a value and an error")
	}
	if values == 1 {
		m.Result = signature.Out(0)
	}
	return m
}

// Bridge dispatches the window's calls. It is safe for concurrent use.
type Bridge struct {
	ctx     context.Context
	methods map[string]Method
	running sync.Map // call ID to context.CancelFunc
}

// New binds the methods of each struct. Every call ends with ctx.
func New(ctx context.Context, bound ...any) *Bridge {
	b := &Bridge{ctx: ctx, methods: map[string]Method{}}
	for _, m := range Methods(bound...) {
		b.methods[m.Key()] = m
	}
	return b
}

// Call runs the method named key with a JSON array of arguments, and returns
// its result as JSON. The caller picks id, for [Bridge.Cancel].
func (b *Bridge) Call(id, key, args string) (result string, err error) {
	m, ok := b.methods[key]
	if !ok {
		return "", fmt.Errorf("%s is not available", key)
	}
	ctx, cancel := context.WithCancel(b.ctx)
	b.running.Store(id, cancel)
	defer func() {
		b.running.Delete(id)
		cancel()
		if cause := recover(); cause != nil {
			slog.Error("a call from the window panicked", "method", key, "cause", cause, "stack", string(debug.Stack()))
			result, err = "", fmt.Errorf("internal error in %s: %v", key, cause)
		}
	}()

	in, err := m.arguments(ctx, args)
	if err != nil {
		return "", fmt.Errorf("arguments of %s: %w", key, err)
	}
	out := m.fn.Call(in)
	if m.fails {
		if err, failed := out[len(out)-1].Interface().(error); failed {
			return "", err
		}
	}
	if m.Result == nil {
		return "null", nil
	}
	encoded, err := json.Marshal(withoutNil(out[0]).Interface())
	return string(encoded), err
}

// Cancel cancels the context of a running call, and otherwise does nothing.
func (b *Bridge) Cancel(id string) {
	if cancel, ok := b.running.Load(id); ok {
		cancel.(context.CancelFunc)()
	}
}

func (m Method) arguments(ctx context.Context, args string) ([]reflect.Value, error) {
	var raw []json.RawMessage
	if err := json.Unmarshal([]byte(args), &raw); err != nil {
		return nil, err
	}
	if len(raw) != len(m.Params) {
		return nil, fmt.Errorf("got %d, want %d", len(raw), len(m.Params))
	}
	var in []reflect.Value
	if m.TakesContext {
		in = append(in, reflect.ValueOf(ctx))
	}
	for i, param := range m.Params {
		value := reflect.New(param)
		if err := json.Unmarshal(raw[i], value.Interface()); err != nil {
			return nil, err
		}
		in = append(in, value.Elem())
	}
	return in, nil
}
