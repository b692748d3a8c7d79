// Package logbook keeps the service's log: a few small files that a user can
// send with a bug report.
//
// Code logs through [slog]'s default logger, with a literal message. Whatever it
// passes, no text of an agent or a user reaches the file: see [clean]. Routine
// events use the debug level, so that they stay silent where no log is open.
package logbook

import (
	"bytes"
	"io"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	// Name is the log's file in the data folder. Older parts have a date before the dot.
	Name = "chaperone.log"
	// crashName is where the runtime reports a crash. The next start moves its stack to the log.
	crashName = "crash.txt"

	megabytesPerFile = 1
	olderFiles       = 3
)

// Open makes the log in the data folder slog's default, until stop is called.
// Errors go to standard error as well. It cannot fail: a line that the disk does
// not take is lost, and the next is tried afresh.
func Open(dataDir, version string) (stop func() error) {
	file := &file{rotating: &lumberjack.Logger{Filename: filepath.Join(dataDir, Name), MaxSize: megabytesPerFile, MaxBackups: olderFiles}}
	logger := slog.New(slog.NewMultiHandler(handler(file, slog.LevelDebug), handler(os.Stderr, slog.LevelError)))
	previous, output, flags := slog.Default(), log.Writer(), log.Flags()
	setDefault := func(l *slog.Logger) {
		slog.SetDefault(l)
		// That also captures the log package, to which libraries write any text.
		log.SetOutput(output)
		log.SetFlags(flags)
	}
	setDefault(logger)
	catchCrashes(filepath.Join(dataDir, crashName))
	logger.Info("started", "version", version, "os", word(runtime.GOOS), "arch", word(runtime.GOARCH))
	return func() error {
		logger.Info("stopped")
		if slog.Default() == logger {
			setDefault(previous)
			_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		}
		_ = os.Remove(filepath.Join(dataDir, crashName))
		file.close()
		return nil
	}
}

func handler(w io.Writer, level slog.Level) slog.Handler {
	return slog.NewTextHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: clean})
}

func catchCrashes(path string) {
	if report, _ := os.ReadFile(path); len(report) > 0 {
		slog.Warn("the last run crashed", "stack", string(report))
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
		_ = file.Close() // the runtime has its own copy
	}
}

// file drops what is written after its close, where lumberjack would open the log again.
type file struct {
	mu       sync.Mutex
	rotating *lumberjack.Logger
}

func (f *file) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rotating == nil {
		return 0, os.ErrClosed
	}
	return f.rotating.Write(line)
}

func (f *file) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rotating != nil {
		_ = f.rotating.Close()
		f.rotating = nil
	}
}

// ServerPanics returns an ErrorLog for an HTTP server. It logs the stack of a
// handler's panic, and drops the rest, which is about clients and may quote them.
func ServerPanics() *log.Logger { return log.New(panicWriter{}, "", 0) }

type panicWriter struct{}

func (panicWriter) Write(report []byte) (int, error) {
	if bytes.Contains(report, []byte("panic serving")) {
		slog.Error("a request panicked", "stack", string(report))
	}
	return len(report), nil
}

// Tail returns the log's last lines, oldest first: up to routine of the routine
// events, and up to notable of the others, which a busy hour would push out of view.
func Tail(dataDir string, routine, notable int) []string {
	// Names sort by age, with the current file last.
	files, _ := os.ReadDir(dataDir)
	var tail []string
	for _, entry := range slices.Backward(files) {
		if name := entry.Name(); !strings.HasPrefix(name, strings.TrimSuffix(Name, ".log")) || filepath.Ext(name) != ".log" {
			continue
		}
		content, _ := os.ReadFile(filepath.Join(dataDir, entry.Name()))
		for _, line := range slices.Backward(strings.Split(string(content), "\n")) {
			left := &notable
			if strings.Contains(line, " level=DEBUG ") {
				left = &routine
			}
			if line != "" && *left > 0 {
				tail = append(tail, line)
				*left--
			}
		}
	}
	slices.Reverse(tail)
	return tail
}
