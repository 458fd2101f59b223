// Package campaign measures the cost of learning relative to plain LQR, with default
// settings, over every combination of plant, imperfection and disturbance.
package campaign

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/controller"
)

// Run is one combination's result.
type Run struct {
	Plant        string  `json:"plant"`
	Imperfection string  `json:"imperfection"`
	Disturbance  string  `json:"disturbance"`
	CostRatio    float64 `json:"cost_ratio"` // relative to plain LQR; LostRatio if only LQR holds the plant
}

// LostRatio is the cost ratio of a run in which learning loses a plant that LQR holds.
const LostRatio = 1000

// roundingError is the cost, relative to that of a command at its limit, of a plant that is at rest.
const roundingError = 1e-24

// Report is a campaign's result. It covers the runs in which plain LQR holds the plant and
// has a cost above zero.
type Report struct {
	Seed          uint64  `json:"seed"`
	Excluded      int     `json:"excluded"` // the other runs
	GeometricMean float64 `json:"geometric_mean"`
	Percentile95  float64 `json:"percentile_95"`
	Worst         float64 `json:"worst"`
	Runs          []Run   `json:"runs"` // the worst first
}

// Execute runs the campaign on all cores. The seed draws every plant's constants, the size of
// each imperfection and the disturbances. include selects runs by name; nil selects all.
func Execute(ctx context.Context, seed uint64, include func(Run) bool) (*Report, error) {
	runsByPlant := make([][]Run, len(plantKinds))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range plantKinds {
		group.Go(func() (err error) {
			runsByPlant[i], err = runPlant(ctx, seed, i, include)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return summarize(seed, slices.Concat(runsByPlant...)), nil
}

func runPlant(ctx context.Context, seed uint64, kindIndex int, include func(Run) bool) (runs []Run, err error) {
	kind, constants := plantKinds[kindIndex], rand.New(rand.NewPCG(seed, uint64(kindIndex)))
	cfg := kind.build(func(x float64) float64 { return x * math.Pow(2, constants.Float64()-0.5) })
	design, err := controller.NewDesign(cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kind.name, err)
	}
	delayMargin := design.DelayMargin(1)
	for _, imperfection := range imperfections {
		for _, disturbance := range disturbanceKinds {
			run, runSeed := Run{Plant: kind.name, Imperfection: imperfection.name, Disturbance: disturbance.name}, constants.Uint64()
			if include != nil && !include(run) {
				continue
			}
			var costs [2]float64
			for i, learner := range []string{controller.None, controller.Fast} {
				p := newPlant(kind, design, delayMargin, rand.New(rand.NewPCG(seed, runSeed)))
				imperfection.add(p)
				for range design.Inputs {
					p.loads = append(p.loads, disturbance.make(p))
				}
				cfg.Learner = learner
				c, err := controller.New(cfg)
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return nil, err
				}
				costs[i] = p.simulate(c)
			}
			if run.CostRatio = min(costs[1]/costs[0], LostRatio); costs[0] < roundingError*design.Limiter.High[0]*design.Limiter.High[0] || math.IsInf(costs[0], 1) {
				run.CostRatio = math.NaN()
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func summarize(seed uint64, runs []Run) *Report {
	total := len(runs)
	runs = slices.DeleteFunc(runs, func(r Run) bool { return math.IsNaN(r.CostRatio) })
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(b.CostRatio, a.CostRatio) })
	report := &Report{Seed: seed, Excluded: total - len(runs), Runs: runs}
	if len(runs) == 0 {
		return report
	}
	var ratios []float64
	for _, run := range slices.Backward(runs) {
		ratios = append(ratios, run.CostRatio)
	}
	report.GeometricMean, report.Worst = stat.GeometricMean(ratios, nil), runs[0].CostRatio
	report.Percentile95 = stat.Quantile(0.95, stat.Empirical, ratios, nil)
	return report
}

// worstRunsShown is the number of runs that [Report.String] lists.
const worstRunsShown = 5

func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Cost relative to plain LQR in %d runs (%d more are excluded, because LQR loses the plant or has no cost):\n", len(r.Runs), r.Excluded)
	fmt.Fprintf(&text, "  geometric mean %.2f, 95th percentile %.2f, worst %.2f\n", r.GeometricMean, r.Percentile95, r.Worst)
	for _, run := range r.Runs[:min(worstRunsShown, len(r.Runs))] {
		fmt.Fprintf(&text, "  %6.2f  %s, %s, %s\n", run.CostRatio, run.Plant, run.Imperfection, run.Disturbance)
	}
	return text.String()
}
