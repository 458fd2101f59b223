package identify

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

var seedCount = flag.Uint64("seeds", 1, "flights for each case of the accuracy tests")

var requireNoError = testutil.RequireNoError

func assertErrorContains(t testing.TB, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got error %v, expected one with %q", err, expected)
	}
}

func fitLogs(t testing.TB, logs ...*flightlog.Log) *Result {
	t.Helper()
	result, err := FitLogs(logs, Options{})
	requireNoError(t, err)
	return result
}

// accuracy accumulates the outcomes of many axes.
type accuracy struct {
	axisCount, acceptedCount        int
	inaccurateCount, uncoveredCount int     // accepted, but beyond 10% or 20 ms; or outside their intervals
	maxGainError, maxResponseError  float64 // among the accepted
}

func (a *accuracy) add(in Input, gain, response float64) {
	if a.axisCount++; !in.IsAccepted() {
		return
	}
	a.acceptedCount++
	gainError, responseError := math.Abs(in.Gain/gain-1), math.Abs(in.Lag+in.Delay-response)
	a.maxGainError, a.maxResponseError = max(a.maxGainError, gainError), max(a.maxResponseError, responseError)
	if !(gainError <= 0.1 && responseError <= 0.02) {
		a.inaccurateCount++
	}
	if !(math.Abs(in.Gain-gain) <= in.GainUncertainty && responseError <= in.ResponseUncertainty) {
		a.uncoveredCount++
	}
}

func (a *accuracy) addFlight(result *Result, s simulation) {
	for axis, in := range result.Inputs {
		a.add(in, s.gain[axis], s.lag[axis]+s.delay[axis])
	}
}

func (a accuracy) String() string {
	return fmt.Sprintf("%d of %d axes accepted, %d beyond 10%% or 20 ms, %d outside their intervals; worst errors %.1f%% and %.1f ms",
		a.acceptedCount, a.axisCount, a.inaccurateCount, a.uncoveredCount, 100*a.maxGainError, 1000*a.maxResponseError)
}

// assertAccurate allows one axis in 8 to be rejected, and one in 40 to be inaccurate.
func (a accuracy) assertAccurate(t *testing.T) {
	t.Helper()
	t.Log(a)
	if a.axisCount-a.acceptedCount > a.axisCount/8 || a.inaccurateCount > a.axisCount/40 || a.uncoveredCount > a.axisCount/20 {
		t.Error("expected more axes to be accepted and accurate")
	}
}

// flyRigidBody flies the rigid-body quadrotor, with a random mass, thrust and delay.
// It returns the true gain, and each axis's true lag plus delay: the attitude
// loop's mean response time, or the motors'.
func flyRigidBody(t *testing.T, controllerName, windName string, path sim.Path, seed uint64) (log *flightlog.Log, gain float64, response [3]float64) {
	random := rand.New(rand.NewPCG(seed, uint64(len(controllerName+windName))))
	airframe := sim.Airframe{MassError: 0.3*random.Float64() - 0.15, ThrustError: 0.2*random.Float64() - 0.1}
	delay := sim.Tick * float64(random.IntN(11))
	cfg, err := sim.LoadConfig("")
	requireNoError(t, err)
	// A fixed position loop, over an attitude loop that stands in for an autopilot.
	cfg.Wiring.Output, cfg.Cost.Stiffness, cfg.Attitude.Tilt = controller.OutputAcceleration, 4e4, []float64{150, 20}
	flightController, err := sim.NewController(controllerName, cfg)
	requireNoError(t, err)
	windField, err := wind.Parse(windName)
	requireNoError(t, err)
	log = &flightlog.Log{Layout: flightlog.Quadrotor}
	_, err = sim.Flight{Wind: windField, Path: path, Noise: sim.DefaultNoise, Seed: seed, Duration: 60, Delay: delay, OnSample: func(s sim.Sample) error {
		row := s.LogRow()
		row.Grounded = s.Truth.Position.Z < 0.15
		log.Rows = append(log.Rows, row)
		return nil
	}}.Fly(context.Background(), sim.NewQuadrotor(airframe), flightController)
	requireNoError(t, err)
	tiltLag := cfg.Attitude.Tilt[1] / cfg.Attitude.Tilt[0]
	return log, (1 + airframe.ThrustError) / (1 + airframe.MassError), [3]float64{tiltLag + delay, tiltLag + delay, 0.02 + delay}
}

var windNames = []string{"gust", "turbulence", "regimes"}

