package bench

import (
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/prodr/prodr/sim/wind"
)

// Options choose a run.
type Options struct {
	Seed     uint64
	Noise    float64    // standard deviation of the coloured noise under the disturbances, m/s²
	Recorded wind.Model // nil leaves out the scenarios in recorded wind
	Groups   []string   // nil for all
	// Progress, if set, is called after each scenario, from any goroutine.
	Progress func(total int)
}

// DefaultNoise is about a tenth of a gust, in m/s².
const DefaultNoise = 0.1

// Entry is a controller at its best setting.
type Entry struct {
	Setting string `json:"setting,omitempty"`
	Score
}

// Row is one scenario.
type Row struct {
	Group    string           `json:"group"`
	Scenario string           `json:"scenario"`
	Entries  map[string]Entry `json:"controllers"`
	Best     string           `json:"best_rival"`
	Ratio    float64          `json:"ratio"` // ProDR's measure relative to the best baseline's
}

// Run flies every scenario, on all cores.
func Run(ctx context.Context, o Options) (Report, error) {
	suite := slices.DeleteFunc(generateScenarios(o), func(s scenario) bool {
		return o.Groups != nil && !slices.Contains(o.Groups, s.group)
	})
	rows := make([]Row, len(suite))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range suite {
		group.Go(func() (err error) {
			if rows[i], err = runScenario(ctx, s); err == nil && o.Progress != nil {
				o.Progress(len(suite))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	return newReport(o.Seed, rows), nil
}

// runScenario flies ProDR once, and every other controller at each of its settings.
func runScenario(ctx context.Context, s scenario) (Row, error) {
	e, err := newEnvironment(s)
	if err != nil {
		return Row{}, err
	}
	prodrScore, err := e.evaluate(e.newProDR)
	if err != nil {
		return Row{}, err
	}
	tunings, err := e.listTunings()
	if err != nil {
		return Row{}, err
	}
	row := Row{Group: s.group, Scenario: s.name, Entries: map[string]Entry{ProDR: {Score: prodrScore}}}
	for _, t := range tunings {
		if err := ctx.Err(); err != nil {
			return Row{}, err
		}
		score, err := e.evaluate(t.newPolicy)
		if err != nil {
			return Row{}, err
		}
		row.keepIfBest(t.controller, Entry{t.setting, score})
	}
	if s.group == Structured || s.group == Unstructured {
		row.keepIfBest(Hindsight, Entry{Score: Score{Regret: e.computeHindsightRegret()}})
	}
	row.selectBestBaseline()
	return row, nil
}

// Measure is what the row's group is judged by: regret on exact plants, whole
// cost on mismatched ones, and RMS error in the position group.
func (r *Row) Measure(s Score) float64 {
	switch r.Group {
	case Mismatched:
		return s.Cost
	case Position:
		return s.Error
	}
	return s.Regret
}

// keepIfBest keeps an entry if it is the controller's best so far. In the position
// group, a baseline's commands may be no rougher than ProDR's or, where ProDR is
// smoother than every baseline, than plain LQR's.
func (r *Row) keepIfBest(name string, e Entry) {
	measure := r.Measure(e.Score)
	tooRough := r.Group == Position && name != PlainLQR && e.Roughness > r.getMaxRoughness()
	if best, ok := r.Entries[name]; !tooRough && isFinite(e.Score) && (!ok || measure < r.Measure(best.Score)) {
		r.Entries[name] = e
	}
}

func (r *Row) getMaxRoughness() float64 {
	return max(r.Entries[ProDR].Roughness, r.Entries[PlainLQR].Roughness)
}

func isFinite(s Score) bool { return s.Cost+s.Regret+s.Error+s.Roughness < math.Inf(1) }

func (r *Row) selectBestBaseline() {
	r.Best = PlainLQR
	for _, name := range []string{LQR, LQI, Observer, GPC} {
		if e, ok := r.Entries[name]; ok && r.Measure(e.Score) < r.Measure(r.Entries[r.Best].Score) {
			r.Best = name
		}
	}
	r.Ratio = r.computeRatio(r.Best)
}

// computeRatio returns ProDR's measure over another controller's, or NaN if that one has no entry.
func (r *Row) computeRatio(name string) float64 {
	e, ok := r.Entries[name]
	if !ok {
		return math.NaN()
	}
	return r.Measure(r.Entries[ProDR].Score) / r.Measure(e.Score)
}
