package identify

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/config"
	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/internal/testutil"
)

func parseConfig(t *testing.T, text []byte) controller.Config {
	values, err := rosparam.Parse(text)
	requireNoError(t, err)
	cfg, err := controller.Parse(values)
	requireNoError(t, err)
	return cfg
}

func TestParameterFileKeepsRejectedAxes(t *testing.T) {
	base, err := rosparam.Parse(config.Quadrotor)
	requireNoError(t, err)
	base["model.mass"], base["model.lag"], base["use_sim_time"], base["model.motor_constant"] = 3.0, 0.5, true, 2e-5
	r := &Result{Quadrotor: true, Rate: 50, Inputs: []Input{
		{Gain: 0.9, Lag: 0.1, Delay: 0.03}, {Gain: 7, Lag: 7, Delay: 7, RejectionReason: ErrExcitation.Error()}, {Gain: 1, Lag: 0.02, Delay: 1e-9},
	}}
	text, err := r.ParameterFile(nil, base)
	requireNoError(t, err)
	m := parseConfig(t, text).Model
	if m.Mass != 3 || !slices.Equal(m.Gain, []float64{0.9, 1, 1}) || !slices.Equal(m.Lag, []float64{0.1, 0.5, 0.02}) || m.Delay[2] != 0 {
		t.Errorf("got %+v", m)
	}
	// ROS refuses a list that mixes integers and doubles.
	for _, expected := range []string{"gain: [0.9, 1.0, 1.0]", "mass: 3.0", "2.0e-05", "use_sim_time: true", "# Axis y was not identified"} {
		if !strings.Contains(string(text), expected) {
			t.Errorf("no %q in\n%s", expected, text)
		}
	}
	delete(base, "model.kind")
	if _, err := r.ParameterFile(nil, base); err == nil || !strings.Contains(err.Error(), "model.kind") {
		t.Errorf("a linear base for a quadrotor: got %v", err)
	}
}

func TestParameterFileBalancesCartPole(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	t.Run("whole state", func(t *testing.T) { assertBalancesCartPole(t, 0, 1, 2, 3) })
	t.Run("position and angle", func(t *testing.T) { assertBalancesCartPole(t, 0, 2) })
}

func assertBalancesCartPole(t *testing.T, outputs ...int) {
	s := newCartPole()
	s.dither, s.duration = 0.5, 40
	log := selectStates(s.run(2), outputs...)
	text, err := fitLogs(t, log).ParameterFile(log, nil)
	requireNoError(t, err)
	c, err := controller.New(parseConfig(t, text))
	requireNoError(t, err)
	x, rate := []float64{0.2, 0, 0.05, 0}, make([]float64, 4)
	for range 1500 {
		var measurement []float64
		for _, i := range outputs {
			measurement = append(measurement, x[i])
		}
		u := c.Step(controller.Input{State: measurement})
		for range 20 {
			for i := range x {
				rate[i] = floats.Dot(s.a[i], x) + floats.Dot(s.b[i], u)
			}
			floats.AddScaled(x, s.period/20, rate)
		}
	}
	if !(math.Abs(x[0]) < 0.05 && math.Abs(x[2]) < 0.02) {
		t.Errorf("the state after 30 s is %v, with\n%s", x, text)
	}
}
