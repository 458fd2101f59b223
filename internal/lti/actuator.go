package lti

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// Actuator is a dead time, followed by a first-order lag and a gain. In discrete time a
// fraction of a period of dead time is interpolated linearly, and the plant receives the
// mean of the lag's output over each period.
type Actuator struct {
	Gain  float64 // output per unit of command
	Lag   float64 // time constant, s; 0 for none
	Delay float64 // s
}

// DelaySteps returns the length of the delay line at a period in seconds.
func (a Actuator) DelaySteps(period float64) int { return int(math.Ceil(a.Delay/period - 1e-6)) }

// StateCount returns the number of states that [Augment] adds for this actuator.
func (a Actuator) StateCount(period float64) int {
	if a.Lag > 0 {
		return a.DelaySteps(period) + 1
	}
	return a.DelaySteps(period)
}

// FrequencyResponse returns the continuous-time response at an angular frequency in rad/s.
func (a Actuator) FrequencyResponse(omega float64) complex128 {
	return cmplx.Rect(a.Gain, -omega*a.Delay) / complex(1, omega*a.Lag)
}

// ShiftResponse returns the actuator with Lag + Delay changed by up to the given seconds, in their present proportion.
func (a Actuator) ShiftResponse(seconds float64) Actuator {
	response := a.Lag + a.Delay
	if response == 0 {
		a.Lag = max(seconds, 0)
		return a
	}
	factor := max(1+seconds/response, 0)
	a.Lag, a.Delay = factor*a.Lag, factor*a.Delay
	return a
}

// lagCoefficients returns the fraction of the way to its input that the lag moves in one
// period, and the weight of its initial output in the mean over that period.
func (a Actuator) lagCoefficients(period float64) (fraction, initialWeight float64) {
	if a.Lag == 0 {
		return 1, 0
	}
	steps := a.Lag / period
	fraction = -math.Expm1(-1 / steps)
	return fraction, steps * fraction
}

// lastStepFraction returns how much of the delay line's last step is dead time.
func (a Actuator) lastStepFraction(period float64) float64 {
	return min(1, a.Delay/period-float64(a.DelaySteps(period)-1))
}

// Augmented is a plant in series with its actuators. Its state is
//
//	[ x | for each input: its delay line, then its lag ].
type Augmented struct {
	Transition *mat.Dense // from [state, u] to the next state
	InputIndex []int      // for each state after x: the input that drives it
}

// Augment puts one actuator in front of each input of a plant whose period is in seconds.
func Augment(plant StateSpace, actuators []Actuator, period float64) Augmented {
	stateCount, inputCount := plant.Dims()
	var inputIndex []int
	for j, a := range actuators {
		for range a.StateCount(period) {
			inputIndex = append(inputIndex, j)
		}
	}
	n := stateCount + len(inputIndex)
	transition := mat.NewDense(n, n+inputCount, nil)
	linalg.Block(transition, 0, 0, stateCount, stateCount).Copy(plant.A)
	plantRows, next := linalg.Block(transition, 0, 0, stateCount, n+inputCount), stateCount
	for j, a := range actuators {
		// output is the row vector that gives the output of the stages added so far.
		output := mat.NewVecDense(n+inputCount, nil)
		output.SetVec(n+j, 1)
		for step := range a.DelaySteps(period) {
			fraction := 1.0
			if step == a.DelaySteps(period)-1 {
				fraction = a.lastStepFraction(period)
			}
			transition.SetRow(next, output.RawVector().Data)
			output.ScaleVec(1-fraction, output)
			output.SetVec(next, fraction)
			next++
		}
		if a.Lag > 0 {
			fraction, initialWeight := a.lagCoefficients(period)
			row := transition.RowView(next).(*mat.VecDense)
			row.ScaleVec(fraction, output)
			row.SetVec(next, 1-fraction)
			output.ScaleVec(1-initialWeight, output)
			output.SetVec(next, initialWeight)
			next++
		}
		plantRows.RankOne(plantRows, a.Gain, plant.B.ColView(j), output)
	}
	return Augmented{Transition: transition, InputIndex: inputIndex}
}

// ActuatorFilter simulates one [Actuator], sample by sample. It agrees with [Augment].
type ActuatorFilter struct {
	gain, delayFraction        float64
	lagFraction, initialWeight float64

	delayLine []float64 // ring buffer of past commands
	oldest    int
	lagOutput float64
}

// NewFilter returns the actuator at rest under a zero command. The period is in seconds.
func (a Actuator) NewFilter(period float64) *ActuatorFilter {
	f := &ActuatorFilter{}
	f.Configure(a, period)
	return f
}

// Configure changes the actuator and puts it at rest under a zero command. It allocates
// only if the delay line is longer than any before.
func (f *ActuatorFilter) Configure(a Actuator, period float64) {
	f.gain, f.delayFraction = a.Gain, a.lastStepFraction(period)
	f.lagFraction, f.initialWeight = a.lagCoefficients(period)
	length := a.DelaySteps(period)
	if length > cap(f.delayLine) {
		f.delayLine = make([]float64, length)
	}
	f.delayLine = f.delayLine[:length]
	f.Reset(0)
}

// Reset puts the actuator at rest under a constant command.
func (f *ActuatorFilter) Reset(command float64) {
	for i := range f.delayLine {
		f.delayLine[i] = command
	}
	f.oldest, f.lagOutput = 0, command
}

// Output returns the output at the end of the last period.
func (f *ActuatorFilter) Output() float64 { return f.gain * f.lagOutput }

// Step holds a command for one period, and returns the mean output over that period.
func (f *ActuatorFilter) Step(command float64) float64 {
	if len(f.delayLine) > 0 {
		delayed := f.delayLine[f.oldest]
		f.delayLine[f.oldest] = command
		if f.oldest++; f.oldest == len(f.delayLine) {
			f.oldest = 0
		}
		command = delayed + (1-f.delayFraction)*(f.delayLine[f.oldest]-delayed)
	}
	offset := f.lagOutput - command
	f.lagOutput = command + (1-f.lagFraction)*offset
	return f.gain * (command + f.initialWeight*offset)
}
