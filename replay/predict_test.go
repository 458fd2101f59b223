package replay

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
)

// recordMass returns a log of the mass under a PD controller, with or without a test signal.
func recordMass(gain float64, delay int, excitation float64) *flightlog.Log {
	random, offset := rand.New(rand.NewPCG(1, 1)), 0.0
	log := &flightlog.Log{Layout: flightlog.Layout{States: 2, Inputs: 1}, References: 2}
	for _, s := range flyMass(func(x []float64) float64 {
		if random.Float64() < 0.05 {
			offset = excitation * random.NormFloat64()
		}
		return computePD(x) + offset
	}, getInterval50Hz, gain, delay) {
		log.Rows = append(log.Rows, flightlog.Row{Time: s.Time, State: s.State, Reference: []float64{0, 0}, Command: s.Command})
	}
	return log
}

// flyProDR returns ProDR's true RMS error on the mass.
func flyProDR(t *testing.T, cfg controller.Config, gain float64, delay int) float64 {
	c, err := controller.New(cfg)
	requireNoError(t, err)
	samples := flyMass(func(x []float64) float64 { return c.Step(controller.Input{State: x})[0] }, getInterval50Hz, gain, delay)[c.Design().Horizon+1:]
	sum := 0.0
	for _, s := range samples {
		sum += s.State[0] * s.State[0]
	}
	return math.Sqrt(sum / float64(len(samples)))
}

func TestPredictRangeCoversTruePlant(t *testing.T) {
	const gain, delay = 0.85, 40
	cfg := newMassConfig(t, map[string]any{"model.delay": []float64{0.035}, "learner": controller.None})
	expected := flyProDR(t, cfg, gain, delay)
	for _, excitation := range []float64{0, 1} {
		p, err := Predict(recordMass(gain, delay, excitation), cfg, Options{})
		requireNoError(t, err)
		// The replay on the wrong gain alone must miss, or the range is not tested.
		if math.Abs(p.ProDR.RMSError/expected-1) < 0.005 || p.Range.Low > 1.002*expected || p.Range.High < 0.998*expected || p.Range.High > 2*expected {
			t.Errorf("excitation %g: predicted %g in %+v, and the true error is %g", excitation, p.ProDR.RMSError, p.Range, expected)
		}
		isAssumed := slices.ContainsFunc(p.Notes, func(note string) bool { return strings.Contains(note, "does not confirm") })
		if isAssumed != (excitation == 0) {
			t.Errorf("excitation %g: notes %q", excitation, p.Notes)
		}
	}
}

func TestPredictRefusals(t *testing.T) {
	inverted := recordMass(1, 0, 1)
	for _, row := range inverted.Rows {
		row.Command[0] *= -1
	}
	for expected, c := range map[string]struct {
		log       *flightlog.Log
		overrides map[string]any
	}{
		"inverted sign":      {inverted, nil},
		"run prodr identify": {recordMass(1, 140, 1), map[string]any{"cost.state": []float64{4000, 0}, "learner": controller.None}},
		"at its limits":      {recordMass(1, 0, 0), map[string]any{"limits.min": []float64{-0.3}, "limits.max": []float64{0.3}}},
	} {
		if _, err := Predict(c.log, newMassConfig(t, c.overrides), Options{}); !errors.Is(err, ErrModelMismatch) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected a mismatch with %q", err, expected)
		}
	}
}

func TestPredictRefusesImplausibleDefaultReference(t *testing.T) {
	log := recordMass(1, 0, 0)
	log.References = 0
	cfg := newMassConfig(t, map[string]any{"limits.min": []float64{-0.3}, "limits.max": []float64{0.3}})
	if _, err := Predict(log, cfg, Options{}); err == nil || !strings.Contains(err.Error(), "give --reference") {
		t.Errorf("got %v, expected a request for the reference", err)
	}
}