func TestAccuracyOnRigidBody(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	for _, controllerName := range []string{sim.PID, sim.ProDR} {
		t.Run(controllerName, func(t *testing.T) {
			var a accuracy
			for seed := range *seedCount {
				for _, windName := range windNames {
					log, gain, response := flyRigidBody(t, controllerName, windName, sim.Steps, seed)
					result := fitLogs(t, log)
					for axis, in := range result.Inputs {
						a.add(in, gain, response[axis])
						if fit := result.Checks[axis].Fit; !(fit > 0.5 && fit < 1) {
							t.Errorf("%s, axis %d: held-out fit %g, expected 0.5 to 1", windName, axis, fit)
						}
					}
				}
			}
			a.assertAccurate(t)
		})
	}
}

func TestAccuracyOnLinearPlants(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	for name, c := range map[string]struct {
		configure        func(*simulation)
		isCommandSampled bool
	}{
		"2 cm and 8 cm per s":      {configure: func(s *simulation) { s.noise, s.duration = []float64{0.02, 0.02, 0.02, 0.08, 0.08, 0.08}, 120 }},
		"no wind or noise":         {configure: func(s *simulation) { s.noise, s.wind, s.gust, s.duration = make([]float64, 6), 0, 0, 20 }},
		"30 Hz, 10 ms jitter":      {configure: func(s *simulation) { s.period, s.jitter = 1.0/30, 0.01 }},
		"250 Hz":                   {configure: func(s *simulation) { s.period = 0.004 }},
		"sinusoids in the command": {configure: func(s *simulation) { s.stepSizes, s.dither = make([]float64, 6), 1 }},
		"10 Hz controller":         {configure: func(s *simulation) { s.period, s.duration = 0.1, 120 }},
		"50 Hz logged at 10":       {configure: func(s *simulation) { s.decimation, s.duration = 5, 120 }},
		"100 Hz sampled at 10":     {func(s *simulation) { s.period, s.decimation, s.duration = 0.01, 10, 120 }, true},
	} {
		t.Run(name, func(t *testing.T) {
			var a accuracy
			for seed := range *seedCount {
				s := newQuadrotor(seed)
				c.configure(&s)
				log := s.run(seed)
				log.CommandSampled = c.isCommandSampled
				a.addFlight(fitLogs(t, log), s)
			}
			a.assertAccurate(t)
		})
	}
}

// A hover has no excitation, and a figure of eight has one frequency on each axis.
func TestAccuracyWithoutExcitation(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	for name, path := range map[string]sim.Path{"hover": sim.Hover, "eight": sim.Eight} {
		t.Run(name, func(t *testing.T) {
			var a accuracy
			for seed := range *seedCount {
				for _, windName := range windNames {
					log, gain, response := flyRigidBody(t, sim.PID, windName, path, seed)
					for axis, in := range fitLogs(t, log).Inputs {
						if a.add(in, gain, response[axis]); in.IsAccepted() {
							t.Logf("seed %d, %s: accepted %+.3v; the truth is %.2f and %.3f s", seed, windName, in, gain, response[axis])
						}
					}
				}
			}
			t.Log(a)
			if a.uncoveredCount > a.axisCount/20 || name == "hover" && a.acceptedCount > a.axisCount/10 {
				t.Error("expected these axes to be rejected, or within their intervals")
			}
		})
	}
}

func TestFitRemovesBiasOfLeastSquares(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	s := newQuadrotor(1)
	s.lag, s.delay, s.gust = make([]float64, 3), make([]float64, 3), 2
	log := s.run(1)
	log.Rows[0].Status = "learning" // a log of our own, in which an ideal actuator is possible
	resampled, err := resampleLogs([]*flightlog.Log{log}, sampling{maxSteps: MaxSteps})
	requireNoError(t, err)
	p, err := newProblem(resampled, []int{3}, []int{0}, getChannelNames(log))
	requireNoError(t, err)
	ordinary := p.realize(p.solveLeastSquares(nil, 0).theta).plant.B.At(0, 0) / resampled.step / s.gain[0]
	if fitted := fitLogs(t, log).Inputs[0].Gain / s.gain[0]; math.Abs(ordinary-1) < 0.15 || math.Abs(fitted-1) > 0.05 {
		t.Errorf("least squares finds %.2f of the gain, and Fit %.2f; expected only the first to be biased", ordinary, fitted)
	}
}

