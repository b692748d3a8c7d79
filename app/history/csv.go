package history

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"chaperone/engine"
)

const csvHeader = "id,time,outcome,agent,tool,subject,mode,step,kinds,reason,note,reviewer,request,workspace,thread"

// cellBytes keeps a cell within Excel's 32,767 characters, none of which takes less than a byte.
const cellBytes = 32_000

// csvLayout says, for each column, how many more its longest text needs. Those follow all the others, as "subject_2" and so on.
type csvLayout []int

// layOut goes through the decisions once, and narrows the filter to those that it has seen.
func (s *Store) layOut(ctx context.Context, filter *Filter) (csvLayout, error) {
	layout, newest := make(csvLayout, strings.Count(csvHeader, ",")+1), int64(0)
	for record, err := range s.All(ctx, *filter) {
		if err != nil {
			return nil, err
		}
		newest = max(newest, record.ID)
		for i, cell := range record.cells() {
			for more := 0; cell != ""; more++ {
				_, cell = cutCell(cell)
				layout[i] = max(layout[i], more)
			}
		}
	}
	filter.Before = newest + 1
	return layout, nil
}

func (l csvLayout) header() string {
	names := strings.Split(csvHeader, ",")
	for i, more := range l {
		for n := range more {
			names = append(names, names[i]+"_"+strconv.Itoa(n+2))
		}
	}
	return strings.Join(names, ",")
}

func (l csvLayout) row(r Record) []string {
	row := r.cells()
	for i, more := range l {
		first, rest := cutCell(row[i])
		row[i] = asText(first)
		for range more {
			first, rest = cutCell(rest)
			row = append(row, asText(first))
		}
	}
	return row
}

// cutCell takes what fits a cell off the text, and splits no character.
func cutCell(text string) (cell, rest string) {
	end := min(len(text), cellBytes)
	for end < len(text) && end > cellBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], text[end:]
}

func (r Record) cells() []string {
	kinds := make([]string, len(r.Decision.Kinds))
	for i, kind := range r.Decision.Kinds {
		kinds[i] = string(kind)
	}
	return []string{
		strconv.FormatInt(r.ID, 10), r.Time.Format(time.RFC3339), string(r.Outcome), cmp.Or(r.Action.Agent, engine.AgentZed),
		r.Action.Tool, r.Subject, r.Decision.Mode, string(r.Decision.Step), strings.Join(kinds, " "), r.Decision.Reason,
		r.Note, r.Reviewer, r.Request, strings.Join(r.Action.Workspace, "\n"), r.Thread,
	}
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
