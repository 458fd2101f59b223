//go:build cgo

package stacktest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"
)

const (
	settlingTime, scoringTime = 10.0, 30.0 // s, for each seed
	seedCount                 = 3
)

// A windKind makes a wind from a seed. The sinusoid ignores it, and differs by the sensors' noise alone.
type windKind struct {
	name    string
	newWind func(seed uint64) func(float64) r3.Vec
}

var windKinds = []windKind{
	{"sinusoidal", func(uint64) func(float64) r3.Vec { return newSinusoidalWind() }},
	{"random, 1 m/s", func(seed uint64) func(float64) r3.Vec { return newRandomWind(seed, 1) }},
	{"random, 2 m/s", func(seed uint64) func(float64) r3.Vec { return newRandomWind(seed, 2) }},
}

// newRandomWind returns 4 m/s plus gusts of an RMS speed (m/s) with a correlation time of 2 s. The series
// depends on the seed alone, and not on when it is sampled.
func newRandomWind(seed uint64, gustSpeed float64) func(float64) r3.Vec {
	const step, correlationTime = 0.01, 2.0 // s
	random, gust, reached := rand.New(rand.NewPCG(seed, 0)), 0.0, math.Inf(1)
	return func(t float64) r3.Vec {
		for reached = min(reached, t); reached < t; reached += step {
			gust += -gust*step/correlationTime + math.Sqrt(2*step/correlationTime)*random.NormFloat64()
		}
		return r3.Scale(max(0, 4+gustSpeed*gust), windDirection)
	}
}

// A gustScore holds horizontal RMS values.
type gustScore struct {
	estimatedError, trueError float64 // m
	estimatorError            float64 // m, between the estimate and the truth
	roughness                 float64 // m/s³, of the acceleration that the true tilt gives
}

func (s gustScore) String() string {
	return fmt.Sprintf("estimated %.1f mm, true %.1f mm, estimator %.1f mm, roughness %.2f m/s³",
		1e3*s.estimatedError, 1e3*s.trueError, 1e3*s.estimatorError, s.roughness)
}

func computeMeanScore(scores []gustScore) (mean gustScore) {
	count := float64(len(scores))
	for _, s := range scores {
		mean.estimatedError += s.estimatedError / count
		mean.trueError += s.trueError / count
		mean.estimatorError += s.estimatorError / count
		mean.roughness += s.roughness / count
	}
	return mean
}

// scoreWind measures the errors about their means, since the true position has an unknown offset.
// If there is a reference, the mean distance of the estimate from it is added to both.
func (f *sitlFlight) scoreWind(wind func(float64) r3.Vec, reference *r3.Vec) gustScore {
	f.setWind(wind)
	f.fly(settlingTime)
	var estimatedX, estimatedY, trueX, trueY []float64
	var squaredJerk float64
	slope := f.trueSlope
	f.flyFor(scoringTime, func(o observation) {
		estimatedX, estimatedY = append(estimatedX, o.position.X), append(estimatedY, o.position.Y)
		trueX, trueY = append(trueX, o.truePosition.X), append(trueY, o.truePosition.Y)
		squaredJerk += r3.Norm2(r3.Scale(9.81, r3.Sub(f.trueSlope, slope)))
		slope = f.trueSlope
	})
	var squaredOffset float64
	if reference != nil {
		squaredOffset = r3.Norm2(r3.Vec{X: stat.Mean(estimatedX, nil) - reference.X, Y: stat.Mean(estimatedY, nil) - reference.Y})
	}
	count := float64(len(trueX))
	computeVariance := func(estimated, truth []float64) float64 {
		return stat.Variance(floats.SubTo(make([]float64, len(truth)), estimated, truth), nil)
	}
	return gustScore{
		estimatorError: math.Sqrt(computeVariance(estimatedX, trueX) + computeVariance(estimatedY, trueY)),
		estimatedError: math.Sqrt(stat.Variance(estimatedX, nil) + stat.Variance(estimatedY, nil) + squaredOffset),
		trueError:      math.Sqrt(stat.Variance(trueX, nil) + stat.Variance(trueY, nil) + squaredOffset),
		roughness:      math.Sqrt(squaredJerk/count) * count / scoringTime,
	}
}

