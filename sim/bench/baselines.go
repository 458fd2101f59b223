package bench

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/internal/lqr"
)

// The controllers. The last three are not baselines, because they have privileged information: ProDR's
// model, the disturbance's frequencies, or the whole flight.
const (
	ProDR         = "prodr"
	PlainLQR      = "plain lqr"
	LQR           = "lqr"
	LQI           = "lqi"
	Observer      = "observer"
	GPC           = "gpc"
	ModelObserver = "observer on our model"
	Resonant      = "resonant observer"
	Hindsight     = "best fixed policy"
)

// policyFactory returns a policy in its initial state, for one flight.
type policyFactory func() (baseline.Policy, error)

// tuning is one setting of one controller.
type tuning struct {
	controller, setting string
	newPolicy           policyFactory
}

// logSpace returns count values from low to high, in geometric progression.
func logSpace(low, high float64, count int) []float64 {
	return floats.LogSpan(make([]float64, count), low, high)
}

// observerTimeConstants are those of the observers' filters, in seconds.
var observerTimeConstants = append([]float64{0}, logSpace(0.015, 8, 16)...)

func (e *environment) newProDR() (baseline.Policy, error) {
	c, err := controller.New(e.config)
	return func(x []float64) float64 { return c.Step(controller.Input{State: x})[0] }, err
}

// toLQR converts a design to the form that the baselines take.
func (e *environment) toLQR(d *controller.Design) *baseline.LQR {
	return &baseline.LQR{
		Period: dt, A: d.System.A, B: d.System.B, K: d.K.RawRowView(0), G: d.G.RawRowView(0),
		Min: e.config.Limits.Min[0], Max: e.config.Limits.Max[0], InputIsRate: d.Config.Cost.InputRate[0] > 0,
	}
}

func getTaps(d *controller.Design) (taps [][]float64) {
	for _, tap := range d.Taps() {
		taps = append(taps, tap.RawRowView(0))
	}
	return taps
}

// tuningList collects the tunings of a scenario.
type tuningList []tuning

// add appends a tuning, whose setting is described by format and args.
func (l *tuningList) add(name string, newPolicy func() baseline.Policy, format string, args ...any) {
	*l = append(*l, tuning{name, fmt.Sprintf(format, args...), func() (baseline.Policy, error) { return newPolicy(), nil }})
}

// listTunings returns every tuning of every controller except ProDR. Plain LQR comes first.
func (e *environment) listTunings() (tuningList, error) {
	var tunings tuningList
	plain := e.toLQR(e.plain)
	tunings.add(PlainLQR, func() baseline.Policy { return plain.NewPolicy(nil) }, "")
	weights := logSpace(0.25, 64, 9)
	if e.group == Position {
		weights = logSpace(0.25, 4096, 15)
	}
	for _, weight := range weights {
		if err := e.addFeedbackTunings(&tunings, weight); err != nil {
			return nil, err
		}
	}
	if e.group != Position {
		taps := getTaps(e.plain)
		for _, memory := range []int{5, 25, 100} {
			for _, stepSize := range logSpace(3e-4, 0.3, 10) {
				tunings.add(GPC, func() baseline.Policy { return plain.NewPolicy(plain.NewGPC(taps, memory, stepSize)) },
					"memory %d, step %.2g", memory, stepSize)
			}
		}
	}
	err := e.addInformedTunings(&tunings)
	return tunings, err
}

// addFeedbackTunings adds LQR, LQI and the observer, with the state cost multiplied by weight.
func (e *environment) addFeedbackTunings(tunings *tuningList, weight float64) error {
	d, err := e.plain.Detune(weight)
	if err != nil {
		return err
	}
	design := e.toLQR(d)
	tunings.add(LQR, func() baseline.Policy { return design.NewPolicy(nil) }, "weight ×%.3g", weight)
	for _, integralWeight := range logSpace(0.01, 100, 9) {
		a, b, cost := design.AugmentWithIntegrator(d.System.Rx, integralWeight)
		solution, err := lqr.SolveDARE(a, b, cost, d.System.Ru)
		if err != nil {
			return err
		}
		tunings.add(LQI, func() baseline.Policy { return design.NewLQIPolicy(solution.K.RawRowView(0)) },
			"weight ×%.3g, integral %.3g/s²", weight, integralWeight)
	}
	if e.group == Position || math.Abs(weight-1) < 1e-9 {
		for _, timeConstant := range observerTimeConstants {
			tunings.add(Observer, func() baseline.Policy { return design.NewPolicy(design.NewObserver(timeConstant, 1)) },
				"weight ×%.3g, %.3g s", weight, timeConstant)
		}
	}
	return nil
}

// addInformedTunings adds the observers that are given ProDR's model.
func (e *environment) addInformedTunings(tunings *tuningList) error {
	d, err := controller.NewDesign(e.config)
	if err != nil {
		return err
	}
	design, taps := e.toLQR(d), getTaps(d)
	for _, timeConstant := range observerTimeConstants {
		for gain := 1.0; gain > 0.3 && e.group == Position && (gain == 1 || timeConstant < 0.05); gain -= 0.05 {
			tunings.add(ModelObserver, func() baseline.Policy { return design.NewPolicy(design.NewObserver(timeConstant, gain)) },
				"%.3g s, gain %.2f", timeConstant, gain)
		}
		if e.frequencies == nil || e.group == Mismatched {
			continue
		}
		for _, sinusoidTimeConstant := range logSpace(0.5, 16, 6) {
			options := baseline.ResonantOptions{
				Taps: taps, Direction: e.disturbanceInput, Frequencies: e.frequencies,
				BiasTimeConstant: timeConstant, SinusoidTimeConstant: sinusoidTimeConstant,
			}
			tunings.add(Resonant, func() baseline.Policy { return design.NewPolicy(design.NewResonantObserver(options)) },
				"%.3g s, tones %.3g s", timeConstant, sinusoidTimeConstant)
		}
	}
	return nil
}
