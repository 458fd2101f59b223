package identify

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/config"
	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/rosparam"
)

// The file's comment on the values that a log cannot give.
const (
	quadrotorNote = "The mass and the limits are the preset's, not identified: set your own."
	linearNote    = "The limits are the extremes of the logged commands, and each cost is one over\n" +
		"a logged variance. Both are only initial values: set your own."
	baseNote = "The other values come from the file that was given."
)

// ParameterFile returns a ROS parameter file with the fitted model, after checking that a
// controller can be built from it. All other values come from base, the values of another file; if
// that is nil, from the preset or from a log that was fitted. A rejected axis keeps its values.
func (r *Result) ParameterFile(log *flightlog.Log, base map[string]any) ([]byte, error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	values, note := maps.Clone(base), baseNote
	var err error
	switch {
	case base == nil && r.Quadrotor:
		if values, err = rosparam.Parse(config.Quadrotor); err != nil {
			return nil, err
		}
		// Rotor speeds would need the inertia and the rotors, which the log does not show.
		values["output"], note = controller.OutputAcceleration, quadrotorNote
	case base == nil:
		values, note = deriveInitialValues(log), linearNote
	}
	if (values["model.kind"] == controller.KindQuadrotor) != r.Quadrotor {
		return nil, errors.New("model.kind: of the log and the parameter file, only one is a quadrotor's")
	}
	if !r.Quadrotor {
		r.setMatrices(values)
	} else if err := r.setAxes(values); err != nil {
		return nil, err
	}
	for j, in := range r.Inputs {
		if !in.IsAccepted() {
			note += fmt.Sprintf("\nAxis %s was not identified (%s), and keeps its old values.", r.InputName(j), in.RejectionReason)
		}
	}
	text, err := rosparam.Marshal(values, controller.Parameters.Names(), fmt.Sprintf("Model fitted by prodr identify to %.0f s of data.\n%s", r.Fitted+r.HeldOut, note))
	if err != nil {
		return nil, err
	}
	return text, checkParameterFile(text)
}

// checkParameterFile loads a file as the node does.
func checkParameterFile(text []byte) error {
	values, err := rosparam.Parse(text)
	if err != nil {
		return err
	}
	cfg, err := controller.Parse(values)
	if err == nil {
		_, err = controller.NewDesign(cfg)
	}
	if err != nil {
		return fmt.Errorf("no controller can be built on the fitted model: %w", err)
	}
	return nil
}

// ApplyActuators returns a model with the gain, lag and delay of every accepted input, rounded to
// three digits. Rejected inputs keep those of base.
func (r *Result) ApplyActuators(base controller.Model) controller.Model {
	// A time below a hundredth of a step would only add states.
	roundTime := func(seconds float64) float64 { return math.Round(seconds*r.Rate*100) / 100 / r.Rate }
	var gains, lags, delays []float64
	for j, in := range r.Inputs {
		if in.IsAccepted() {
			rounded := roundDigits(3, in.Gain, roundTime(in.Lag), roundTime(in.Delay))
			gains, lags, delays = append(gains, rounded[0]), append(lags, rounded[1]), append(delays, rounded[2])
		} else {
			gains, lags = append(gains, base.Gain[j%len(base.Gain)]), append(lags, base.Lag[j%len(base.Lag)])
			delays = append(delays, base.Delay[j%len(base.Delay)])
		}
	}
	base.Gain, base.Lag, base.Delay = gains, lags, delays
	return base
}

func (r *Result) setAxes(values map[string]any) error {
	cfg, err := controller.Parse(values)
	if err != nil {
		return err
	}
	model := r.ApplyActuators(cfg.Model)
	values["model.gain"], values["model.lag"], values["model.delay"] = model.Gain, model.Lag, model.Delay
	return nil
}

func (r *Result) setMatrices(values map[string]any) {
	delete(values, "model.continuous")
	delete(values, "model.gain")
	delete(values, "model.c")
	model := r.ApplyActuators(controller.Model{})
	values["model.lag"], values["model.delay"] = model.Lag, model.Delay
	values["rate"], values["model.a"], values["model.b"] = roundDigits(6, r.Rate)[0], roundDigits(8, r.A...), roundDigits(6, r.B...)
	if r.C == nil {
		return
	}
	values["model.c"] = r.C
	stateCount := len(r.B) / len(r.Inputs)
	// Weights on the logged states still apply, because those come first.
	if weights, ok := values["cost.state"].([]float64); ok && len(weights) == len(r.C)/stateCount {
		values["cost.state"] = slices.Concat(weights, make([]float64, stateCount-len(weights)))
	}
}

// deriveInitialValues weights each state and command by its logged variance (Bryson's rule), and
// limits the commands to their logged range.
func deriveInitialValues(log *flightlog.Log) map[string]any {
	summarize := func(count int, getVector func(flightlog.Row) []float64) (weights, minima, maxima []float64) {
		for i := range count {
			var signal []float64
			for _, row := range log.Rows {
				if vector := getVector(row); vector != nil && !row.Grounded {
					signal = append(signal, vector[i])
				}
			}
			weights = append(weights, 1/stat.Variance(signal, nil))
			minima, maxima = append(minima, slices.Min(signal)), append(maxima, slices.Max(signal))
		}
		return roundDigits(3, weights...), roundDigits(4, minima...), roundDigits(4, maxima...)
	}
	stateWeights, _, _ := summarize(log.States, func(row flightlog.Row) []float64 { return row.State })
	inputWeights, minima, maxima := summarize(log.Inputs, func(row flightlog.Row) []float64 { return row.Command })
	return map[string]any{"cost.state": stateWeights, "cost.input": inputWeights, "limits.min": minima, "limits.max": maxima}
}

// roundDigits rounds values to a number of significant digits.
func roundDigits(digitCount int, values ...float64) []float64 {
	rounded := make([]float64, len(values))
	for i, x := range values {
		rounded[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digitCount, 64), 64) // It parses its own output.
	}
	return rounded
}
