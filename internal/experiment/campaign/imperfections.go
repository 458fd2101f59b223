package campaign

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// An imperfection is something that the plant has and its model does not.
type imperfection struct {
	name string
	add  func(p *plant)
}

// Sizes are relative to the plant: times to its LQR's delay margin, actuator effects to the
// input's limit, and sensor effects to the error that would take the command to that limit.
var imperfections = []imperfection{
	{"none", func(*plant) {}},
	{"gain", func(p *plant) { p.addLinearActuator(lti.Actuator{Gain: p.drawLogUniform(0.6, 1.7)}) }},
	{"delay", func(p *plant) {
		p.addLinearActuator(lti.Actuator{Gain: 1, Delay: p.period * math.Ceil(p.drawTime(0.1, 0.6)/p.period)})
	}},
	{"lag", func(p *plant) { p.addLinearActuator(lti.Actuator{Gain: 1, Lag: p.drawTime(0.15, 1)}) }},
	{"resonance", addResonance},
	{"backlash", addBacklash},
	{"deadband", addDeadband},
	{"saturation", func(p *plant) {
		limit := p.limit * p.drawLogUniform(0.15, 0.5)
		p.addActuatorStage(func() stage { return func(u float64) float64 { return linalg.Clamp(u, -limit, limit) } })
	}},
	{"slew limit", addSlewLimit},
	{"friction", func(p *plant) { p.friction = p.limit * p.drawLogUniform(0.01, 0.08) }},
	{"noise", addNoise},
	{"quantisation", addQuantisation},
	{"encoder", func(p *plant) { addQuantisation(p); addDifferencedVelocity(p) }},
	{"filtered velocity", addVelocityFilter},
	{"combined", func(p *plant) {
		p.addLinearActuator(lti.Actuator{Gain: p.drawLogUniform(0.75, 1.35), Lag: p.drawTime(0.1, 0.3), Delay: p.drawTime(0.1, 0.35)})
		addNoise(p)
	}},
}

func addResonance(p *plant) {
	omega, damping := 1/p.drawTime(0.08, 0.3), p.drawLogUniform(0.1, 0.4)
	mode := lti.Discretize(mat.NewDense(2, 2, []float64{0, 1, -omega * omega, -2 * damping * omega}), mat.NewDense(2, 1, []float64{0, omega * omega}), p.period)
	a, b := mode.A.RawMatrix().Data, mode.B.RawMatrix().Data
	p.addActuatorStage(func() stage {
		var output, rate float64
		return func(u float64) float64 {
			previous := output
			output, rate = a[0]*output+a[1]*rate+b[0]*u, a[2]*output+a[3]*rate+b[1]*u
			return (previous + output) / 2
		}
	})
}

func addBacklash(p *plant) {
	halfWidth := p.limit * p.drawLogUniform(0.005, 0.05)
	p.addActuatorStage(func() stage {
		var output float64
		return func(u float64) float64 {
			output = linalg.Clamp(output, u-halfWidth, u+halfWidth)
			return output
		}
	})
}

func addDeadband(p *plant) {
	halfWidth := p.limit * p.drawLogUniform(0.01, 0.08)
	p.addActuatorStage(func() stage { return func(u float64) float64 { return u - linalg.Clamp(u, -halfWidth, halfWidth) } })
}

func addSlewLimit(p *plant) {
	maxChange := p.limit * p.period / p.drawTime(1, 6)
	p.addActuatorStage(func() stage {
		var output float64
		return func(u float64) float64 {
			output = linalg.Clamp(u, output-maxChange, output+maxChange)
			return output
		}
	})
}

func addNoise(p *plant) {
	level := p.drawLogUniform(0.001, 0.03)
	deviations := make([]float64, len(p.stateScales))
	for i, scale := range p.stateScales {
		deviations[i] = level * scale * p.drawLogUniform(0.3, 1.5)
	}
	p.sensorStages = append(p.sensorStages, func(y []float64) {
		for i, deviation := range deviations {
			y[i] += deviation * p.random.NormFloat64()
		}
	})
}

func addQuantisation(p *plant) {
	level, offset := p.drawLogUniform(0.001, 0.02), p.random.Float64()
	p.sensorStages = append(p.sensorStages, func(y []float64) {
		for i, scale := range p.stateScales {
			y[i] = level * scale * math.Floor(y[i]/(level*scale)+offset)
		}
	})
}

func addDifferencedVelocity(p *plant) {
	var previous []float64
	p.sensorStages = append(p.sensorStages, func(y []float64) {
		if previous == nil {
			previous = append(previous, y...)
		}
		for velocity, position := range p.kind.velocityOf {
			y[velocity], previous[position] = (y[position]-previous[position])/p.period, y[position]
		}
	})
}

// addVelocityFilter filters every velocity, or the last state of a plant without one.
func addVelocityFilter(p *plant) {
	filterGain := -math.Expm1(-p.period / p.drawTime(0.15, 0.8))
	var filtered []float64
	p.sensorStages = append(p.sensorStages, func(y []float64) {
		if filtered == nil {
			filtered = append(filtered, y...)
		}
		for i := range y {
			if _, isVelocity := p.kind.velocityOf[i]; isVelocity || (p.kind.velocityOf == nil && i == len(y)-1) {
				filtered[i] += filterGain * (y[i] - filtered[i])
				y[i] = filtered[i]
			}
		}
	})
}
