// Package shadow pairs each step with what another controller commanded during it, and replays
// ProDR against the disturbance that the two imply.
package shadow

import (
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/replay"
)

// A Comparison is the [runner.Recorder] of a runner whose commands are not applied.
type Comparison struct {
	Engine   *replay.Engine  // may be replaced, to restart the comparison
	Recorder runner.Recorder // takes the completed rows; may be nil

	controller runner.Controller
	inverse    *actuatorInverse // nil unless the commands are derived from rotor speeds

	row             flightlog.Row // the current step; its Command is empty until one is received
	commandSum      []float64     // over the current step
	commandCount    int
	lastCommand     []float64
	lastCommandTime time.Time
}

// New disables the controller's learning, and returns a comparison for its configuration.
func New(c runner.Controller) (*Comparison, error) {
	design := c.Design()
	engine, err := replay.New(design.Config)
	if err != nil {
		return nil, err
	}
	c.Enable(false)
	comparison := &Comparison{Engine: engine, controller: c, commandSum: make([]float64, design.Inputs)}
	if design.Config.Wiring.Output == controller.OutputRotorSpeeds {
		comparison.inverse = newActuatorInverse(design.Config)
	}
	return comparison, nil
}

// AddCommand takes one of the other controller's commands, and reports whether it is valid.
func (c *Comparison) AddCommand(u []float64) bool {
	if !c.controller.SetApplied(u) {
		return false
	}
	c.lastCommand, c.lastCommandTime = append(c.lastCommand[:0], u...), time.Now()
	floats.Add(c.commandSum, u)
	c.commandCount++
	return true
}

// Record completes the previous step, whose command is now known, and begins the next.
func (c *Comparison) Record(next flightlog.Row) {
	row := &c.row
	if c.commandCount > 0 {
		floats.Scale(1/float64(c.commandCount), c.commandSum)
		row.Command, c.commandCount = append(row.Command[:0], c.commandSum...), 0
		clear(c.commandSum)
	}
	if len(row.Command) > 0 && len(row.State) > 0 {
		// Once the other controller's commands have timed out, the plant's input is unknown.
		row.Grounded = row.Grounded || time.Since(c.lastCommandTime) > max(c.controller.Timeout(), time.Second)
		if c.inverse == nil {
			c.replayRow(row)
		} else if earlier := c.inverse.pushRow(row); earlier != nil {
			c.replayRow(earlier)
		}
	}
	if c.lastCommand != nil {
		c.controller.SetApplied(c.lastCommand) // in place of the command that was just computed
	}
	row.Time, row.Grounded, row.Status = next.Time, next.Grounded, "shadow"
	row.State, row.Reference = append(row.State[:0], next.State...), append(row.Reference[:0], next.Reference...)
}

func (c *Comparison) replayRow(row *flightlog.Row) {
	c.Engine.Add(replay.Sample{Time: row.Time, State: row.State, Reference: row.Reference, Command: row.Command, Grounded: row.Grounded})
	if c.Recorder != nil {
		c.Recorder.Record(*row)
	}
}
