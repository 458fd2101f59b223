package identify

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
)

// simulation is a continuous plant under state feedback, integrated in small steps.
// It shares no code with what it tests.
type simulation struct {
	a, b, k          [][]float64 // dx/dt = A x + B (gain·actuator + wind), u = −K (x − r)
	gain, lag, delay []float64
	noise            []float64 // by state
	wind, gust       float64   // amplitudes of the turbulence and of a sinusoid, in the input's units
	stepSizes        []float64 // by state: how far the reference steps
	dither           float64   // amplitude of five sinusoids added to each command
	period, jitter   float64   // s, of the controller
	decimation       int       // one row in this many is logged
	duration         float64
	isQuadrotor      bool
	hasFastSignals   bool // the log has ThrustAxis and Acceleration at 50 Hz
}

// newQuadrotor returns three double integrators with drag under a PD controller, with a
// random actuator on each axis.
func newQuadrotor(seed uint64) simulation {
	random := rand.New(rand.NewPCG(seed, 1))
	s := simulation{
		noise: []float64{0.002, 0.002, 0.002, 0.01, 0.01, 0.01}, wind: 0.5, gust: 0.7, stepSizes: []float64{1, 1, 1, 0, 0, 0},
		period: 0.02, decimation: 1, duration: 60, isQuadrotor: true,
	}
	for range 6 {
		s.a, s.b = append(s.a, make([]float64, 6)), append(s.b, make([]float64, 3))
	}
	for axis := range 3 {
		s.a[axis][axis+3], s.a[axis+3][axis+3], s.b[axis+3][axis] = 1, -0.3*random.Float64(), 1
		s.k = append(s.k, make([]float64, 6))
		s.k[axis][axis], s.k[axis][axis+3] = 4, 3
		s.gain = append(s.gain, 0.7+0.6*random.Float64())
		s.lag, s.delay = append(s.lag, 0.02+0.12*random.Float64()), append(s.delay, 0.08*random.Float64())
	}
	return s
}

// newCartPole returns an unstable plant, which can only be recorded under feedback.
func newCartPole() simulation {
	return simulation{
		a: [][]float64{{0, 1, 0, 0}, {0, -0.1, -1.96, 0}, {0, 0, 0, 1}, {0, 0.2, 23.5, 0}},
		b: [][]float64{{0}, {1}, {0}, {-2}}, k: [][]float64{{-3, -4.5, -35, -7.5}},
		gain: []float64{1}, lag: []float64{0}, delay: []float64{0},
		noise: []float64{0.0005, 0.003, 0.0005, 0.003}, wind: 0.2, gust: 0.2, stepSizes: []float64{0.4, 0, 0, 0},
		period: 0.02, decimation: 1, duration: 60,
	}
}

