package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/feedforward"
	"github.com/prodr/prodr/internal/nodeconfig"
	"github.com/prodr/prodr/sim"
)

func init() { register(newDesignCommand) }

func newDesignCommand() *cobra.Command {
	var params string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "design [--params] FILE",
		Short: "Explain a parameter file: gains, poles, horizon, safe set and margins",
		Long: `Check a parameter file and explain the controller that it gives, before anything flies.
Without a file, explain the built-in quadrotor preset.`,
		Example: `  prodr design robot.yaml
  prodr design --params robot.yaml --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && params != "" {
				return errors.New("got two parameter files, expected one")
			}
			d, err := loadDesign(params + strings.Join(args, ""))
			if err != nil {
				return err
			}
			report := buildDesignReport(d)
			if asJSON {
				return printJSON(cmd.OutOrStdout(), report)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), report.formatText(d))
			return err
		},
	}
	cmd.Flags().StringVar(&params, "params", "", "the parameter `FILE`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the figures as JSON")
	return cmd
}

// loadDesign makes every check that the node would.
func loadDesign(path string) (*controller.Design, error) {
	load := controller.Load
	if path == "" {
		load = sim.LoadConfig
	}
	cfg, err := load(path)
	if err != nil {
		return nil, err
	}
	if err := nodeconfig.Validate(cfg); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	plan, err := controller.NewPlan(cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return plan.Design(), nil
}

// designReport is what prodr design prints.
type designReport struct {
	K         [][]float64 `json:"k"`
	Stiffness [][]float64 `json:"stiffness"`
	G         [][]float64 `json:"g"`
	Poles     []pole      `json:"poles"`
	// Both are the learner's, in steps.
	TimeConstant float64 `json:"time_constant"`
	Horizon      int     `json:"horizon"`
	SafeSet      struct {
		Memory int     `json:"memory"`
		Radius float64 `json:"radius"`
		Decay  float64 `json:"decay"`
	} `json:"safe_set"`
	GainMargin  [2]float64    `json:"gain_margin"`
	DelayMargin []delayMargin `json:"delay_margin"`
}

type pole struct {
	Real      float64 `json:"real"`
	Imaginary float64 `json:"imaginary"`
}

type delayMargin struct {
	Gain    float64 `json:"gain"`
	Seconds float64 `json:"seconds"`
}

// computeRequiredDelayMargin returns the extra delay, in seconds, that a design should tolerate at each
// gain: two sample periods, or a fifth of the fastest actuator's lag and delay if that is longer. The
// closed loop's own time constant is no measure, because the margin of LQR shrinks along with it.
func computeRequiredDelayMargin(d *controller.Design) float64 {
	responseTime := math.Inf(1)
	for _, actuator := range d.Problem.Actuators {
		responseTime = min(responseTime, actuator.Lag+actuator.Delay)
	}
	return max(2*d.Problem.Period(), responseTime/5)
}

// formatMilliseconds prints a duration in seconds to three significant digits, without an exponent.
func formatMilliseconds(seconds float64) string {
	if seconds >= 0.1 {
		return fmt.Sprintf("%.0f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.3g ms", 1000*seconds)
}

func buildDesignReport(d *controller.Design) designReport {
	scale := feedforward.GetTimeScale(d.Design, d.Config.Learner == controller.Paper)
	r := designReport{K: listRows(d.K), Stiffness: listRows(d.Stiffness), G: listRows(d.G), Horizon: scale.Horizon, TimeConstant: scale.TimeConstant}
	r.SafeSet.Memory, r.SafeSet.Radius, r.SafeSet.Decay = d.SafeSet.Memory, d.SafeSet.Radius, d.SafeSet.Decay
	for _, z := range slices.SortedStableFunc(slices.Values(d.Poles), func(a, b complex128) int { return cmp.Compare(cmplx.Abs(b), cmplx.Abs(a)) }) {
		r.Poles = append(r.Poles, pole{real(z), imag(z)})
	}
	r.GainMargin[0], r.GainMargin[1] = d.GainMargins()
	for _, gain := range []float64{0.7, 1, 1.3} {
		r.DelayMargin = append(r.DelayMargin, delayMargin{gain, d.DelayMargin(gain)})
	}
	return r
}

func listRows(m *mat.Dense) [][]float64 {
	n, _ := m.Dims()
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = mat.Row(nil, i, m)
	}
	return rows
}

func (r designReport) formatText(d *controller.Design) string {
	var out []byte
	printLine := func(format string, args ...any) { out = fmt.Appendf(out, format+"\n", args...) }
	printMatrix := func(title string, m mat.Matrix) {
		printLine("\n%s\n  %.5g", title, mat.Formatted(m, mat.Prefix("  "), mat.Squeeze()))
	}
	cfg, augmentedCount := d.Config, len(r.K[0])
	printLine("Model: %s, at %g Hz. States: %d. Inputs: %d. Learner: %s.", cfg.Model.Kind, cfg.Rate, d.States, d.Inputs, cfg.Learner)
	if d.OutputMatrix != nil {
		printLine("Outputs: %d, from model.c. A Kalman filter estimates the states; the margins below leave it out.", d.Outputs)
	}
	if cfg.Model.Kind == controller.KindQuadrotor && cfg.Cost.Stiffness == 0 {
		printLine("cost.stiffness is unset, so these are the starting gains: self-tuning changes them in flight.")
	}
	if augmentedCount > d.States {
		printLine("Lag, delay and input rate add %d states, which follow yours in K.", augmentedCount-d.States)
	}
	printMatrix("Gains K, in u = -K x - q (under a cost on the input's rate, u is that rate):", d.K)
	if augmentedCount > d.States {
		printMatrix("The steady-state command, per unit of each of your states, negated:", d.Stiffness)
	}
	printMatrix("Feed-forward G, per unit of a constant disturbance on each state:", d.G)

	printLine("\nClosed-loop poles, slowest first:\n  %-22s %12s %8s %14s", "z", "frequency", "damping", "time constant")
	fastPoleCount := 0
	for _, p := range r.Poles {
		z := complex(p.Real, p.Imaginary)
		s := cmplx.Log(z) * complex(cfg.Rate, 0)
		if cmplx.Abs(z) < 0.05 {
			fastPoleCount++
		} else if p.Imaginary >= 0 {
			location := strings.TrimSuffix(fmt.Sprintf("%.4f ± %.4fi", p.Real, p.Imaginary), " ± 0.0000i")
			printLine("  %-22s %9.3g Hz %8.2f %12.3g s", location, cmplx.Abs(s)/(2*math.Pi), -real(s)/cmplx.Abs(s), -1/real(s))
		}
	}
	if fastPoleCount > 0 {
		printLine("  and %d that settle within a step", fastPoleCount)
	}

	printLine("\nThe learner's time constant: %.4g steps (%.3g s).", r.TimeConstant, r.TimeConstant/cfg.Rate)
	printLine("Horizon: %d steps (%.3g s), after which the learner receives its loss.", r.Horizon, float64(r.Horizon)/cfg.Rate)
	printLine("Safe set: memory %d steps (%.3g s), radius %.4g, decay %.4g.", r.SafeSet.Memory, float64(r.SafeSet.Memory)/cfg.Rate, r.SafeSet.Radius, r.SafeSet.Decay)

	printLine("\nMargins of the feedback alone, against errors in the model of every input at once:")
	printLine("  gain from %.2f to %.2f times the model's (tried from 0.05 to 20)", r.GainMargin[0], r.GainMargin[1])
	for _, m := range r.DelayMargin {
		printLine("  extra delay of %s at gain %.1f", formatMilliseconds(m.Seconds), m.Gain)
	}
	required := computeRequiredDelayMargin(d)
	if slices.ContainsFunc(r.DelayMargin, func(m delayMargin) bool { return m.Seconds < required }) {
		printLine("Warning: with a gain error of 30%%, the delay margin is below %s (two periods, or a fifth of the actuators'\n"+
			"lag and delay). Unless the model is more accurate than that, lower cost.state or cost.stiffness.", formatMilliseconds(required))
	}
	return string(out)
}
