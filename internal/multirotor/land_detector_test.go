package multirotor

import (
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

// runDetector feeds a climb rate, as a function of time, to a detector whose reference is far below.
func runDetector(d *LandDetector, m *Motion, seconds, lift float64, getClimbRate func(t float64) float64) {
	for t := 0.0; t < seconds; t += stepPeriod {
		m.ClimbRate = getClimbRate(t)
		m.Height += stepPeriod * m.ClimbRate
		d.Update(&Observation{Dt: stepPeriod, Motion: m, Lift: lift, Reference: r3.Vec{Z: -1}, TiltCosine: 1}, false, true, false)
	}
}

func newAirborneDetector() *LandDetector {
	d := &LandDetector{Contact: Airborne}
	d.ForgetGround()
	return d
}

func getConstant(value float64) func(float64) float64 { return func(float64) float64 { return value } }

func TestVehicleAtRestAtMinLiftHasLanded(t *testing.T) {
	d := newAirborneDetector()
	if runDetector(d, &Motion{}, 0.6, MinLift, getConstant(0)); d.Contact != OnGround {
		t.Errorf("the contact is %v, expected OnGround", d.Contact)
	}
}

func TestLightVehicleThatSinksLateHasNotLanded(t *testing.T) {
	d, m := newAirborneDetector(), &Motion{}
	runDetector(d, m, 0.21, MinLift, getConstant(0))
	if d.Contact != Probing {
		t.Fatalf("the contact is %v, expected Probing", d.Contact)
	}
	if runDetector(d, m, 0.5, MinLift, func(t float64) float64 { return -3 * max(t-0.15, 0) }); d.Contact != Airborne {
		t.Errorf("the contact is %v, expected Airborne", d.Contact)
	}
}

func TestGapIsNoTimeAtRest(t *testing.T) {
	d := newAirborneDetector()
	if d.Update(&Observation{Dt: 0.5, AfterGap: true, Motion: &Motion{}, Lift: MinLift}, false, true, false); d.Contact != Airborne {
		t.Errorf("the contact is %v, expected Airborne", d.Contact)
	}
}

func TestLossOfWeightStartsNoProbe(t *testing.T) {
	for name, getClimbRate := range map[string]func(float64) float64{
		"at the top of its rise": func(t float64) float64 { return max(0.5-t, 0) },
		"while it sinks back":    getConstant(-0.15),
	} {
		d := newAirborneDetector()
		if runDetector(d, &Motion{}, 0.9, 0.7*Gravity, getClimbRate); d.Contact != Airborne || d.retryDelay > 0 {
			t.Errorf("%s: the vehicle was probed", name)
		}
	}
}

func TestVehicleThatRoseFromItsReferenceHasNotLanded(t *testing.T) {
	d, m := newAirborneDetector(), &Motion{Height: -1}
	runDetector(d, m, 0.5, MinLift, getConstant(0.4))
	if runDetector(d, m, 20, MinLift, getConstant(0)); d.Contact != Airborne {
		t.Errorf("the contact is %v, expected Airborne", d.Contact)
	}
}

func TestLandingNeedsDescent(t *testing.T) {
	for descent, expected := range map[float64]Contact{0.05: Airborne, 0.15: OnGround} {
		d, m := newAirborneDetector(), &Motion{Height: -5} // It climbs below its reference.
		runDetector(d, m, 5, Gravity, getConstant(1))
		runDetector(d, m, 0.5, Gravity, getConstant(-2*descent))
		if runDetector(d, m, 20, MinLift, getConstant(0)); d.Contact != expected {
			t.Errorf("after a descent of %g m the contact is %v, expected %v", descent, d.Contact, expected)
		}
	}
}

func TestReturnFromOvershootIsNoDescent(t *testing.T) {
	d, m := newAirborneDetector(), &Motion{Height: -2}
	d.Update(&Observation{Dt: stepPeriod, Motion: m, Lift: Gravity, Reference: r3.Vec{Z: -2}, TiltCosine: 1}, false, true, false) // Then it climbs to −1.
	runDetector(d, m, 2, Gravity, getConstant(0.65))
	runDetector(d, m, 1, Gravity, getConstant(-0.25))
	if runDetector(d, m, 20, MinLift, getConstant(0)); d.Contact != Airborne {
		t.Errorf("at %.2f m the contact is %v, expected Airborne", m.Height, d.Contact)
	}
}

func TestUpwardJumpDoesNotCancelDescent(t *testing.T) {
	d := newAirborneDetector()
	if runDetector(d, &Motion{Height: 0.5, JumpCount: 1}, 0.6, MinLift, getConstant(0)); d.Contact != OnGround {
		t.Errorf("the contact is %v, expected OnGround", d.Contact)
	}
}

func TestVehicleThatLeansOnWallHasNotLanded(t *testing.T) {
	d := newAirborneDetector()
	for step := range 50 { // The probe levels it.
		d.Update(&Observation{Dt: stepPeriod, Motion: &Motion{}, Lift: MinLift, TiltCosine: min(1, 0.6+float64(step)/50)}, false, true, false)
	}
	if d.Contact != Probing {
		t.Errorf("after 1 s the contact is %v, expected Probing", d.Contact)
	}
}

func TestLandingThatSlidesIsProbed(t *testing.T) {
	d := newAirborneDetector()
	for range 30 {
		d.Update(&Observation{Dt: stepPeriod, Motion: &Motion{Velocity: r3.Vec{X: 3}}, Lift: MinLift, TiltCosine: 1}, false, false, true)
	}
	if d.Contact != OnGround {
		t.Errorf("the contact is %v, expected OnGround", d.Contact)
	}
}
