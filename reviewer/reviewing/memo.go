package reviewing

import (
	"context"
	"crypto/sha256"
	"sync"
)

// memoSize is how many answers a memo keeps at least, and half of what it keeps at most.
const memoSize = 2048

// memo remembers answers by their question. Callers with the same question
// share one request, which is cancelled when the last of them leaves. Errors
// are not remembered. The zero value is ready for use.
type memo[T any] struct {
	mu            sync.Mutex
	recent, older map[digest]T
	flights       map[digest]*flight[T]
}

type digest [sha256.Size]byte

type flight[T any] struct {
	waiting int
	cancel  context.CancelFunc
	done    chan struct{}
	answer  T
	err     error
}

func (m *memo[T]) get(ctx context.Context, question string, ask func(context.Context) (T, error)) (T, error) {
	key := digest(sha256.Sum256([]byte(question)))
	m.mu.Lock()
	answer, known := m.recall(key)
	if known {
		m.mu.Unlock()
		return answer, nil
	}
	f := m.flights[key]
	if f == nil {
		f = m.start(key, ask)
	}
	f.waiting++
	m.mu.Unlock()

	select {
	case <-f.done:
		return f.answer, f.err
	case <-ctx.Done():
		m.mu.Lock()
		defer m.mu.Unlock()
		if f.waiting--; f.waiting == 0 && m.flights[key] == f {
			delete(m.flights, key)
			f.cancel()
		}
		return answer, ctx.Err()
	}
}

func (m *memo[T]) start(key digest, ask func(context.Context) (T, error)) *flight[T] {
	ctx, cancel := context.WithCancel(context.Background())
	f := &flight[T]{cancel: cancel, done: make(chan struct{})}
	if m.flights == nil {
		m.flights = map[digest]*flight[T]{}
	}
	m.flights[key] = f
	go func() {
		defer cancel()
		defer close(f.done)
		f.answer, f.err = ask(ctx)
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.flights[key] == f {
			delete(m.flights, key)
			if f.err == nil {
				m.keep(key, f.answer)
			}
		}
	}()
	return f
}

// peek gives the answer if it is known.
func (m *memo[T]) peek(question string) (answer T, known bool) {
	key := digest(sha256.Sum256([]byte(question)))
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.recall(key)
}

func (m *memo[T]) set(question string, answer T) {
	key := digest(sha256.Sum256([]byte(question)))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.keep(key, answer)
}

// once is for an answer that is worked out on the spot.
func (m *memo[T]) once(question string, work func(string) T) T {
	answer, known := m.peek(question)
	if !known {
		answer = work(question)
		m.set(question, answer)
	}
	return answer
}

func (m *memo[T]) recall(key digest) (answer T, known bool) {
	if answer, known = m.recent[key]; !known {
		if answer, known = m.older[key]; known {
			m.keep(key, answer)
		}
	}
	return answer, known
}

func (m *memo[T]) keep(key digest, answer T) {
	if m.recent == nil || len(m.recent) == memoSize {
		m.older, m.recent = m.recent, map[digest]T{}
	}
	m.recent[key] = answer
}
