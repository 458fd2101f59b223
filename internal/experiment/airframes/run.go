package airframes

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/sim"
)

// ProDRWithoutIMU names ProDR when it is given odometry alone.
const ProDRWithoutIMU = "prodr-no-imu"

// controllerNames lists the controllers in the order of the report.
var controllerNames = slices.Concat([]string{sim.ProDR, ProDRWithoutIMU}, sim.CascadeNames)

// Options choose a run.
type Options struct {
	Seed   uint64
	Models []*sim.Model
	Tune   bool // search for the baselines' gains again, in place of the stored ones
}

// Row holds the scores of one scenario, by controller.
type Row struct {
	Scenario string               `json:"scenario"`
	Periodic bool                 `json:"periodic"`
	Scores   map[string]sim.Score `json:"controllers"`
}

// Result is the comparison on one airframe.
type Result struct {
	Airframe string                           `json:"airframe"`
	Gains    map[string]baseline.CascadeGains `json:"gains"`
	Rows     []Row                            `json:"scenarios"`
}

// Report is the outcome of a run.
type Report []Result

// Run flies every scenario with every controller, on all cores.
func Run(ctx context.Context, o Options) (Report, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	report := make(Report, len(o.Models))
	for i, model := range o.Models {
		group.Go(func() (err error) {
			report[i], err = compareOnModel(ctx, model, o)
			return err
		})
	}
	return report, group.Wait()
}

func compareOnModel(ctx context.Context, model *sim.Model, o Options) (result Result, err error) {
	result = Result{Airframe: model.Name, Gains: map[string]baseline.CascadeGains{}}
	for _, name := range sim.CascadeNames {
		gains, exact := sim.GetTunedGains(name, model)
		if o.Tune || !exact {
			if gains, _, err = Tune(ctx, name, model, gains); err != nil {
				return result, err
			}
		}
		result.Gains[name] = gains
	}
	for _, scenario := range ListScenarios(o.Seed) {
		row := Row{Scenario: scenario.Name, Periodic: scenario.Periodic, Scores: map[string]sim.Score{}}
		for _, name := range controllerNames {
			if row.Scores[name], err = flyController(ctx, name, model, result.Gains[name], scenario); err != nil {
				return result, err
			}
		}
		result.Rows = append(result.Rows, row)
	}
	return result, nil
}

func flyController(ctx context.Context, name string, model *sim.Model, gains baseline.CascadeGains, s Scenario) (score sim.Score, err error) {
	var c sim.Controller
	if name == ProDRWithoutIMU {
		s.Flight.Noise.IMU = nil
	}
	if slices.Contains(sim.CascadeNames, name) {
		c, err = sim.NewCascadeController(name, model, model.Config(), gains)
	} else {
		c, err = sim.NewProDRController(model.Config())
	}
	if err != nil {
		return score, err
	}
	return s.Fly(ctx, model, c)
}

// Summary is one controller's result relative to another's.
type Summary struct {
	Error, PeriodicError, WorstError, Roughness float64 // geometric means, except for the worst scenario's
}

// Summarize compares the controller name with the controller against, over all airframes and scenarios.
func (r Report) Summarize(name, against string) Summary {
	var all, periodic []sim.Score
	for _, result := range r {
		for _, row := range result.Rows {
			a, b := row.Scores[name], row.Scores[against]
			ratio := sim.Score{RMSError: a.RMSError / b.RMSError, MaxError: a.RMSError / b.RMSError, Roughness: a.Roughness / b.Roughness}
			if all = append(all, ratio); row.Periodic {
				periodic = append(periodic, ratio)
			}
		}
	}
	mean := averageScores(all)
	return Summary{Error: mean.RMSError, PeriodicError: averageScores(periodic).RMSError, WorstError: mean.MaxError, Roughness: mean.Roughness}
}

// String is a table for each airframe, then the summary.
func (r Report) String() string {
	var lines []string
	for _, result := range r {
		lines = append(lines, result.formatTable()...)
	}
	lines = append(lines, "multirotor: RMS error of\trelative to\tgeometric mean\tperiodic\tworst\troughness")
	for _, name := range []string{sim.ProDR, ProDRWithoutIMU} {
		for _, against := range sim.CascadeNames {
			s := r.Summarize(name, against)
			lines = append(lines, fmt.Sprintf("%s\t%s\t%.2f\t%.2f\t%.2f\t%.2f", name, against, s.Error, s.PeriodicError, s.WorstError, s.Roughness))
		}
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(lines, "\n")) // A strings.Builder does not fail.
	_ = table.Flush()
	return text.String()
}

func (r *Result) formatTable() []string {
	lines := []string{r.Airframe + ": RMS error, mm\t" + strings.Join(controllerNames, "\t")}
	columns := map[string][]sim.Score{}
	for _, row := range r.Rows {
		line := row.Scenario
		for _, name := range controllerNames {
			score := row.Scores[name]
			if columns[name], line = append(columns[name], score), line+fmt.Sprintf("\t%.2f", 1000*score.RMSError); score.Crashed {
				line += " CRASHED"
			}
		}
		lines = append(lines, line)
	}
	errorLine, roughnessLine := "geometric mean", "rotor roughness, %"
	for _, name := range controllerNames {
		mean := averageScores(columns[name])
		errorLine, roughnessLine = errorLine+fmt.Sprintf("\t%.2f", 1000*mean.RMSError), roughnessLine+fmt.Sprintf("\t%.1f", 100*mean.Roughness)
	}
	return append(lines, errorLine, roughnessLine, "")
}
