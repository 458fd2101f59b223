package controller

import (
	"github.com/prodr/prodr/internal/linalg"
)

// Config describes a plant and its control objective. Each field is a row of
// [Parameters], which gives its meaning, unit and range. A field left at its
// zero value takes that row's default.
type Config struct {
	Rate        float64 // Hz
	Learner     string  // Fast, Paper or None
	Model       Model
	Cost        Cost
	Limits      Limits
	SafeSet     SafeSet
	Attitude    Attitude
	Failsafe    Failsafe
	Disturbance Disturbance
	Flight      Flight
	Wiring      Wiring
}

// The values of Config.Learner.
const (
	Fast  = "fast"
	Paper = "paper"
	None  = "none"
)

// The values of Model.Kind.
const (
	KindLinear    = "linear"
	KindQuadrotor = "quadrotor"
)

// The values of Disturbance.Use.
const (
	UseHint  = "hint"
	UseTruth = "truth"
)

// Model is the plant x[t+1] = A x[t] + B u[t] + w[t] and its actuators.
type Model struct {
	Kind       string
	A, B       []float64
	Continuous bool

	C      []float64 // outputs × states; empty if the whole state is measured
	Angles []float64 // indices of the states that wrap at ±π

	// One value for all inputs, or one for each.
	Gain, Lag, Delay []float64

	// The quadrotor's body and rotors.
	Mass           float64   // kg
	Inertia        []float64 // kg m², about x, y and z
	Arm            float64   // m, of each rotor along x and along y
	Rotors         []float64 // x (m), y (m) and spin (±1) of each rotor, in place of Arm
	MotorConstant  float64   // N/(rad/s)²
	MomentConstant float64   // m
}

// Cost is what the controller minimises, per step.
type Cost struct {
	State, Input []float64 // a diagonal or a whole matrix
	InputRate    []float64 // one value for all inputs, or one for each
	Stiffness    float64   // the quadrotor's weight on position
}

// Limits bound every command.
type Limits struct {
	Min, Max []float64
	Rate     []float64 // per second; one value for all inputs, or one for each

	// The quadrotor's.
	Tilt   float64 // rad
	Thrust float64 // N, of all rotors together
	Speed  float64 // m/s, of the reference; 0 for the default
}

// SafeSet is the paper's m, R and γ. What is left zero is derived from the design.
type SafeSet struct {
	Memory        int
	Radius, Decay float64
}

// Attitude holds the gains of the quadrotor's inner loop, each on an angle
// (1/s²) and on its rate (1/s).
type Attitude struct {
	Tilt, Yaw []float64
}

// Failsafe says what happens when states stop.
type Failsafe struct {
	Timeout float64 // s
	Command []float64
}

// Disturbance says how an outside estimate of the disturbance is used.
type Disturbance struct {
	Use string
}

// Limits on a model's size.
const (
	MaxStates      = 128 // of the user's model
	MaxInputs      = 64
	MaxTotalStates = 400 // with those that lag, delay and input rate add
)

// MaxMagnitude is the largest entry that a usable state, reference or
// disturbance estimate may have.
const MaxMagnitude = linalg.MaxMagnitude
