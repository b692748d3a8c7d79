package history

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode"

	"chaperone/engine"
)

// Format is a file format for [Store.Export].
type Format string

// The formats. CSV is a table for spreadsheets; JSON lines hold each whole [Record].
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// All yields the decisions that pass the filter, newest first, a page at a time.
// Here the filter's Limit bounds the whole run, and zero is no bound.
func (s *Store) All(ctx context.Context, filter Filter) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		const pageSize = 500
		next := filter
		for count := 0; filter.Limit <= 0 || count < filter.Limit; {
			next.Limit = pageSize
			if filter.Limit > 0 {
				next.Limit = min(pageSize, filter.Limit-count)
			}
			page, err := s.Query(ctx, next)
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, record := range page.Records {
				if !yield(record, nil) {
					return
				}
			}
			if page.Next == 0 {
				return
			}
			next.Before, count = page.Next, count+len(page.Records)
		}
	}
}

// Export writes what [Store.All] yields, and returns the number of decisions.
func (s *Store) Export(ctx context.Context, w io.Writer, format Format, filter Filter) (int, error) {
	buffer := bufio.NewWriter(w)
	var encode func(Record) error
	switch format {
	case JSONLines:
		encoder := json.NewEncoder(buffer)
		encoder.SetEscapeHTML(false)
		encode = func(r Record) error { return encoder.Encode(r) }
	case CSV:
		// Excel reads UTF-8 only after a byte-order mark. The buffer keeps an error for Flush.
		_, _ = buffer.WriteString("\ufeff" + csvHeader + "\n")
		table := csv.NewWriter(buffer)
		encode = func(r Record) error { return table.Write(r.cells()) }
	default:
		return 0, fmt.Errorf("unknown format %q: use %s or %s", format, CSV, JSONLines)
	}
	count := 0
	for record, err := range s.All(ctx, filter) {
		if err == nil {
			err = encode(record)
		}
		if err != nil {
			return count, err
		}
		count++
	}
	return count, buffer.Flush()
}

const csvHeader = "id,time,outcome,agent,tool,subject,mode,step,kinds,reason,note,reviewer,request,workspace,thread"

func (r Record) cells() []string {
	kinds := make([]string, len(r.Decision.Kinds))
	for i, kind := range r.Decision.Kinds {
		kinds[i] = string(kind)
	}
	cells := []string{
		strconv.FormatInt(r.ID, 10), r.Time.Format(time.RFC3339), string(r.Outcome), cmp.Or(r.Action.Agent, engine.AgentZed),
		r.Action.Tool, r.Subject, r.Decision.Mode, string(r.Decision.Step), strings.Join(kinds, " "), r.Decision.Reason,
		r.Note, r.Reviewer, r.Request, strings.Join(r.Action.Workspace, "\n"), r.Thread,
	}
	for i, cell := range cells {
		cells[i] = asText(cell)
	}
	return cells
}

// asText keeps a spreadsheet from running a cell as a formula, by putting an
// apostrophe before a formula's sign. That includes the full-width signs, and a
// sign after blanks, which some spreadsheets trim.
func asText(cell string) string {
	trimmed := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if strings.IndexAny(trimmed, "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}
