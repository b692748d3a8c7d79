package screens

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestChartColumnsCoverThePeriod(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 10, 25, 0, 30, 0, 0, berlin) // the clocks go back on this day
	for _, c := range []struct {
		period  Period
		oldest  time.Time
		columns int
	}{
		{PeriodToday, now, 25},
		{PeriodMonth, now, 30},
		{PeriodAll, now.Add(-time.Minute), 25},
		{PeriodAll, now.Add(-time.Hour), 7},
		{PeriodAll, now.AddDate(0, 0, -20).Add(-time.Hour), 22},
		{PeriodAll, now.AddDate(-1, 0, 0), 53},
		{PeriodAll, now.AddDate(-5, 0, 0), 88},
	} {
		edges := c.period.columns(now, c.oldest)
		if len(edges)-1 != c.columns || edges[0].After(c.oldest) || edges[0].Hour() != 0 || !edges[len(edges)-1].After(now) {
			t.Errorf("%s since %s: %d columns from %s to %s", c.period, c.oldest, len(edges)-1, edges[0], edges[len(edges)-1])
		}
	}
}
