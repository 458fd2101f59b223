package identify

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/linalg"
)

// The values of [Input.Source].
const (
	SourceVelocity      = "velocity"
	SourceAccelerometer = "accelerometer"
	SourceAttitude      = "attitude"
)

// measurement is one signal of a quadrotor's response to its commands, at two rates.
//
// The velocity is what a controller sees, but autopilots log it slowly. The accelerometer is logged
// faster. The attitude gives the thrust's direction, which the wind hardly affects, so it shows the
// lag even in gentle flight.
type measurement struct {
	source       string
	fine, coarse *series // coarse is nil if the logs are too short for it
	// interpolated is fine with the commands interpolated between rows. It is nil unless the logs
	// leave open whether the controller held them.
	interpolated *series
}

// listMeasurements returns the measurements that the logs have, in order of preference.
func listMeasurements(logs []*flightlog.Log) ([]measurement, error) {
	segments, step := selectSegments(logs, sampling{step: quadrotorStep, maxSteps: MaxSteps})
	var measurements []measurement
	velocity, velocityErr := newMeasurement(SourceVelocity, segments, step)
	if velocityErr == nil {
		if slices.ContainsFunc(logs, mayBeUndersampled) {
			var interpolated []*segment
			for _, s := range segments {
				interpolated = append(interpolated, s.interpolateCommands(1/quadrotorStep))
			}
			velocity.interpolated, _ = newSeries(interpolated, step, velocity.fine.warmupSteps, 0) // It is as long as fine.
		}
		measurements = append(measurements, velocity)
	}
	for _, source := range []string{SourceAccelerometer, SourceAttitude} {
		var derived []*segment
		signalStep := 0.0
		for _, s := range segments {
			for _, part := range integrateSignal(s, logs[s.logIndex], source) {
				derived, signalStep = append(derived, part), max(signalStep, part.getDuration()/float64(len(part.stamps)-1))
			}
		}
		step := roundToMultiple(quadrotorStep, signalStep)
		if m, err := newMeasurement(source, selectMostExcited(derived, MaxSteps*step), step); err == nil {
			measurements = append(measurements, m)
		}
	}
	if len(measurements) == 0 {
		return nil, velocityErr
	}
	return measurements, nil
}

func newMeasurement(source string, segments []*segment, step float64) (measurement, error) {
	fine, err := newSeries(segments, step, countQuadrotorWarmupSteps(step), minFitSteps)
	if err != nil {
		return measurement{}, err
	}
	step = roundToMultiple(coarseStep, step)
	coarse, _ := newSeries(segments, step, countQuadrotorWarmupSteps(step), minCheckSteps) // nil if it is too short
	return measurement{source: source, fine: fine, coarse: coarse}, nil
}

// mayBeUndersampled reports whether a log of another program has its commands at a lower rate than
// a quadrotor's controller usually runs at.
func mayBeUndersampled(log *flightlog.Log) bool {
	const minControllerRate = 24 // Hz
	var intervals []float64
	for k := 1; k < len(log.Rows); k++ {
		intervals = append(intervals, log.Rows[k].Time-log.Rows[k-1].Time)
	}
	return len(intervals) > 0 && !log.CommandSampled && log.Rows[0].Status == "" && linalg.SortAndGetMedian(intervals)*minControllerRate > 1
}

// integrateSignal returns the parts of a segment in which a log has a faster signal, with a state at
// each sample of that. The state is the integral of the acceleration that the signal gives, in place
// of the position, and then the last logged velocity.
func integrateSignal(s *segment, log *flightlog.Log, source string) []*segment {
	const minPartDuration = 1 // s
	signal := log.Acceleration
	if source == SourceAttitude {
		signal = log.ThrustAxis
	}
	var parts []*segment
	var part *segment
	var integral, lastAcceleration [axisCount]float64
	stateIndex, commandIndex := 0, 0
	first, _ := slices.BinarySearch(signal.Time, s.stamps[0])
	for i := first; i < len(signal.Time) && signal.Time[i] <= s.stamps[len(s.stamps)-1]; i++ {
		time, acceleration := signal.Time[i], signal.Values[i]
		for stateIndex+1 < len(s.stamps) && s.stamps[stateIndex+1] <= time {
			stateIndex++
		}
		for commandIndex+1 < len(s.commandTimes) && s.commandTimes[commandIndex+1] <= time {
			commandIndex++
		}
		if source == SourceAttitude {
			thrust := []float64{s.commands[0][commandIndex], s.commands[1][commandIndex], s.commands[2][commandIndex] + gravity}
			floats.Scale(floats.Norm(thrust, 2), acceleration[:])
		}
		interval := math.Inf(1)
		if part != nil {
			interval = time - part.stamps[len(part.stamps)-1]
		}
		if !(floats.Norm(acceleration[:], 1) < math.Inf(1) && interval > 0) {
			continue
		}
		if interval > maxQuadrotorStep {
			part = &segment{logIndex: s.logIndex, commandTimes: s.commandTimes, commands: s.commands}
			parts = append(parts, part)
		} else {
			floats.AddScaled(integral[:], interval/2, acceleration[:])
			floats.AddScaled(integral[:], interval/2, lastAcceleration[:])
		}
		lastAcceleration = acceleration
		part.stamps, part.states = append(part.stamps, time), append(part.states, slices.Concat(integral[:], s.states[stateIndex][axisCount:]))
	}
	return slices.DeleteFunc(parts, func(part *segment) bool { return part.getDuration() < minPartDuration })
}
