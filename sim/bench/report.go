package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Report is the outcome of a run.
type Report struct {
	Seed      uint64    `json:"seed"`
	Summaries []Summary `json:"summary"`
	Rows      []Row     `json:"scenarios"`
}

// Summary is ProDR's measure over another controller's, across a group.
type Summary struct {
	Group   string  `json:"group"`
	Against string  `json:"against"`
	Mean    float64 `json:"geometric_mean"`
	Worst   float64 `json:"worst"`
}

// BestBaseline is Summary.Against for the best of LQR, LQI, the observer and GPC.
const BestBaseline = "best rival"

var (
	// Groups lists the groups in the order in which they are reported.
	Groups   = []string{Structured, Unstructured, Mismatched, Position}
	measures = map[string]string{
		Structured: "regret", Unstructured: "regret", Mismatched: "whole cost", Position: "position error at no more roughness",
	}
	columns = []string{ProDR, PlainLQR, LQR, LQI, Observer, GPC, ModelObserver, Resonant, Hindsight}
)

func newReport(seed uint64, rows []Row) Report {
	r := Report{Seed: seed, Rows: rows}
	for _, group := range Groups {
		for _, against := range []string{BestBaseline, PlainLQR, ModelObserver, Resonant, Hindsight} {
			var ratios []float64
			for _, row := range r.filterRows(group) {
				ratio := row.Ratio
				if against != BestBaseline {
					ratio = row.computeRatio(against)
				}
				if !math.IsNaN(ratio) {
					ratios = append(ratios, ratio)
				}
			}
			if len(ratios) > 0 && (against != PlainLQR || group == Mismatched) {
				r.Summaries = append(r.Summaries, Summary{group, against, stat.GeometricMean(ratios, nil), floats.Max(ratios)})
			}
		}
	}
	return r
}

func (r Report) filterRows(group string) []Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Group != group })
}

// String is a table for each group, then the summary.
func (r Report) String() string {
	var lines []string
	for _, group := range Groups {
		if rows := r.filterRows(group); len(rows) > 0 {
			lines = append(lines, formatGroupTable(group, rows)...)
		}
	}
	lines = append(lines, fmt.Sprintf("seed %d: ProDR's figure over\tthat of the\tgeometric mean\tworst", r.Seed))
	for _, s := range r.Summaries {
		lines = append(lines, fmt.Sprintf("%s: %s\t%s\t%.3f\t%.3f", s.Group, measures[s.Group], s.Against, s.Mean, s.Worst))
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(lines, "\n")) // A strings.Builder does not fail.
	_ = table.Flush()
	return text.String()
}

func formatGroupTable(group string, rows []Row) []string {
	shown := slices.DeleteFunc(slices.Clone(columns), func(name string) bool {
		return !slices.ContainsFunc(rows, func(row Row) bool { _, ok := row.Entries[name]; return ok })
	})
	lines := []string{group + ": " + measures[group], "\t" + strings.Join(shown, "\t") + "\tover the best rival"}
	for _, row := range rows {
		line := row.Scenario
		for _, name := range shown {
			if e, ok := row.Entries[name]; ok {
				line += fmt.Sprintf("\t%.3g", row.Measure(e.Score))
			} else {
				line += "\t-"
			}
		}
		lines = append(lines, fmt.Sprintf("%s\t%.2f (%s)", line, row.Ratio, row.Best))
	}
	return append(lines, "")
}
