package main

import (
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/metrics"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/replay"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

// recordFlight returns the log of a simulated flight of 45 s, without its take-off.
func recordFlight(t *testing.T, controllerName string, cfg controller.Config, path sim.Path) *flightlog.Log {
	log := &flightlog.Log{Layout: flightlog.Quadrotor, References: 6}
	flight := sim.Flight{Wind: testutil.Must(wind.Parse("turbulence")), Path: path, Noise: sim.DefaultNoise, Seed: 1, Duration: 45}
	flight.OnSample = func(s sim.Sample) error {
		if row := s.LogRow(); row.Time > 5 {
			log.Rows = append(log.Rows, row)
		}
		return nil
	}
	testutil.Must(flight.Fly(t.Context(), sim.NewQuadrotor(sim.Airframe{}), testutil.Must(sim.NewController(controllerName, cfg))))
	return log
}

// The simulator's rigid body is not the replay's model, so ProDR's flight of it is an independent reference for the
// prediction from a PID's flight. Both are scored from 15 s.
func TestReplayAgainstSimulatedFlight(t *testing.T) {
	testutil.SkipIfShort(t, "flies eight flights")
	for name, c := range map[string]struct {
		overrides map[string]any
		path      sim.Path
	}{
		"fixed stiffness, hover":   {map[string]any{"output": controller.OutputAcceleration, "cost.stiffness": 4e4}, sim.Hover},
		"fixed stiffness, eight":   {map[string]any{"output": controller.OutputAcceleration, "cost.stiffness": 4e4}, sim.Eight},
		"self-tuned, acceleration": {map[string]any{"output": controller.OutputAcceleration}, sim.Hover},
		"self-tuned, rotor speeds": {map[string]any{"output": controller.OutputRotorSpeeds}, sim.Hover},
	} {
		cfg := testutil.Must(testutil.Must(sim.LoadConfig("")).With(c.overrides))
		var flown, predicted metrics.Scorer
		for _, row := range recordFlight(t, sim.ProDR, cfg, c.path).Rows {
			if row.Time > 15 {
				flown.Add(floats.Distance(row.State[:3], row.Reference[:3], 2), row.Command, 1/cfg.Rate)
			}
		}
		engine := testutil.Must(replay.New(cfg))
		engine.Watch = func(step replay.Step) {
			if step.Time > 15 {
				predicted.Add(step.ProDR.Error, step.ProDR.Command, 1/cfg.Rate)
			}
		}
		if err := engine.AddLog(recordFlight(t, sim.PID, cfg, c.path)); err != nil {
			t.Fatal(err)
		}
		t.Logf("%s: predicted %+v, flown %+v", name, predicted.Score(), flown.Score())
		testutil.AssertNear(t, name+": relative RMS error", predicted.Score().RMSError/flown.Score().RMSError, 1, 0.25)
		if cfg.Cost.Stiffness > 0 { // Under tuned gains the roughness is sensor noise, which the log has at a fifth of the odometry's rate.
			testutil.AssertNear(t, name+": relative roughness", predicted.Score().Roughness/flown.Score().Roughness, 1, 0.25)
		}
	}
}

func TestReplayOfConvertedLog(t *testing.T) {
	testutil.SkipIfShort(t, "replays a flight twelve times")
	log := recordPID(t, "--wind", "turbulence", "--duration", "25")
	converted, mapping := convertToNED(t, log)
	expected := runAndDecodeJSON[replay.Prediction](t, "replay", log, "--from", "5")
	actual := runAndDecodeJSON[replay.Prediction](t, append([]string{"replay", converted, "--from", "5"}, mapping...)...)
	testutil.AssertNear(t, "relative RMS error", actual.ProDR.RMSError/expected.ProDR.RMSError, 1, 0.1)
}

func TestReplayTextAndPlot(t *testing.T) {
	plot := filepath.Join(t.TempDir(), "replay.png")
	got := requireSuccess(t, "", "replay", recordPID(t, "--duration", "15"), "--plot", plot)
	for _, expected := range []string{"as flown", "ProDR, predicted", "built-in preset", "uncertainty", "This is a prediction"} {
		if !strings.Contains(got, expected) {
			t.Errorf("no %q in\n%s", expected, got)
		}
	}
	assertPNG(t, plot)
}
