package attitude

import (
	"math"
	"testing"

	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/testutil"
)

// The speed of a rotor that is commanded to zero decays with the lag, so its thrust decays with half of it.
func TestDeadReckonerPredictsStoppedRotor(t *testing.T) {
	const duration = 0.04 // s
	f, reckoner := newFixture(), DeadReckoner{MotorLag: motorLag, PriorGain: 1}
	reckoner.SetAirframe(f.airframe)
	reckoner.SetCommand(f.speeds)
	reckoner.Observe(&f.odometry, 1, false)
	f.speeds[0] = 0
	reckoner.SetCommand(f.speeds)
	reckoner.Predict(duration)

	lostImpulse := f.airframe.Mass * multirotor.Gravity / 4 * (duration + motorLag/2*math.Expm1(-2*duration/motorLag))
	expected := -f.airframe.Allocator.Propulsion.Rotors[0].Y * lostImpulse / f.airframe.Inertia.X
	testutil.AssertNear(t, "roll rate", reckoner.bodyRate.X, expected, 0.05*expected)
}