// scoreWinds returns the mean score over the seeds, for each of windKinds.
func (f *sitlFlight) scoreWinds(reference *r3.Vec) (means []gustScore) {
	f.setWind(newSinusoidalWind())
	f.fly(settlingTime) // The first wind starts from calm air, and settles twice as long.
	for _, kind := range windKinds {
		scores := make([]gustScore, seedCount)
		for i := range scores {
			scores[i] = f.scoreWind(kind.newWind(uint64(i+1)), reference)
			f.t.Logf("%s, seed %d: %v", kind.name, i+1, scores[i])
		}
		means = append(means, computeMeanScore(scores))
		f.t.Logf("%s, mean: %v", kind.name, computeMeanScore(scores))
	}
	return means
}

// takeOffWithoutNode leaves the vehicle in PX4's Hold, or in ArduPilot's GUIDED without a setpoint.
func (f *sitlFlight) takeOffWithoutNode() {
	f.flyUntil("the take-off", func() bool {
		f.selectOffboard(f.stack.isArduPilot)
		f.sendCommand(common.MAV_CMD_COMPONENT_ARM_DISARM, 1)
		f.fly(1)
		if unset := float32(math.NaN()); f.stack.isArduPilot {
			f.sendCommand(common.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, takeoffHeight)
		} else {
			f.sendCommand(common.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, unset, unset, unset, unset)
		}
		f.fly(8)
		return f.observe().truePosition.Z > 1
	})
}

// doubledGains are twice the defaults of the horizontal position and velocity loops.
var doubledGains = map[bool]map[string]float64{
	false: {"MPC_XY_P": 1.9, "MPC_XY_VEL_P_ACC": 3.6, "MPC_XY_VEL_I_ACC": 0.8, "MPC_XY_VEL_D_ACC": 0.4},
	true:  {"PSC_NE_POS_P": 2, "PSC_NE_VEL_P": 4, "PSC_NE_VEL_I": 2, "PSC_NE_VEL_D": 0.5},
}

// TestSITLGusts measures the figures of the guides.
func TestSITLGusts(t *testing.T) {
	forEachStack(t, []stack{arduPilotMAVLink, px4DDS, px4MAVLink, arduPilotAcceleration}, func(t *testing.T, s stack) {
		var controlled, baseline []gustScore
		t.Run("ProDR", func(t *testing.T) {
			f := newSITLFlight(t, s, nil)
			f.startNode()
			f.takeOff()
			reference := f.observe().position
			f.sendPose(reference, f.observe().yaw)
			controlled = f.scoreWinds(&reference)
			f.flyUntilStatus("has handed over")
			for _, score := range controlled {
				f.assertAtMost("estimated error, m", score.estimatedError, 0.15)
			}
			t.Logf("the node's log:\n%s", f.node.Output())
		})
		t.Run("doubled gains", func(t *testing.T) {
			f := newSITLFlight(t, s, doubledGains[s.isArduPilot])
			f.takeOffWithoutNode()
			baseline = f.scoreWinds(nil)
		})
		maxRatio := 1.0
		if s.isArduPilot && !s.isAttitude() {
			maxRatio = 1.3 // The strongest gusts need more than ArduPilot's jerk limit.
		}
		for i := range min(len(controlled), len(baseline)) {
			ratio := controlled[i].estimatedError / baseline[i].estimatedError
			t.Logf("%s, relative to doubled gains: estimated %.2f, true %.2f", windKinds[i].name, ratio, controlled[i].trueError/baseline[i].trueError)
			if !(ratio < maxRatio) {
				t.Errorf("%s: the error is %.2f times the autopilot's, expected less than %g", windKinds[i].name, ratio, maxRatio)
			}
		}
	})
}
