package sim

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Noise describes the errors of odometry and of an IMU, as standard deviations on each axis. The zero value
// is exact odometry and no IMU.
type Noise struct {
	// White noise.
	Position        float64 // m
	Velocity        float64 // m/s
	Attitude        float64 // rad
	AngularVelocity float64 // rad/s

	// The slowly varying error of a GNSS-aided estimator.
	PositionDrift float64 // m, with a correlation time of 20 s
	VelocityDrift float64 // m/s, with a correlation time of 0.5 s

	IMU *IMUNoise // nil means that the vehicle has no IMU
}

// IMUNoise describes the errors of an accelerometer, as standard deviations on each axis, in m/s².
type IMUNoise struct {
	White     float64
	Bias      float64 // drawn once per flight
	Vibration float64 // a sinusoid of 60 to 110 Hz
}

// Correlation times of the drift, in seconds.
const (
	positionDriftTime = 20
	velocityDriftTime = 0.5
)

// DefaultNoise is that of a very good state estimator, without an IMU.
var DefaultNoise = Noise{Position: 0.001, Velocity: 0.004, Attitude: 0.001, AngularVelocity: 0.005}

// MotionCaptureNoise is that of odometry from motion capture, with a vibrating MEMS accelerometer.
var MotionCaptureNoise = Noise{
	Position: 0.001, Velocity: 0.01, Attitude: 0.002, AngularVelocity: 0.01, IMU: &IMUNoise{White: 0.3, Bias: 0.1, Vibration: 0.3},
}

// WithDrift returns the noise with the drift of a GNSS-aided estimator added.
func (n Noise) WithDrift() Noise {
	n.PositionDrift, n.VelocityDrift = 0.03, 0.02
	return n
}

// A Sensor adds seeded noise to true states.
type Sensor struct {
	noise Noise
	// Each source of error has its own stream, so that enabling one does not change the others.
	white, drift, imu *rand.Rand

	positionDrift, velocityDrift  r3.Vec
	bias                          r3.Vec
	vibrationPhase, vibrationStep float64 // rad, and rad per Tick
}

// NewSensor returns a sensor whose noise is determined by the seed.
func NewSensor(noise Noise, seed uint64) *Sensor {
	s := &Sensor{
		noise: noise, white: rand.New(rand.NewPCG(seed, 0x5e2502)),
		drift: rand.New(rand.NewPCG(seed, 0xd21f7)), imu: rand.New(rand.NewPCG(seed, 0xacce1)),
	}
	if noise.IMU != nil {
		s.bias, s.vibrationStep = drawNormal(s.imu, noise.IMU.Bias), 2*math.Pi*(60+50*s.imu.Float64())*Tick
	}
	return s
}

// Measure returns a noisy reading of a state. It is called once in each Tick.
func (s *Sensor) Measure(truth State) State {
	halfAngle := drawNormal(s.white, s.noise.Attitude/2)
	o := quat.Mul(truth.Orientation, quat.Number{Real: 1, Imag: halfAngle.X, Jmag: halfAngle.Y, Kmag: halfAngle.Z})
	measured := State{
		Position:        r3.Add(truth.Position, drawNormal(s.white, s.noise.Position)),
		Velocity:        r3.Add(truth.Velocity, drawNormal(s.white, s.noise.Velocity)),
		Orientation:     quat.Scale(1/math.Sqrt(1+r3.Norm2(halfAngle)), o),
		AngularVelocity: r3.Add(truth.AngularVelocity, drawNormal(s.white, s.noise.AngularVelocity)),
	}
	if s.noise.PositionDrift > 0 || s.noise.VelocityDrift > 0 {
		s.positionDrift = s.advanceDrift(s.positionDrift, s.noise.PositionDrift, positionDriftTime)
		s.velocityDrift = s.advanceDrift(s.velocityDrift, s.noise.VelocityDrift, velocityDriftTime)
		measured.Position, measured.Velocity = r3.Add(measured.Position, s.positionDrift), r3.Add(measured.Velocity, s.velocityDrift)
	}
	if s.noise.IMU != nil && truth.HasIMU {
		measured.SpecificForce, measured.HasIMU = r3.Add(truth.SpecificForce, s.drawAccelerometerError()), true
	}
	return measured
}

// advanceDrift steps a first-order Gauss-Markov process by one Tick.
func (s *Sensor) advanceDrift(drift r3.Vec, deviation, correlationTime float64) r3.Vec {
	decay := math.Exp(-Tick / correlationTime)
	return r3.Add(r3.Scale(decay, drift), drawNormal(s.drift, deviation*math.Sqrt(1-decay*decay)))
}

func (s *Sensor) drawAccelerometerError() r3.Vec {
	s.vibrationPhase = math.Remainder(s.vibrationPhase+s.vibrationStep, 2*math.Pi)
	sin, cos := math.Sincos(s.vibrationPhase)
	vibration := r3.Scale(math.Sqrt2*s.noise.IMU.Vibration, r3.Vec{X: cos, Y: sin, Z: (sin + cos) / math.Sqrt2})
	return r3.Add(r3.Add(s.bias, vibration), drawNormal(s.imu, s.noise.IMU.White))
}

func drawNormal(random *rand.Rand, deviation float64) r3.Vec {
	return r3.Scale(deviation, r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()})
}
