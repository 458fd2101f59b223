package simnode

import (
	"testing"

	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

// The gains come from a short flight, and must hold in a long one.
func TestTuneBaselineGeneralises(t *testing.T) {
	s := &settings{wind: wind.Gust(0.4), noise: sim.DefaultNoise, seed: 1}
	tuned, err := tuneBaseline(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := sim.LoadConfig("")
	if err != nil {
		t.Fatal(err)
	}
	pid, err := sim.NewPIDController(cfg, tuned.Gains)
	if err != nil {
		t.Fatal(err)
	}
	score, err := sim.Flight{Wind: s.wind, Noise: s.noise, Seed: 2, Duration: 40}.Fly(t.Context(), sim.NewQuadrotor(sim.Airframe{}), pid)
	if t.Log(tuned, tuned.Score, score); err != nil || score.Crashed || score.RMSError > 1.2*tuned.RMSError {
		t.Errorf("%v scores %+v when tuned, and %+v in a long flight (%v)", tuned, tuned.Score, score, err)
	}
}
