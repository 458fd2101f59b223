package replay

import (
	"math"
	"slices"
	"testing"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/testutil"
)

var requireNoError = testutil.RequireNoError

// newMassConfig returns a double integrator at 50 Hz.
func newMassConfig(t testing.TB, overrides map[string]any) controller.Config {
	cfg, err := controller.Parse(map[string]any{
		"rate": 50.0, "model.a": []float64{1, 0.02, 0, 1}, "model.b": []float64{0.0002, 0.02},
		"cost.state": []float64{400, 0}, "cost.input": []float64{1}, "limits.min": []float64{-9}, "limits.max": []float64{9},
	})
	requireNoError(t, err)
	cfg, err = cfg.With(overrides)
	requireNoError(t, err)
	return cfg
}

// flyMass simulates the mass, behind a gain and a delay in milliseconds, under a sinusoidal
// disturbance. getInterval returns the milliseconds between the k-th command and the next.
func flyMass(control func(x []float64) float64, getInterval func(k int) int, gain float64, delay int) []Sample {
	var samples []Sample
	var commandHistory []float64
	var p, v, u float64
	for ms, next := 0, 0; ms < 30_000; ms++ {
		now := float64(ms) / 1000
		if ms == next {
			u = control([]float64{p, v})
			samples = append(samples, Sample{Time: 1.7e9 + now, State: []float64{p, v}, Command: []float64{u}})
			next += getInterval(len(samples))
		}
		commandHistory = append(commandHistory, u)
		a := gain*commandHistory[max(0, ms-delay)] + 0.5 + math.Sin(2*now)
		p, v = p+0.001*v+0.0000005*a, v+0.001*a
	}
	return samples
}

func computePD(x []float64) float64 { return -4*x[0] - 3*x[1] }
func getInterval50Hz(int) int       { return 20 }

func replaySamples(t testing.TB, cfg controller.Config, samples []Sample) Report {
	e, err := New(cfg)
	requireNoError(t, err)
	for _, s := range samples {
		e.Add(s)
	}
	return e.Report()
}

// Where the model is exact, the prediction must be the flight that ProDR flies.
func TestEngineWithExactModel(t *testing.T) {
	for name, c := range map[string]struct {
		settings map[string]any
		gain     float64
		delay    int
	}{
		"plain":      {nil, 1, 0},
		"input rate": {map[string]any{"cost.input": []float64{0}, "cost.input_rate": []float64{1}}, 1, 0},
		"actuator":   {map[string]any{"model.gain": []float64{0.8}, "model.delay": []float64{0.04}}, 0.8, 40},
	} {
		cfg := newMassConfig(t, c.settings)
		prodr, err := controller.New(cfg)
		requireNoError(t, err)
		flown := flyMass(func(x []float64) float64 { return prodr.Step(controller.Input{State: x})[0] }, getInterval50Hz, c.gain, c.delay)
		truth := replaySamples(t, cfg, flown).Flown
		var sum, count float64
		for _, s := range flown[prodr.Design().Horizon+1:] {
			sum, count = sum+s.State[0]*s.State[0], count+1
		}
		if expected := math.Sqrt(sum / count); math.Abs(truth.RMSError/expected-1) > 1e-3 {
			t.Errorf("%s: the flown error is %g, expected %g", name, truth.RMSError, expected)
		}
		for rate, getInterval := range map[string]func(int) int{
			"50 Hz": getInterval50Hz, "250 Hz": func(int) int { return 4 }, "uneven": func(k int) int { return 15 + k*k%23 },
		} {
			r := replaySamples(t, cfg, flyMass(computePD, getInterval, c.gain, c.delay))
			if !(math.Abs(r.ProDR.RMSError/truth.RMSError-1) < 0.1 && r.Flown.RMSError > 2*truth.RMSError && r.Starts == 1) {
				t.Errorf("%s at %s: %v; ProDR's true error is %.3g", name, rate, r, truth.RMSError)
			}
			if rate == "50 Hz" && !(math.Abs(r.ProDR.Roughness/truth.Roughness-1) < 0.1) {
				t.Errorf("%s: predicted roughness %g, expected %g", name, r.ProDR.Roughness, truth.Roughness)
			}
		}
	}
}

