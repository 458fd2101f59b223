package adaptation

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
)

// driveSaturated gives e random commands, which are clipped to ±bound in front of actual, and returns its estimate.
func driveSaturated(e *ActuatorEstimator, actual lti.Actuator, bound float64) Estimate {
	filter, random := actual.NewFilter(period), rand.New(rand.NewPCG(1, 1))
	var command, disturbance float64
	for range 4000 {
		command, disturbance = 0.9*command+0.6*random.NormFloat64(), disturbance+0.05*random.NormFloat64()
		e.Update([]float64{command}, []float64{filter.Step(linalg.Clamp(command, -bound, bound)) + disturbance}, []float64{0}, 1)
	}
	return e.Estimates[0]
}

func TestSaturationIdentifiedAndRetracted(t *testing.T) {
	configured := lti.Actuator{Gain: 1, Lag: 0.1}
	e := NewActuatorEstimator([]lti.Actuator{configured}, []float64{6}, period, timeConstant)
	got := driveSaturated(e, configured, 1.5)
	testutil.AssertNear(t, "the saturation", got.Saturation, 1.5, 0.3)
	if got.Actuator != configured {
		t.Errorf("the linear model is %+v, expected %+v", got.Actuator, configured)
	}
	if got := driveSaturated(e, configured, 6).Saturation; !math.IsInf(got, 1) {
		t.Errorf("Saturation is %g after larger commands were followed, expected +Inf", got)
	}
}

func TestSlewLimitIdentified(t *testing.T) {
	for _, limit := range []float64{3, 10} {
		e, random := NewActuatorEstimator([]lti.Actuator{{Gain: 1}}, []float64{6}, period, timeConstant), rand.New(rand.NewPCG(1, 1))
		var command, output, disturbance float64
		for range 2000 {
			command, disturbance = 0.95*command+0.3*random.NormFloat64(), disturbance+0.05*random.NormFloat64()
			output = linalg.Clamp(command, output-limit*period, output+limit*period)
			e.Update([]float64{command}, []float64{output + disturbance}, []float64{0}, 1)
		}
		testutil.AssertNear(t, "the slew limit", e.Estimates[0].SlewLimit, limit, 0.25*limit)
		if got := e.Estimates[0].Actuator; got != (lti.Actuator{Gain: 1}) {
			t.Errorf("limit %g: the linear model is %+v, expected the configured one", limit, got)
		}
	}
}

func TestFalseLagUndoneByLimit(t *testing.T) {
	configured := lti.Actuator{Gain: 1}
	e := NewActuatorEstimator([]lti.Actuator{configured}, []float64{6}, period, timeConstant)
	e.Estimates[0].Lag = 0.1
	got := driveSaturated(e, configured, 1.5)
	testutil.AssertNear(t, "the saturation", got.Saturation, 1.5, 0.3)
	if got.Actuator != configured {
		t.Errorf("the linear model is %+v, expected %+v", got.Actuator, configured)
	}
}

func TestDeadZoneNotTakenForLinearActuator(t *testing.T) {
	for name, memory := range map[string]float64{"deadband": 0, "backlash": 1} {
		e, random := NewActuatorEstimator([]lti.Actuator{{Gain: 1}}, []float64{6}, period, timeConstant), rand.New(rand.NewPCG(1, 1))
		var command, output, disturbance float64
		isFound := false
		for range 2000 {
			command, disturbance = 0.95*command+0.3*random.NormFloat64(), disturbance+0.02*random.NormFloat64()
			output = linalg.Clamp(memory*output, command-0.3, command+0.3)
			e.Update([]float64{command}, []float64{output + disturbance}, []float64{0}, 1)
			isFound = isFound || e.Check.HasDeadZone
		}
		if got := e.Estimates[0].Actuator; !isFound || got != (lti.Actuator{Gain: 1}) {
			t.Errorf("%s: HasDeadZone is %v and the linear model %+v, expected true and the configured one", name, isFound, got)
		}
	}
}

func TestLinearActuatorNotTakenForBound(t *testing.T) {
	for _, actual := range []lti.Actuator{{Gain: 1}, {Gain: 0.6}, {Gain: 1, Lag: 0.2}, {Gain: 1.3, Delay: 0.14}} {
		e := NewActuatorEstimator([]lti.Actuator{{Gain: 1}}, []float64{6}, period, timeConstant)
		if got := driveSaturated(e, actual, 6); !math.IsInf(min(got.Saturation, got.SlewLimit), 1) {
			t.Errorf("%+v: Saturation is %g and SlewLimit %g, expected +Inf", actual, got.Saturation, got.SlewLimit)
		}
	}
}
