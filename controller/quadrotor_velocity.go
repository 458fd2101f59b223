package controller

import (
	"cmp"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/trajectory"
)

// VelocityCommand is a velocity reference for [Quadrotor.SetVelocity].
type VelocityCommand = trajectory.VelocityCommand

// defaultMaxCommandSpeed bounds a velocity command without limits.speed, in m/s.
const defaultMaxCommandSpeed = 10

// SetVelocity flies at a velocity. If no command follows within cmd_vel.timeout, the vehicle brakes and
// holds its position. A zero command does not interrupt another reference, since an idle joystick
// sends those continuously. It returns false, and changes nothing, if the command is not finite.
func (q *Quadrotor) SetVelocity(command VelocityCommand) bool {
	if !linalg.IsValidVec(command.Linear) || !linalg.IsValid([]float64{command.YawRate}, 1) {
		q.controller.counts.BadInputs++
		return false
	}
	if cfg := &q.Design().Config; q.hasOdometry {
		q.guidance.SetVelocity(command, cfg.Flight.VelocityTimeout, cmp.Or(cfg.Limits.Speed, defaultMaxCommandSpeed))
	}
	return true
}
