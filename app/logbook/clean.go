package logbook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"chaperone/engine"
)

// leftOut stands in for a value that could be anybody's text.
const leftOut = "(left out)"

// word is a term of the program's own.
type word string

var (
	term = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,23}$`)
	// shapes has the keys under which a plain string passes, in one shape each.
	shapes = map[string]*regexp.Regexp{
		"version": regexp.MustCompile(`^(?:dev|v?\d{1,4}\.\d{1,4}(?:\.\d{1,4})?(?:-dev)?)`),
		"method":  regexp.MustCompile(`^[A-Z][A-Za-z]{1,20}\.[A-Z][A-Za-z]{1,30}$`),
	}
	frame = regexp.MustCompile(`(?m)^([\w./*()\[\]-]+)\(.*\)\n\t(.+\.go:\d+)`)
	// ownFiles are the names by which a problem's file is told. Any other name is the user's.
	ownFiles = strings.Fields("policy.json .chaperone.json settings.json global_settings.json history.db connections.json ratings.json usage.json last-good.json")
)

const mostFrames = 20

// clean lets only these through: numbers, durations and times; values of a named
// string type that are one short word, as verdicts, steps and kinds are; the
// class of an error; a version; and the functions and lines of a "stack".
func clean(groups []string, a slog.Attr) slog.Attr {
	switch kind := a.Value.Kind(); {
	case len(groups) == 0 && (a.Key == slog.MessageKey || a.Key == slog.LevelKey):
	case kind == slog.KindString && a.Key == "stack":
		a.Value = slog.StringValue(frames(a.Value.String()))
	case kind == slog.KindString:
		text := leftOut
		if shape := shapes[a.Key]; shape != nil && shape.MatchString(a.Value.String()) {
			text = shape.FindString(a.Value.String())
		}
		a.Value = slog.StringValue(text)
	case kind == slog.KindAny:
		if err, ok := a.Value.Any().(error); ok {
			a.Value = slog.StringValue(classOf(err))
		} else {
			a.Value = slog.StringValue(terms(reflect.ValueOf(a.Value.Any())))
		}
	}
	return a
}

func terms(v reflect.Value) string {
	switch {
	case !v.IsValid():
		return ""
	case v.CanInt(), v.CanUint():
		return fmt.Sprintf("%d", v.Interface())
	case v.Kind() == reflect.String && v.Type().PkgPath() != "" && (v.Len() == 0 || term.MatchString(v.String())):
		return v.String()
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.String && v.Len() <= 16:
		each := make([]string, v.Len())
		for i := range each {
			each[i] = terms(v.Index(i))
		}
		return strings.Join(each, ",")
	}
	return leftOut
}

// classOf describes an error without its message, which may quote a path, a rule or a reply.
func classOf(err error) string {
	if problem, ok := errors.AsType[engine.Problem](err); ok {
		if problem.File = filepath.Base(problem.File); !slices.Contains(ownFiles, problem.File) {
			problem.File = "other"
		}
		if problem.Err == nil {
			return problem.Place()
		}
		return problem.Place() + ": " + classOf(problem.Err)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if bug, ok := errors.AsType[runtime.Error](err); ok {
		return bug.Error()
	}
	for _, known := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if coded, ok := err.(interface{ Code() int }); ok { //nolint:errorlint // it is unwrapped
		return fmt.Sprintf("%T %d", err, coded.Code())
	}
	return fmt.Sprintf("%T", err)
}

// frames reduces a stack trace to its functions and lines, without the panic's value and the builder's folders.
func frames(trace string) string {
	var calls []string
	for _, m := range frame.FindAllStringSubmatch(trace, mostFrames) {
		calls = append(calls, m[1]+" "+path.Base(m[2]))
	}
	return strings.Join(calls, " < ")
}
