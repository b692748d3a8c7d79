package history

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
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
		layout, err := s.layOut(ctx, &filter)
		if err != nil {
			return 0, err
		}
		// Excel reads UTF-8 only after a byte-order mark. The buffer keeps an error for Flush.
		_, _ = buffer.WriteString("\ufeff" + layout.header() + "\n")
		table := csv.NewWriter(buffer)
		encode = func(r Record) error { return table.Write(layout.row(r)) }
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
