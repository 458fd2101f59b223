package identify

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
)

// checkSampling is the resampling for the comparison of given models, which needs little data.
var checkSampling = sampling{step: 0.04, minSteps: minCheckSteps, maxSteps: 4000}

// minErrorRatio is the factor by which other axes must match a signal better than its logged ones.
const minErrorRatio = 2.5

// checkQuadrotorLog returns an error that names the first way in which a quadrotor's log departs from
// the conventions of [flightlog.Layout].
func checkQuadrotorLog(log *flightlog.Log) error {
	if ranges := findInterpolatedRows(log); len(ranges) > 0 {
		return fmt.Errorf("the states from %s are interpolated, not measured; select the flight with --from and --to", describeRanges(log, ranges))
	}
	if ranges := log.FindUnmarkedGround(); len(ranges) > 0 {
		return fmt.Errorf("the rows from %s are on the ground, where the vehicle does not follow its command; select the flight with --from and --to",
			describeRanges(log, ranges))
	}
	if err := checkQuadrotorSignals(log); err != nil {
		return err
	}
	return checkReferenceAxes(log)
}

// checkQuadrotorSignals checks the units, signs and axes of the state and the command.
func checkQuadrotorSignals(log *flightlog.Log) error {
	if !slices.ContainsFunc(log.Rows, func(row flightlog.Row) bool { return row.State != nil && !row.Grounded }) {
		return errors.New("the vehicle is on the ground throughout the log")
	}
	if thrust := log.FindMedianThrust(func(flightlog.Row) bool { return true }); math.Abs(thrust) > 0.6*gravity {
		return fmt.Errorf("the vertical command has a median of %.3g m/s², expected about 0: gravity is left in it, or it is not an acceleration (remove gravity as in --command 'ax,ay,az*1%+.2f')",
			thrust, -math.Copysign(gravity, thrust))
	}
	s, err := resampleLogs([]*flightlog.Log{log}, checkSampling)
	if err != nil {
		return err
	}
	if err := checkVelocityAxes(s); err != nil {
		return err
	}
	scorer := newCommandScorer(s)
	if err := scorer.checkAxes(); err != nil || log.Rows[0].Status != "" { // In a log of prodr's own, an ideal actuator is real.
		return err
	}
	return scorer.checkCausality()
}

// checkVelocityAxes compares the displacement over half-second windows with the velocity's integral.
func checkVelocityAxes(s *series) error {
	const window = 0.5                // s
	const minDisplacement = 0.1       // m, RMS, above which sensor noise is negligible
	const maxRelativeDifference = 0.5 // between the two, RMS
	windowSteps := max(1, int(window/s.step))
	var displacements, integrals [axisCount][]float64
	for axis := range axisCount {
		_, positionChange := s.resampleState(axis)
		velocity, velocityChange := s.resampleState(axisCount + axis)
		floats.AddScaled(velocity, 0.5, velocityChange)
		for k := 0; k+windowSteps <= len(velocity); k += windowSteps {
			displacements[axis] = append(displacements[axis], floats.Sum(positionChange[k:k+windowSteps]))
			integrals[axis] = append(integrals[axis], s.step*floats.Sum(velocity[k:k+windowSteps]))
		}
	}
	var displacement, difference float64 // norms over all axes
	for axis := range axisCount {
		displacement = math.Hypot(displacement, floats.Norm(displacements[axis], 2))
		difference = math.Hypot(difference, floats.Distance(displacements[axis], integrals[axis], 2))
	}
	computeCost := func(axis int, weights [axisCount]float64) float64 {
		// The offset keeps an axis that hardly moves, and so resembles any other, from deciding.
		return math.Log(floats.Norm(subtractMapped(displacements[axis], 1, weights, integrals), 2) + 0.03*displacement)
	}
	if faults := findFrameFault(listSignedPermutations(), computeCost, math.Log(minErrorRatio)); faults != "" {
		return fmt.Errorf("the velocity's axes differ from the position's: %s; check the signs and frames of --state", faults)
	}
	if displacement > minDisplacement*math.Sqrt(float64(len(displacements[0]))) && difference > maxRelativeDifference*displacement {
		return fmt.Errorf("the velocity differs from the position's derivative by %.0f%%: expected both in one world frame, in m and m/s, with the time in seconds",
			100*difference/displacement)
	}
	return nil
}

// checkReferenceAxes compares the position with the reference's axes.
func checkReferenceAxes(log *flightlog.Log) error {
	const errorOffset = 0.15 // m, RMS; smaller errors do not decide
	var positions, references [axisCount][]float64
	for _, row := range log.Rows {
		if row.State != nil && row.Reference != nil && !row.Grounded && log.References >= axisCount {
			for axis := range axisCount {
				positions[axis], references[axis] = append(positions[axis], row.State[axis]), append(references[axis], row.Reference[axis])
			}
		}
	}
	computeCost := func(axis int, weights [axisCount]float64) float64 {
		rmsError := floats.Norm(subtractMapped(positions[axis], 1, weights, references), 2) / math.Sqrt(float64(len(positions[axis])))
		return math.Log(rmsError + errorOffset)
	}
	if faults := findFrameFault(listSignedPermutations(), computeCost, math.Log(minErrorRatio)); faults != "" {
		return fmt.Errorf("the reference's axes differ from the position's: %s; check the signs and frames of --reference", faults)
	}
	return nil
}
