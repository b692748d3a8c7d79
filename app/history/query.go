package history

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
)

// Filter picks decisions. Each field that is set must hold.
type Filter struct {
	// Search holds words. Each must occur, in any letter case and as any part of
	// a word, in the subject, the tool's name, the user's request or the reason.
	// Words in quotation marks must occur in a row.
	Search string `json:"search,omitempty"`
	// Outcomes lists those to accept.
	Outcomes []Outcome `json:"outcomes,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	Tool     string    `json:"tool,omitempty"`
	Mode     string    `json:"mode,omitempty"`
	Step     string    `json:"step,omitempty"`
	Thread   string    `json:"thread,omitempty"`
	// Project is one of the workspace's roots.
	Project string `json:"project,omitempty"`
	// Since is the first moment to accept, and Until the first to leave out.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`

	// Before is the Next of the page before, or zero for the newest page.
	Before int64 `json:"before,omitempty"`
	// Limit is the size of a page: 100 if zero, and at most 1,000.
	Limit int `json:"limit,omitempty"`
}

// Page is a run of decisions, newest first.
type Page struct {
	Records []Record `json:"records"`
	// Next is the Before of the following page, and zero on the last.
	Next int64 `json:"next"`
}

// Query returns one page of the decisions that pass the filter. Paging by
// Next neither skips nor repeats a decision while others are being added.
func (s *Store) Query(ctx context.Context, filter Filter) (Page, error) {
	limit := min(filter.Limit, maxLimit)
	if limit <= 0 {
		limit = defaultLimit
	}
	page := Page{Records: []Record{}}
	err := s.read(ctx, func(q querier) error {
		var ids []int64
		err := s.walk(ctx, q, filter, func(e *entry) bool {
			ids = append(ids, e.id)
			return len(ids) <= limit
		})
		if err != nil {
			return err
		}
		if len(ids) > limit {
			ids, page.Next = ids[:limit], ids[limit-1]
		}
		for _, id := range ids {
			record, err := load(ctx, q, id)
			if err != nil {
				return err
			}
			page.Records = append(page.Records, record)
		}
		return nil
	})
	return page, err
}

// Matches counts the decisions that pass the filter, and stops at most.
func (s *Store) Matches(ctx context.Context, filter Filter, most int) (count int, err error) {
	err = s.read(ctx, func(q querier) error {
		count = 0
		return s.walk(ctx, q, filter, func(*entry) bool {
			count++
			return count < most
		})
	})
	return count, err
}

// matcher is a filter made ready. Its matches method has the last word: the
// index only proposes candidates.
type matcher struct {
	words        []string
	phrases      []string
	outcomes     []Outcome
	facets       []facet
	since, until int64
	before       int64
}

func newMatcher(f Filter) *matcher {
	m := &matcher{
		outcomes: f.Outcomes, before: math.MaxInt64,
		since: nanos(f.Since, math.MinInt64), until: nanos(f.Until, math.MaxInt64),
	}
	m.words, m.phrases = parseSearch(strings.ToLower(f.Search))
	if f.Before > 0 {
		m.before = f.Before
	}
	for _, wanted := range []facet{{"agent", f.Agent}, {"tool", f.Tool}, {"mode", f.Mode}, {"step", f.Step}, {"thread", f.Thread}, {"project", f.Project}} {
		if wanted.value != "" {
			m.facets = append(m.facets, wanted)
		}
	}
	return m
}

// nanos is t.UnixNano for any year: Sub stops at the limits where UnixNano wraps round.
func nanos(t time.Time, unset int64) int64 {
	if t.IsZero() {
		return unset
	}
	return int64(t.Sub(time.Unix(0, 0)))
}

func (m *matcher) matches(e *entry) bool {
	if e.time < m.since || e.time >= m.until || len(m.outcomes) > 0 && !slices.Contains(m.outcomes, e.outcome) {
		return false
	}
	if len(m.facets) > 0 {
		has := e.facets()
		if slices.ContainsFunc(m.facets, func(f facet) bool { return !slices.Contains(has, f) }) {
			return false
		}
	}
	if len(m.words) == 0 {
		return true
	}
	text := e.text()
	return !slices.ContainsFunc(m.words, func(word string) bool { return !strings.Contains(text, word) }) &&
		!slices.ContainsFunc(m.phrases, func(phrase string) bool { return !e.hasPhrase(phrase) })
}

// walk calls found for each match, newest first, until it returns false.
func (s *Store) walk(ctx context.Context, q querier, filter Filter, found func(*entry) bool) error {
	m, more := newMatcher(filter), true
	visit := func(query string, args ...any) error {
		if !more {
			return nil
		}
		var e entry
		return each(ctx, q, query, args, func(rows *sql.Rows) (bool, error) {
			if err := e.scan(rows); err != nil {
				return false, err
			}
			more = !m.matches(&e) || found(&e)
			return more, nil
		})
	}
	const inTurn = "SELECT " + entryColumns + " FROM decisions WHERE id > ? AND id <= ? AND time >= ? AND time < ? ORDER BY id DESC"

	var through int64
	// The index of an older version is of no use.
	if err := q.QueryRowContext(ctx, "SELECT iif(?, 0, through) FROM indexed", s.db.outdated).Scan(&through); err != nil {
		return err
	}
	if err := visit(inTurn, through, m.before-1, m.since, m.until); err != nil || through == 0 {
		return err
	}

	// The indexed decisions to look at have IDs above low, up to high.
	low, high := int64(0), min(through, m.before-1)
	if m.since != math.MinInt64 || m.until != math.MaxInt64 {
		err := q.QueryRowContext(ctx, "SELECT coalesce(min(first), 1) - 1, min(coalesce(max(last), 0), ?) FROM tallies WHERE quarter BETWEEN ? AND ?",
			high, m.since/quarter, m.until/quarter).Scan(&low, &high)
		if err != nil {
			return err
		}
	}
	if len(m.words)+len(m.facets)+len(m.outcomes) == 0 {
		return visit(inTurn, low, high, m.since, m.until)
	}
	return visit("SELECT "+entryColumns+` FROM search CROSS JOIN decisions ON id = search.rowid
		WHERE search MATCH ? AND search.rowid > ? AND search.rowid <= ? ORDER BY search.rowid DESC`, m.lookup(), low, high)
}