func TestFitSkipsInvalidRows(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	s := newQuadrotor(2)
	s.duration = 90
	log := s.run(2)
	for k := range log.Rows {
		row := &log.Rows[k]
		switch row.Reference = nil; {
		case k < 300: // on the ground, and not marked so
			row.State, row.Command = []float64{0, 0, -3, 0, 0, 1e-3 * float64(k%3)}, []float64{0, 0, -9.81}
		case k == 900:
			row.State[3] = 1e6
		case k%97 == 0:
			row.State = nil
		case k > 4000: // extrapolated after a loss of telemetry
			row.State = slices.Repeat([]float64{0.01 * float64(k-4000)}, 6)
		}
		if k > 3500 {
			row.Time -= 1000 // the clock was reset
		}
	}
	log.Rows[1200], log.Rows[1201] = log.Rows[1201], log.Rows[1200]
	log.Rows = slices.Delete(log.Rows, 2000, 2200)
	var a accuracy
	a.addFlight(fitLogs(t, log), s)
	a.assertAccurate(t)
}

// An estimator's corrections are steps in the velocity, far larger than its noise.
func TestFitWithEstimatorCorrections(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	s := newQuadrotor(4)
	log := s.run(4)
	for k, row := range log.Rows {
		for axis := range 3 {
			row.State[3+axis] += 0.3 * float64((k+7*axis)/50%2)
		}
	}
	var a accuracy
	a.addFlight(fitLogs(t, log), s)
	a.assertAccurate(t)
}

func TestFitLogsPoolsShortFlights(t *testing.T) {
	s := newQuadrotor(5)
	s.decimation, s.period, s.duration = 10, 0.01, 12
	var logs []*flightlog.Log
	for seed := range uint64(10) {
		log := s.run(seed)
		for _, row := range log.Rows {
			row.Command[2] += 0.3 * float64(seed) // Each flight has its own trim.
		}
		log.CommandSampled, logs = true, append(logs, log)
	}
	if _, err := Fit(logs[0], 0); !errors.Is(err, ErrTooShort) {
		t.Errorf("one flight: got %v, expected %v", err, ErrTooShort)
	}
	var a accuracy
	a.addFlight(fitLogs(t, logs...), s)
	a.assertAccurate(t)

	_, err := FitLogs(append(logs, newSpring().run(0)), Options{})
	assertErrorContains(t, err, "log 11 has 2 states")
}

func TestFitLogsCoversDifferentVehicles(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	s := newQuadrotor(5)
	s.duration = 20
	var logs []*flightlog.Log
	gains := []float64{0.75, 1.25}
	for seed, gain := range gains {
		s.gain[0] = gain
		logs = append(logs, s.run(uint64(seed)))
	}
	if in := fitLogs(t, logs...).Inputs[0]; in.IsAccepted() {
		t.Errorf("gains of %v were accepted as %+v", gains, in)
	}
}

func TestFitRefusesMeasuredAcceleration(t *testing.T) {
	s := newQuadrotor(2)
	s.duration, s.hasFastSignals = 20, true
	log := s.run(2)
	for k := range log.Rows {
		log.Rows[k].Command = log.Acceleration.Values[k][:]
	}
	_, err := Fit(log, 0)
	assertErrorContains(t, err, "a measured acceleration")
}

func TestFitUsesFasterSignalsInGentleFlight(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	s := newQuadrotor(6)
	s.stepSizes, s.wind, s.gust, s.duration, s.hasFastSignals = []float64{0.05, 0.05, 0.5, 0, 0, 0}, 1, 0, 30, true
	s.noise[5] = 0.3
	log := s.run(6)
	for k := range log.Rows {
		if k%5 != 0 {
			log.Rows[k].State = nil
		}
	}
	result := fitLogs(t, log)
	var a accuracy
	a.addFlight(result, s)
	a.assertAccurate(t)
	for axis, expected := range []string{SourceAttitude, SourceAttitude, SourceAccelerometer} {
		if source := result.Inputs[axis].Source; source != expected {
			t.Errorf("axis %d was fitted to the %s, expected the %s", axis, source, expected)
		}
	}
}

func TestFitRejectsWrongUnits(t *testing.T) {
	s := newQuadrotor(3)
	s.duration = 20
	log := s.run(3)
	for _, row := range log.Rows {
		for j := range row.Command {
			row.Command[j] /= 9.81
		}
	}
	assertErrorContains(t, fitLogs(t, log).Err(), "m/s²")
	for k := range log.Rows {
		log.Rows[k].Time *= 1000
	}
	_, err := Fit(log, 0)
	assertErrorContains(t, err, "in seconds")
}

func BenchmarkFit(b *testing.B) {
	for name, s := range map[string]simulation{"quadrotor": newQuadrotor(1), "cart-pole": newCartPole()} {
		log := s.run(1)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fitLogs(b, log)
			}
		})
	}
}
