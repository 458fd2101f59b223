package sim

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/testutil"
)

// newAirborne is a quadrotor high above the ground whose rotors already turn at the given speeds.
func newAirborne(airframe Airframe, speeds [4]float64) *Quadrotor {
	q := NewQuadrotor(airframe)
	q.SetState(State{Position: r3.Vec{Z: 100}, Orientation: quat.Number{Real: 1}})
	copy(q.speeds, speeds[:])
	return q
}

func repeatSpeed(speed float64) [4]float64 { return [4]float64{speed, speed, speed, speed} }

func runConstantInput(t *testing.T, q *Quadrotor, speeds [4]float64, wind r3.Vec, seconds float64) State {
	t.Helper()
	for range int(math.Round(seconds / Tick)) {
		if err := q.Step(speeds[:], wind); err != nil {
			t.Fatal(err)
		}
	}
	return q.State()
}

var assertNear = testutil.AssertNear

func TestThrustBalancesWeight(t *testing.T) {
	for airframe, mass := range map[Airframe]float64{
		{}: 2, {Load: true}: 2.3, {MassError: 0.3}: 2.6, {ThrustError: -0.2}: 2 / 0.8,
	} {
		speeds := repeatSpeed(math.Sqrt(mass * 9.81 / 4 / 1e-5))
		assertNear(t, "height", runConstantInput(t, newAirborne(airframe, speeds), speeds, r3.Vec{}, 2).Position.Z, 100, 0.002)
	}
}

// In Gazebo, 5 m/s makes about 2 N on this vehicle: 0.87 N on the body and 1.12 N on the rotors.
func TestDragMatchesGazebo(t *testing.T) {
	s := runConstantInput(t, newAirborne(Airframe{}, repeatSpeed(700)), repeatSpeed(700), r3.Vec{X: 5}, Tick)
	assertNear(t, "force", 2*s.Velocity.X/Tick, 1.99, 0.01)
}

func TestRotorTorqueSigns(t *testing.T) {
	const extra = 1e-5 * (710*710 - 700*700) // N
	for speeds, expected := range map[[4]float64]r3.Vec{
		{700, 710, 710, 700}: {X: 2 * extra * 0.18 / 0.022},  // the left pair rolls right
		{700, 710, 700, 710}: {Y: 2 * extra * 0.18 / 0.022},  // the rear pair pitches down
		{710, 710, 700, 700}: {Z: -2 * extra * 0.016 / 0.04}, // the anticlockwise pair yaws clockwise
	} {
		got := r3.Scale(1/Tick, runConstantInput(t, newAirborne(Airframe{}, speeds), speeds, r3.Vec{}, Tick).AngularVelocity)
		assertNear(t, "angular acceleration's error", r3.Norm(r3.Sub(got, expected)), 0, 0.01*r3.Norm(expected))
	}
}

func TestMotorsLagAndSaturate(t *testing.T) {
	q := NewQuadrotor(Airframe{})
	runConstantInput(t, q, [4]float64{1000, math.Inf(1), math.NaN(), -5}, r3.Vec{}, 0.02)
	for i, expected := range [4]float64{1000, 1100, 0, 0} {
		assertNear(t, "speed", q.speeds[i], expected*(1-1/math.E), 1e-6)
	}
}

func TestLiftOffThreshold(t *testing.T) {
	q := NewQuadrotor(Airframe{})
	assertNear(t, "distance moved", r3.Norm(runConstantInput(t, q, repeatSpeed(690), r3.Vec{X: 10}, 1).Position), 0, 0)
	if s := runConstantInput(t, q, repeatSpeed(750), r3.Vec{}, 1); s.Position.Z < 0.5 {
		t.Errorf("height %v", s.Position.Z)
	}
}

// Under a free body, a pendulum's period is 2π√(l/g · M/(M+m)).
func TestSlungLoadPeriod(t *testing.T) {
	speeds := repeatSpeed(math.Sqrt(2.3 * 9.81 / 4 / 1e-5))
	q := newAirborne(Airframe{Load: true}, speeds)
	q.load.velocity.X = 0.1
	elapsed := 0.0
	for crossings, side := 0, 1.0; crossings < 2 && elapsed < 5; elapsed += Tick {
		q.state.AngularVelocity = r3.Vec{} // keep the thrust vertical
		if s := runConstantInput(t, q, speeds, r3.Vec{}, Tick); side*(q.load.position.X-s.Position.X) < 0 {
			crossings, side = crossings+1, -side
		}
	}
	assertNear(t, "period", elapsed, 2*math.Pi*math.Sqrt(0.8/9.81*2/2.3), 0.015)
}

func TestModelsHoverAtHoverSpeed(t *testing.T) {
	for _, model := range Models {
		q := NewQuadrotor(Airframe{Model: model})
		q.StartInHover(r3.Vec{Z: 10})
		for range 250 {
			_ = q.Step(slices.Repeat([]float64{model.HoverSpeed()}, len(model.Rotors)), r3.Vec{}) // it never fails
		}
		s := q.State()
		assertNear(t, model.Name+": displacement", r3.Norm(r3.Sub(s.Position, r3.Vec{Z: 10})), 0, 1e-6)
		assertNear(t, model.Name+": specific force", s.SpecificForce.Z, 9.81, 1e-6)
	}
}

func TestFaultStartsAtItsTime(t *testing.T) {
	speeds := repeatSpeed(DefaultModel.HoverSpeed())
	for fault, expected := range map[Fault]float64{{Time: 0.1, Payload: 0.3}: 9.81 / 1.3, {Time: 0.1, RotorLoss: 0.3}: 9.81 * 3.7 / 4} {
		q := newAirborne(Airframe{Fault: fault}, speeds)
		assertNear(t, "specific force before", runConstantInput(t, q, speeds, r3.Vec{}, 0.1).SpecificForce.Z, 9.81, 1e-6)
		assertNear(t, "specific force after", runConstantInput(t, q, speeds, r3.Vec{}, Tick).SpecificForce.Z, expected, 0.001)
	}
}

func BenchmarkQuadrotor(b *testing.B) {
	q, speeds := newAirborne(Airframe{}, repeatSpeed(701)), repeatSpeed(701)
	for b.Loop() {
		_ = q.Step(speeds[:], r3.Vec{}) // it never fails
	}
}
