package runner

import (
	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
)

// A Recorder takes one row per step, without blocking. The row's slices are valid only during the call.
type Recorder interface{ Record(flightlog.Row) }

// SetRecorder records every following step.
func (r *Runner) SetRecorder(recorder Recorder) { r.recorder = recorder }

// LogLayout returns the layout of the rows that the runner records. With model.c, their state and reference are outputs.
func (r *Runner) LogLayout() flightlog.Layout {
	design := r.controller.Design()
	return flightlog.Layout{States: design.Outputs, UnmeasuredStates: design.States - design.Outputs, Inputs: design.Inputs, Quadrotor: r.quadrotor != nil}
}

// recordBuffers are reused by every step, so that only the first allocates.
type recordBuffers struct {
	details         flightlog.Details
	outputReference []float64
}

func (r *Runner) recordStep(x []float64) {
	status := r.controller.Status()
	reference := status.Reference
	if design := r.controller.Design(); design.OutputMatrix != nil {
		reference = r.recordBuffers.outputReference[:0]
		for i := range design.Outputs {
			reference = append(reference, floats.Dot(design.OutputMatrix.RawRowView(i), status.Reference))
		}
		r.recordBuffers.outputReference = reference
	}
	r.recorder.Record(flightlog.Row{
		Time: r.time.Seconds(), State: x, Reference: reference, Command: r.command.Input,
		Feedforward: status.Feedforward, Residual: status.Residual, Status: status.Mode.String(), Details: r.GetLogDetails(),
		// On standby the recorded command is not the applied one, so the model does not hold either.
		Grounded: r.quadrotor != nil && r.quadrotor.Grounded() || status.Reason == controller.ReasonStandby,
	})
}

// GetLogDetails returns what the controller estimated and chose in its last step. The next call overwrites it.
func (r *Runner) GetLogDetails() *flightlog.Details {
	status, d := r.controller.Status(), &r.recordBuffers.details
	d.Estimate = status.State
	d.Gain, d.Lag, d.Delay, d.Stiffness, d.IMU = d.Gain[:0], d.Lag[:0], d.Delay[:0], d.Stiffness[:0], d.IMU[:0]
	for _, actuator := range status.Actuators {
		d.Gain, d.Lag, d.Delay = append(d.Gain, actuator.Gain), append(d.Lag, actuator.Lag), append(d.Delay, actuator.Delay)
	}
	if r.quadrotor == nil {
		return d
	}
	d.Phase = r.quadrotor.Phase().String()
	for axis := range 3 {
		d.Stiffness = append(d.Stiffness, r.quadrotor.Design().Problem.Rx.At(axis, axis))
	}
	if imu := r.quadrotor.GetLatestIMU(); imu != (controller.IMU{}) {
		force, rate := imu.SpecificForce, imu.AngularVelocity
		d.IMU = append(d.IMU, force.X, force.Y, force.Z, rate.X, rate.Y, rate.Z)
	}
	return d
}
