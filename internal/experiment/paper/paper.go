// Package paper measures the claims of Baby and Wang's "Optimal Dynamic Regret in
// LQR Control" on the learner that implements its Theorem 1, beside online
// gradient descent at its best step size.
//
// The problems are scalar regressions, to which the paper reduces control. In
// one the best policy switches now and then. The other is as hard as Theorem 2
// allows, and comes with the least regret that any learner can expect.
package paper

import (
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"strings"

	"github.com/prodr/prodr/internal/chart"
)

// rounds is the length of the longest run.
const rounds = 1 << 16

// Result is what [Reproduce] measured.
type Result struct {
	Experiments []Experiment `json:"experiments"`
	Plots       []string     `json:"plots"` // the files written
}

// Experiment is regret against one quantity.
type Experiment struct {
	Name     string    `json:"name"`
	Title    string    `json:"title"`
	Against  string    `json:"against"`  // what X is
	Expected string    `json:"expected"` // what the theory says of the exponent
	X        []float64 `json:"x"`
	Curves   []Curve   `json:"curves"`
}

// Curve is one learner's regret at each X, and the exponent of the power law
// that fits it.
type Curve struct {
	Learner  string    `json:"learner"`
	Regret   []float64 `json:"regret"`
	Exponent float64   `json:"exponent"`
}

// figure is a plot and the experiments in it.
type figure struct {
	file, title string
	specs       []experimentSpec
}

// listFigures lays out the experiments, for runs of at most n rounds.
func listFigures(n int) []figure {
	const variation = 3
	lengths, short := listDoublings(n/64, n), n/4
	onHard, onSwitching := []learnerVariant{tuned, worst, descent, floor}, []learnerVariant{tuned, worst, descent}
	describe := func(name, title, against, expected string, x []float64) Experiment {
		return Experiment{Name: name, Title: title, Against: against, Expected: expected, X: x}
	}
	return []figure{
		{"paper-rates.png", "Dynamic regret, with fitted exponents", []experimentSpec{
			{describe("hard-n", "Hard problem, TV = 3", "rounds n", "1/3, up to logarithms", lengths),
				onHard, againstRounds(hard, variation)},
			{describe("hard-tv", fmt.Sprintf("Hard problem, n = %d", short), "total variation TV", "2/3, up to logarithms", listDoublings(2, 128)),
				onHard, againstVariation(hard, short)},
			{describe("switching-n", "Three switches", "rounds n", "at most 1/3", lengths),
				onSwitching, againstRounds(switching, variation)},
			{describe("switching-tv", fmt.Sprintf("Switches of size 1, n = %d", short), "total variation TV", "1 while switches are rare, as each costs log n", listDoublings(1, 64)),
				onSwitching, againstVariation(switching, short)},
		}},
		{"paper-windows.png", "Largest regret on any window, against that window's best fixed policy", []experimentSpec{
			{describe("windows", fmt.Sprintf("Three switches, n = %d", n), "window length", "0: logarithmic in n", listDoublings(4, n/4)),
				onSwitching, againstWindow(n, variation)},
		}},
		{"paper-delay.png", "Regret under delay: the pool (paper) and the single instance", []experimentSpec{
			{describe("delay", fmt.Sprintf("Three switches, n = %d", short), "delay + 1, in rounds", "at most 1", listDoublings(1, 128)),
				[]learnerVariant{tuned, single, descent}, againstDelay(short, variation)},
		}},
	}
}

// Reproduce runs every experiment on all cores. It draws them as PNG files in
// outputDirectory, which it creates if necessary; if that is empty it draws nothing. The same
// seed gives the same result.
func Reproduce(seed uint64, outputDirectory string) (*Result, error) {
	return reproduce(seed, outputDirectory, rounds)
}

func reproduce(seed uint64, outputDirectory string, n int) (*Result, error) {
	if outputDirectory != "" {
		if err := os.MkdirAll(outputDirectory, 0o777); err != nil {
			return nil, err
		}
	}
	var result Result
	for _, f := range listFigures(n) {
		plot := chart.Figure{Title: f.title, Columns: min(2, len(f.specs))}
		for _, experimentSpec := range f.specs {
			experiment, err := experimentSpec.run(seed)
			if err != nil {
				return nil, err
			}
			result.Experiments = append(result.Experiments, experiment)
			plot.Panels = append(plot.Panels, experiment.panel())
		}
		if outputDirectory == "" {
			continue
		}
		path := filepath.Join(outputDirectory, f.file)
		if err := plot.Save(path); err != nil {
			return nil, err
		}
		result.Plots = append(result.Plots, path)
	}
	return &result, nil
}

var colors = map[string]color.Color{
	Tuned: chart.Blue, WorstCase: chart.Sky, Single: chart.Green, Descent: chart.Orange, Floor: chart.Grey,
}

func (e Experiment) panel() chart.Panel {
	panel := chart.Panel{Title: e.Title, XLabel: e.Against, YLabel: "regret", LogX: true, LogY: true}
	for _, c := range e.Curves {
		panel.Series = append(panel.Series, chart.Series{
			Name: fmt.Sprintf("%s (%.2f)", c.Learner, c.Exponent), X: e.X, Y: c.Regret,
			Color: colors[c.Learner], Bold: c.Learner == Tuned, Dashed: c.Learner == Floor, Points: true,
		})
	}
	return panel
}

// String lists each curve's exponent and its last regret.
func (r *Result) String() string {
	var text strings.Builder
	for _, e := range r.Experiments {
		last := len(e.X) - 1
		fmt.Fprintf(&text, "%s: regret against %s (expected exponent: %s)\n", e.Title, e.Against, e.Expected)
		for _, c := range e.Curves {
			fmt.Fprintf(&text, "  %-28s exponent %5.2f   regret %7.1f at %g\n", c.Learner, c.Exponent, c.Regret[last], e.X[last])
		}
	}
	return text.String()
}
