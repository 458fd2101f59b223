package campaign

import "math"

// A disturbanceKind makes the load on one input: a function of the step, in the input's units.
type disturbanceKind struct {
	name string
	make func(p *plant) func(step int) float64
}

var disturbanceKinds = []disturbanceKind{
	{"quiet", func(p *plant) func(int) float64 {
		return p.newColouredNoise(p.limit*p.drawLogUniform(1e-4, 3e-3)*float64(min(p.random.IntN(3), 1)), p.drawLogUniform(0.01, 3))
	}},
	{"white", func(p *plant) func(int) float64 { return p.newColouredNoise(p.limit*p.drawLogUniform(0.05, 0.3), 0) }},
	{"periodic", func(p *plant) func(int) float64 {
		amplitude, background := p.limit*p.drawLogUniform(0.05, 0.25), p.newColouredNoise(p.limit*p.drawLogUniform(1e-4, 0.01), 2)
		omega, phase := p.drawLogUniform(0.3, 2.5)/p.timeScale, 2*math.Pi*p.random.Float64()
		return func(step int) float64 { return amplitude*math.Sin(omega*float64(step)+phase) + background(step) }
	}},
	{"turbulent", func(p *plant) func(int) float64 {
		return p.newColouredNoise(p.limit*p.drawLogUniform(0.04, 0.15), p.drawLogUniform(0.5, 6))
	}},
	{"constant", func(p *plant) func(int) float64 {
		level, onset := p.limit*p.drawLogUniform(0.04, 0.25), p.random.IntN(2)*p.random.IntN(p.stepCount/4)
		return func(step int) float64 {
			if step < onset {
				return 0
			}
			return level
		}
	}},
}

// newColouredNoise takes a standard deviation, and a correlation time in units of timeScale.
func (p *plant) newColouredNoise(deviation, correlationTime float64) func(int) float64 {
	decay := math.Exp(-1 / (correlationTime * p.timeScale))
	value, innovation := deviation*p.random.NormFloat64(), deviation*math.Sqrt(1-decay*decay)
	return func(int) float64 {
		value = decay*value + innovation*p.random.NormFloat64()
		return value
	}
}
