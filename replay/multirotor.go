package replay

import (
	"math"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/trajectory"
)

// maxRotorOdometryInterval is the odometry's interval, in seconds, when ProDR closes the attitude loop.
const maxRotorOdometryInterval = 0.004

// multirotorSimulation is the [controller.Quadrotor] that the node flies, with its sensor fusion, its
// reference governor and its self-tuning. Its odometry is the flown state plus δ, with the attitude of a
// simulated vehicle.
type multirotorSimulation struct {
	controller *controller.Quadrotor
	vehicle    vehicle
	flown      *autopilotVehicle // gives the acceleration of the flown commands

	samplesPerStep int
	interval       time.Duration // between odometry samples
	stamp          time.Duration // of the last one; gaps in the flight do not advance it

	deviation           trajectory.Point // δ
	command             controller.Command
	waypoints           []controller.Waypoint
	previousMeasurement [6]float64

	// What runStep returns.
	measurement, disturbance [6]float64
	appliedCommand           [3]float64
}

func newMultirotorSimulation(d *controller.Design, actuators []lti.Actuator) (*multirotorSimulation, error) {
	cfg := d.Config
	cfg.Wiring.Shadow = false // Its commands are applied, to the simulated vehicle.
	q, err := controller.NewQuadrotor(cfg)
	if err != nil {
		return nil, err
	}
	s := &multirotorSimulation{controller: q, samplesPerStep: 1, waypoints: make([]controller.Waypoint, 0, d.Horizon+1)}
	period := d.Problem.Period()
	if cfg.Wiring.Output == controller.OutputRotorSpeeds {
		s.samplesPerStep = int(math.Ceil(period/maxRotorOdometryInterval - stampTolerance))
		s.vehicle, err = newRotorVehicle(cfg, actuators[2], period/float64(s.samplesPerStep))
	} else {
		s.vehicle = newAutopilotVehicle(actuators, period)
	}
	interval := period / float64(s.samplesPerStep)
	s.interval, s.flown = time.Duration(math.Round(interval*float64(time.Second))), newAutopilotVehicle(actuators, interval)
	return s, err
}

func (s *multirotorSimulation) takeOver(flown flownStep) {
	acceleration := linalg.ToVec(flown.command)
	s.vehicle.reset(acceleration)
	s.flown.reset(acceleration)
	s.deviation, s.previousMeasurement = trajectory.Point{}, [6]float64(flown.measurement)
	s.measurement = s.previousMeasurement

	// The hand-over of an autopilot, which skips the flight phases on the ground.
	s.controller.Standby(true)
	s.controller.Reset()
	for range s.samplesPerStep {
		s.updateController(true)
	}
	s.controller.Standby(false)
	s.controller.SetApplied(flown.command)
	s.command.Acceleration = acceleration
}

func (s *multirotorSimulation) runStep(flown flownStep) predictedStep {
	dt, a := s.interval.Seconds(), s.command.Acceleration
	s.appliedCommand = [3]float64{a.X, a.Y, a.Z}
	var flownVelocityChange r3.Vec
	for sample := 1; sample <= s.samplesPerStep; sample++ {
		flownAcceleration := s.flown.advance(controller.Command{Acceleration: linalg.ToVec(flown.command)})
		flownVelocityChange = r3.Add(flownVelocityChange, r3.Scale(dt, flownAcceleration))
		d, change := &s.deviation, r3.Scale(dt, r3.Sub(s.vehicle.advance(s.command), flownAcceleration))
		d.Position, d.Velocity = r3.Add(d.Position, r3.Scale(dt, r3.Add(d.Velocity, r3.Scale(0.5, change)))), r3.Add(d.Velocity, change)

		x := s.measurement[:]
		interpolate(x, s.previousMeasurement[:], flown.measurement, float64(sample)/float64(s.samplesPerStep))
		trajectory.PutState(x, r3.Add(linalg.ToVec(x), d.Position), r3.Add(linalg.ToVec(x[3:]), d.Velocity))
		if sample == s.samplesPerStep {
			s.submitReference(flown)
		}
		s.updateController(false)
	}
	s.computeDisturbance(flown.measurement, flownVelocityChange)
	s.previousMeasurement = [6]float64(flown.measurement)
	return predictedStep{measurement: s.measurement[:], command: s.appliedCommand[:], disturbance: s.disturbance[:], status: s.controller.Status()}
}

// updateController gives ProDR the next odometry sample, at s.measurement.
func (s *multirotorSimulation) updateController(jumped bool) {
	s.stamp += s.interval
	odometry := controller.Odometry{Stamp: s.stamp, Position: linalg.ToVec(s.measurement[:]), Velocity: linalg.ToVec(s.measurement[3:]), Jumped: jumped}
	odometry.Orientation, odometry.AngularVelocity = s.vehicle.getAttitude()
	s.command, _ = s.controller.Update(odometry)
}

// submitReference gives ProDR the reference and its preview as a trajectory, from the next odometry on.
func (s *multirotorSimulation) submitReference(flown flownStep) {
	s.waypoints = s.waypoints[:0]
	addWaypoint := func(reference []float64) {
		stamp := time.Duration(len(s.waypoints)*s.samplesPerStep) * s.interval
		s.waypoints = append(s.waypoints, controller.Waypoint{Stamp: stamp, Position: linalg.ToVec(reference), Velocity: linalg.ToVec(reference[3:])})
	}
	addWaypoint(flown.reference)
	for _, reference := range flown.future {
		addWaypoint(reference)
	}
	s.controller.SetRelativeTrajectory(s.waypoints)
}

// computeDisturbance sets the residual of the flown step, in which the commands explain velocityChange.
// The controller's own residual would be that of the filtered state, under the drag feed-forward.
func (s *multirotorSimulation) computeDisturbance(measurement []float64, velocityChange r3.Vec) {
	period, previous := float64(s.samplesPerStep)*s.interval.Seconds(), s.previousMeasurement[:]
	velocity := linalg.ToVec(previous[3:])
	position := r3.Add(linalg.ToVec(previous), r3.Scale(period, r3.Add(velocity, r3.Scale(0.5, velocityChange))))
	trajectory.PutState(s.disturbance[:], r3.Sub(linalg.ToVec(measurement), position), r3.Sub(linalg.ToVec(measurement[3:]), r3.Add(velocity, velocityChange)))
}
