package controller

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/adaptation"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/supervisor"
)

// newIdentifiedController has flown long enough to identify a lag and a delay, and to measure plain LQR's cost.
func newIdentifiedController(t *testing.T) *Controller {
	t.Helper()
	c := linearPlant{actuate: lti.Actuator{Gain: 1, Lag: 0.08, Delay: 0.1}.NewFilter(dt).Step, load: gustyTurbulence(1)}.simulate(axis(), 20).controller
	if !c.Status().Identified {
		t.Fatal("Identified is false, expected true")
	}
	return c
}

func TestIdentifiedModelAssessed(t *testing.T) {
	c := newIdentifiedController(t)
	for name, test := range map[string]struct {
		check    adaptation.Check
		benefit  float64
		expected supervisor.ModelStatus
	}{
		"decisive":                {adaptation.Check{Decisive: true}, 1e-6, supervisor.ModelConfirmed},
		"indecisive":              {adaptation.Check{}, 1e-6, supervisor.ModelUntested},
		"indecisive, with a gain": {adaptation.Check{}, 1e3, supervisor.ModelConfirmed},
		"refuted":                 {adaptation.Check{Mismatch: refutingMismatch}, 1e3, supervisor.ModelDoubted},
	} {
		test.check.HasRun, test.check.JustEnded = true, true
		c.adaptation.actuators.Check, *c.gains.regret = test.check, supervisor.RegretMonitor{}
		for range 100 {
			c.gains.regret.Observe(1, 1+test.benefit, 1)
		}
		if status := c.assessModel(false); status != test.expected {
			t.Errorf("%s: the status is %d, expected %d", name, status, test.expected)
		}
	}
}

func TestGrownCostEndsTrustInCheck(t *testing.T) {
	c := newIdentifiedController(t)
	c.supervision.authority.Update(&supervisor.Observation{Interval: 0.01, Cost: 1e6, Model: supervisor.ModelPlausible})
	for _, check := range []adaptation.Check{{}, {HasRun: true, JustEnded: true, Decisive: true}} {
		c.adaptation.actuators.Check = check
		if status := c.assessModel(false); status != supervisor.ModelUntested {
			t.Errorf("%+v: the status is %d, expected ModelUntested", check, status)
		}
	}
}

// No probe can confirm a model with a lag, so the step itself must account for the higher cost.
func TestDisturbanceStepCountsAsExogenous(t *testing.T) {
	c, plant := must(New(stiffAxis())), newCart()
	plant.lag = 0.12
	plant.fly(c, 10, steady(1), nil)
	floats.ScaleTo(c.estimator.Change, -2, c.estimator.RawResidual)
	floats.Scale(-1, c.estimator.RawResidual)
	o := supervisor.Observation{Interval: 0.05}
	if c.measureEvidence(&o); o.ExogenousCost <= 0 {
		t.Errorf("ExogenousCost is %g after the load reversed, expected above 0", o.ExogenousCost)
	}
}

func TestBelowResolution(t *testing.T) {
	const resolution = 0.01
	for name, c := range map[string]struct {
		baselineLoss, errorCounts float64
		expected                  bool
	}{"resolved": {1, 5, false}, "small disturbance": {1e-9, 5, true}, "small error": {1, 1, true}} {
		ctl := linearPlant{x: []float64{0.1, 0}, measure: func(x []float64) []float64 {
			return []float64{resolution * math.Round(x[0]/resolution), x[1]}
		}}.simulate(axis(), 3).controller
		ctl.supervision.authority.Fraction, ctl.supervision.errorCounts, *ctl.gains.regret = 0, c.errorCounts, supervisor.RegretMonitor{}
		ctl.gains.regret.Observe(0, c.baselineLoss, 1)
		if isUnresolved, _ := ctl.assessResolution(0); isUnresolved != c.expected {
			t.Errorf("%s: isUnresolved is %v, expected %v", name, isUnresolved, c.expected)
		}
	}
}