func TestEngineWithSeparateCommandSamples(t *testing.T) {
	cfg, combined := newMassConfig(t, nil), flyMass(computePD, getInterval50Hz, 1, 0)
	var separate []Sample
	for _, s := range combined {
		separate = append(separate, Sample{Time: s.Time, Command: s.Command}, Sample{Time: s.Time, State: s.State})
	}
	if actual, expected := replaySamples(t, cfg, separate), replaySamples(t, cfg, combined); actual != expected {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
}

func TestEngineWithInvalidSamplesAndGaps(t *testing.T) {
	cfg, samples := newMassConfig(t, nil), flyMass(computePD, getInterval50Hz, 1, 0)
	clean := replaySamples(t, cfg, samples)
	samples[200].State = []float64{math.NaN(), 0}
	samples[210].Command = []float64{math.Inf(1)}
	samples[220].Time = math.NaN()
	samples[230].State, samples[230].Reference = []float64{1}, []float64{math.NaN(), 0}
	samples[240], samples[241] = samples[241], samples[240]
	samples[600].Grounded = true
	for k := 1200; k < len(samples); k++ {
		samples[k].Time -= 1e9
	}
	r := replaySamples(t, cfg, slices.Delete(samples, 900, 1000))
	if r.Starts != 4 || !(r.Duration > 15 && r.Duration < clean.Duration) || !(r.ProDR.RMSError < 2*clean.ProDR.RMSError) {
		t.Errorf("got %+v; without the faults %+v", r, clean)
	}
}

func TestEngineReportsDivergence(t *testing.T) {
	unstable := newMassConfig(t, map[string]any{"model.a": []float64{1, 0.02, 2, 1}, "limits.min": []float64{-0.01}, "limits.max": []float64{0.01}})
	if r := replaySamples(t, unstable, flyMass(computePD, getInterval50Hz, 1, 0)); r.Lost == 0 || r.Saturated < 0.5 || math.IsNaN(r.ProDR.RMSError) {
		t.Errorf("got %+v", r)
	}
}

func TestAddDoesNotAllocate(t *testing.T) {
	e, err := New(newMassConfig(t, nil))
	requireNoError(t, err)
	samples := flyMass(computePD, func(k int) int { return 5 + k%60 }, 1, 0)
	if n := testing.AllocsPerRun(3, func() { // The mean is rounded down, which hides a stray allocation by the runtime.
		for _, s := range samples {
			e.Add(s)
		}
	}); n != 0 {
		t.Errorf("%g allocations", n)
	}
}

// Under model.c a log may hold the outputs or the whole state, and an angle may wrap.
func TestEngineWithOutputMatrix(t *testing.T) {
	cfg := newMassConfig(t, map[string]any{"model.c": []float64{1, 0}, "model.angles": []float64{0}, "learner": controller.None})
	prodr, err := controller.New(cfg)
	requireNoError(t, err)
	const setpoint = 3.1
	reference := []float64{setpoint, 0}
	flown := flyMass(func(x []float64) float64 {
		return prodr.Step(controller.Input{State: []float64{x[0] + setpoint}, Reference: reference})[0]
	}, getInterval50Hz, 1, 0)
	expected := replaySamples(t, newMassConfig(t, nil), flown).Flown.RMSError
	for _, length := range []int{1, 2} {
		samples := flyMass(computePD, getInterval50Hz, 1, 0)
		for k, s := range samples {
			s.State[0] = math.Remainder(s.State[0]+setpoint, 2*math.Pi)
			samples[k].State, samples[k].Reference = s.State[:length], reference[:length]
		}
		if r := replaySamples(t, cfg, samples); !(math.Abs(r.ProDR.RMSError/expected-1) < 0.05 && r.Flown.RMSError < 1) {
			t.Errorf("%d logged states: %v; ProDR's true error is %.3g", length, r, expected)
		}
	}
}

func TestAddLogAveragesSampledCommands(t *testing.T) {
	cfg, samples := newMassConfig(t, map[string]any{"learner": controller.None}), flyMass(computePD, func(int) int { return 1 }, 1, 0)
	log := &flightlog.Log{Layout: flightlog.Layout{States: 2, Inputs: 1}, CommandSampled: true}
	for k := 0; k < len(samples); k += 100 {
		log.Rows = append(log.Rows, flightlog.Row{Time: samples[k].Time, State: samples[k].State, Command: samples[k].Command})
	}
	e, err := New(cfg)
	requireNoError(t, err)
	requireNoError(t, e.AddLog(log))
	if actual, expected := e.Report().ProDR.RMSError, replaySamples(t, cfg, samples).ProDR.RMSError; math.Abs(actual/expected-1) > 0.005 {
		t.Errorf("predicted RMS error %g from 10 Hz, expected %g as from 1 kHz", actual, expected)
	}
}
