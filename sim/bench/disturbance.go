package bench

import (
	"math"
	"math/rand/v2"
)

const (
	rate      = 50.0 // Hz
	dt        = 1 / rate
	stepCount = 120 * rate
	// A disturbance goes on past the end, for the clairvoyant to see.
	signalLength = stepCount + 10*rate
)

// signal is a disturbance at every step, in m/s².
type signal []float64

func sampleSignal(f func(t float64) float64) signal {
	s := make(signal, signalLength)
	for i := range s {
		s[i] = f(float64(i) * dt)
	}
	return s
}

func addSignals(parts ...signal) signal {
	s := make(signal, signalLength)
	for _, part := range parts {
		for i, x := range part {
			s[i] += x
		}
	}
	return s
}

// signalGenerator draws disturbances.
type signalGenerator struct{ *rand.Rand }

func (d signalGenerator) drawUniform(low, high float64) float64 { return low + (high-low)*d.Float64() }

func (d signalGenerator) drawSign() float64 { return float64(2*d.IntN(2) - 1) }

func (d signalGenerator) drawConstant(size float64) signal {
	level := d.drawSign() * size * d.drawUniform(0.7, 1.3)
	return sampleSignal(func(float64) float64 { return level })
}

func (d signalGenerator) drawSinusoid(amplitude, frequency float64) signal {
	return d.drawChirp(amplitude, frequency, frequency)
}

// drawChirp is a sinusoid whose frequency drifts evenly over the flight.
func (d signalGenerator) drawChirp(amplitude, from, to float64) signal {
	phase := d.drawUniform(0, 2*math.Pi)
	return sampleSignal(func(t float64) float64 {
		return amplitude * math.Sin(phase+2*math.Pi*t*(from+(to-from)*t/(2*stepCount*dt)))
	})
}

// drawPendulum is a lightly damped oscillator driven by white noise, so that its
// amplitude and phase drift.
func (d signalGenerator) drawPendulum(amplitude, frequency float64) signal {
	const damping = 0.01
	decay := math.Exp(-damping * 2 * math.Pi * frequency * dt)
	sine, cosine := math.Sincos(2 * math.Pi * frequency * dt)
	noiseScale := amplitude * math.Sqrt((1-decay*decay)/2)
	y, x := math.Sincos(d.drawUniform(0, 2*math.Pi))
	x, y = amplitude*x, amplitude*y
	return sampleSignal(func(float64) float64 {
		x, y = decay*(cosine*x-sine*y)+noiseScale*d.NormFloat64(), decay*(sine*x+cosine*y)+noiseScale*d.NormFloat64()
		return x
	})
}

// drawColouredNoise is noise with a standard deviation and a correlation time in seconds.
func (d signalGenerator) drawColouredNoise(deviation, seconds float64) signal {
	decay := math.Exp(-dt / seconds)
	x := deviation * d.NormFloat64()
	return sampleSignal(func(float64) float64 {
		x = decay*x + deviation*math.Sqrt(1-decay*decay)*d.NormFloat64()
		return x
	})
}

// drawSwitching draws a new signal every so many seconds.
func (d signalGenerator) drawSwitching(seconds float64, draw func() signal) signal {
	s := make(signal, signalLength)
	for start := 0; start < signalLength; start += int(seconds * rate) {
		copy(s[start:], draw()[start:])
	}
	return s
}
