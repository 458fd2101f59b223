package replay

import (
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/lti"
)

// A vehicle is a multirotor's response to its commands, without any disturbance. Accelerations are
// in the world frame, without gravity.
type vehicle interface {
	// reset puts it at rest under a commanded acceleration.
	reset(acceleration r3.Vec)
	// advance holds a command for one interval, and returns the mean acceleration.
	advance(command controller.Command) r3.Vec
	getAttitude() (orientation quat.Number, bodyRate r3.Vec)
}

// autopilotVehicle follows the commanded acceleration through one actuator per axis.
type autopilotVehicle struct{ axes [3]*lti.ActuatorFilter }

func newAutopilotVehicle(actuators []lti.Actuator, interval float64) *autopilotVehicle {
	v := &autopilotVehicle{}
	for i := range v.axes {
		v.axes[i] = actuators[i].NewFilter(interval)
	}
	return v
}

func (v *autopilotVehicle) reset(acceleration r3.Vec) {
	v.axes[0].Reset(acceleration.X)
	v.axes[1].Reset(acceleration.Y)
	v.axes[2].Reset(acceleration.Z)
}

func (v *autopilotVehicle) advance(command controller.Command) r3.Vec {
	a := command.Acceleration
	return r3.Vec{X: v.axes[0].Step(a.X), Y: v.axes[1].Step(a.Y), Z: v.axes[2].Step(a.Z)}
}

// getAttitude leaves the body rate to the controller's estimate.
func (v *autopilotVehicle) getAttitude() (quat.Number, r3.Vec) {
	return computeTilt(r3.Vec{X: v.axes[0].Output(), Y: v.axes[1].Output(), Z: v.axes[2].Output()}), r3.Vec{}
}

// computeTilt returns the shortest rotation that points the thrust along acceleration plus gravity.
func computeTilt(acceleration r3.Vec) quat.Number {
	const minLift = 0.1 // m/s²; a logged command may be a free fall
	thrust := r3.Vec{X: acceleration.X, Y: acceleration.Y, Z: max(acceleration.Z+controller.Gravity, minLift)}
	return frames.Normalize(quat.Number{Real: r3.Norm(thrust) + thrust.Z, Imag: -thrust.Y, Jmag: thrust.X})
}

// rotorVehicle is the configured airframe, as a rigid body that takes rotor speeds.
type rotorVehicle struct {
	airframe *controller.InnerLoop
	mass     float64 // kg
	interval float64 // s
	motors   []*lti.ActuatorFilter

	speeds      []float64 // rad/s
	orientation quat.Number
	bodyRate    r3.Vec
}

// newRotorVehicle gives every motor the lag and the delay of the vertical axis, which has no attitude loop in it.
func newRotorVehicle(cfg controller.Config, vertical lti.Actuator, interval float64) (*rotorVehicle, error) {
	airframe, err := controller.NewInnerLoop(cfg)
	if err != nil {
		return nil, err
	}
	v := &rotorVehicle{airframe: airframe, mass: cfg.Model.Mass, interval: interval, speeds: make([]float64, len(airframe.Stop()))}
	for range v.speeds {
		v.motors = append(v.motors, lti.Actuator{Gain: 1, Lag: vertical.Lag, Delay: vertical.Delay}.NewFilter(interval))
	}
	return v, nil
}

func (v *rotorVehicle) reset(acceleration r3.Vec) {
	v.orientation, v.bodyRate = computeTilt(acceleration), r3.Vec{}
	for i, speed := range v.airframe.Mix(v.mass*r3.Norm(r3.Add(acceleration, r3.Vec{Z: controller.Gravity})), r3.Vec{}) {
		v.motors[i].Reset(speed)
	}
}

func (v *rotorVehicle) advance(command controller.Command) r3.Vec {
	for i, motor := range v.motors {
		v.speeds[i] = motor.Step(command.Rotors[i])
	}
	specificThrust, angularAcceleration := v.airframe.ComputeAccelerations(v.speeds, v.bodyRate)
	meanRate := r3.Add(v.bodyRate, r3.Scale(v.interval/2, angularAcceleration))
	midpoint := frames.RotateBy(v.orientation, r3.Scale(v.interval/2, meanRate))
	v.orientation = frames.Normalize(frames.RotateBy(v.orientation, r3.Scale(v.interval, meanRate)))
	v.bodyRate = r3.Add(v.bodyRate, r3.Scale(v.interval, angularAcceleration))
	return r3.Sub(r3.Rotation(midpoint).Rotate(r3.Vec{Z: specificThrust}), r3.Vec{Z: controller.Gravity})
}

func (v *rotorVehicle) getAttitude() (quat.Number, r3.Vec) { return v.orientation, v.bodyRate }