func (s simulation) run(seed uint64) *flightlog.Log {
	const dt = 0.0005
	random := rand.New(rand.NewPCG(seed, 2))
	n, m := len(s.a), len(s.k)
	log := &flightlog.Log{Layout: flightlog.Layout{States: n, Inputs: m, Quadrotor: s.isQuadrotor}, References: n}
	x, r, rate := make([]float64, n), make([]float64, n), make([]float64, n)
	u, lagged, wind, force := make([]float64, m), make([]float64, m), make([]float64, m), make([]float64, m)
	frequency := 0.2 + 0.6*random.Float64()
	var commandHistory [][]float64
	var nextControlTime float64
	for tick, controlCount := 0, 0; float64(tick)*dt < s.duration; tick++ {
		t := float64(tick) * dt
		if t >= nextControlTime-dt/2 {
			controlCount++
			nextControlTime = float64(controlCount)*s.period + s.jitter*(2*random.Float64()-1)
			measured := make([]float64, n)
			for i := range x {
				measured[i] = x[i] + s.noise[i]*random.NormFloat64()
				if random.Float64() < s.period {
					r[i] = s.stepSizes[i] * (2*random.Float64() - 1)
				}
			}
			u = make([]float64, m)
			for j := range u {
				u[j] = floats.Dot(s.k[j], r) - floats.Dot(s.k[j], measured)
				for _, frequency := range []float64{0.31, 0.67, 1.13, 1.71, 2.3} {
					u[j] += s.dither * math.Sin(2*math.Pi*frequency*(1+0.07*float64(j))*t)
				}
			}
			if controlCount%s.decimation == 0 {
				log.Rows = append(log.Rows, flightlog.Row{Time: 1.7e9 + t, State: measured, Reference: append([]float64(nil), r...), Command: u})
			}
		}
		commandHistory = append(commandHistory, u)
		for j := range force {
			delayed := commandHistory[max(0, tick-int(math.Round(s.delay[j]/dt)))][j]
			lagged[j] += (delayed - lagged[j]) * -math.Expm1(-dt/s.lag[j])
			wind[j] += -wind[j]*dt + s.wind*math.Sqrt(2*dt)*random.NormFloat64()
			force[j] = s.gain[j]*lagged[j] + wind[j] + s.gust*(1+math.Sin(2*math.Pi*frequency*t+float64(j)))
		}
		for i := range x {
			rate[i] = floats.Dot(s.a[i], x) + floats.Dot(s.b[i], force)
		}
		floats.AddScaled(x, dt, rate)
		if s.hasFastSignals && tick%40 == 0 {
			thrust := math.Hypot(math.Hypot(u[0], u[1]), u[2]+9.81)
			log.ThrustAxis.Time, log.Acceleration.Time = append(log.ThrustAxis.Time, 1.7e9+t), append(log.Acceleration.Time, 1.7e9+t)
			log.ThrustAxis.Values = append(log.ThrustAxis.Values, [3]float64{
				s.gain[0]*lagged[0]/thrust + 0.002*random.NormFloat64(), s.gain[1]*lagged[1]/thrust + 0.002*random.NormFloat64(), 1,
			})
			log.Acceleration.Values = append(log.Acceleration.Values, [3]float64{rate[3], rate[4], rate[5] + 0.05*random.NormFloat64()})
		}
	}
	return log
}

// newSpring returns a lightly damped mass on a spring, under weak position feedback.
func newSpring() simulation {
	return simulation{
		a: [][]float64{{0, 1}, {-16, -0.8}}, b: [][]float64{{0}, {2}}, k: [][]float64{{3, 0}},
		gain: []float64{1}, lag: []float64{0}, delay: []float64{0}, noise: []float64{0.002, 0}, wind: 0.05,
		stepSizes: []float64{1, 0}, period: 0.02, decimation: 1, duration: 40,
	}
}

// selectStates returns a log that has only some of the states.
func selectStates(log *flightlog.Log, states ...int) *flightlog.Log {
	partial := &flightlog.Log{Layout: flightlog.Layout{States: len(states), Inputs: log.Inputs}, References: len(states)}
	for _, row := range log.Rows {
		selected := flightlog.Row{Time: row.Time, Command: row.Command}
		for _, i := range states {
			selected.State, selected.Reference = append(selected.State, row.State[i]), append(selected.Reference, row.Reference[i])
		}
		partial.Rows = append(partial.Rows, selected)
	}
	return partial
}

// recordHeater returns an open-loop log, at 1 Hz, of dT/dt = (20 − T + 0.8 a)/timeConstant behind a
// lag and a dead time in seconds. The readings are rounded to quantum.
func recordHeater(timeConstant, lag float64, deadTime int, quantum float64, seed uint64) *flightlog.Log {
	random := rand.New(rand.NewPCG(seed, 3))
	log := &flightlog.Log{Layout: flightlog.Layout{States: 1, Inputs: 1}}
	temperature, power, command := 50.0, 30.0, 30.0 // not at rest
	for second := range 3000 {
		if random.Float64() < 1/timeConstant {
			command = 100 * random.Float64()
		}
		reading := quantum * math.Round((temperature+0.03*random.NormFloat64())/quantum)
		log.Rows = append(log.Rows, flightlog.Row{Time: float64(second), State: []float64{reading}, Command: []float64{command}})
		delayed := 70.0 // before the log began
		if second >= deadTime {
			delayed = log.Rows[second-deadTime].Command[0]
		}
		for range 50 {
			power += 0.02 * (delayed - power) / lag
			temperature += 0.02 * (20 - temperature + 0.8*power) / timeConstant
		}
	}
	return log
}
