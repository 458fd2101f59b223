package controller

import "time"

// This file holds the methods that Loop and Quadrotor pass on unchanged.

// Design is [Controller.Design].
func (l *Loop) Design() *Design { return l.controller.Design() }

// Mode is [Controller.Mode].
func (l *Loop) Mode() Mode { return l.controller.Mode() }

// Status is [Controller.Status].
func (l *Loop) Status() Status { return l.controller.Status() }

// NextEvent is [Controller.NextEvent].
func (l *Loop) NextEvent() (Event, bool) { return l.controller.NextEvent() }

// Enable is [Controller.Enable].
func (l *Loop) Enable(on bool) { l.controller.Enable(on) }

// Enabled is [Controller.Enabled].
func (l *Loop) Enabled() bool { return l.controller.Enabled() }

// Reset is [Controller.Reset].
func (l *Loop) Reset() { l.controller.Reset() }

// SetApplied is [Controller.SetApplied].
func (l *Loop) SetApplied(u []float64) bool { return l.controller.SetApplied(u) }

// Apply is [Controller.Apply].
func (l *Loop) Apply(next *Plan) error { return l.controller.Apply(next) }

// Failsafe is [Controller.Failsafe].
func (l *Loop) Failsafe() []float64 { return l.controller.Failsafe() }

// SetReference is [Controller.SetReference].
func (l *Loop) SetReference(r []float64) bool { return l.controller.SetReference(r) }

// Design is [Controller.Design].
func (q *Quadrotor) Design() *Design { return q.controller.Design() }

// Mode is [Controller.Mode].
func (q *Quadrotor) Mode() Mode { return q.controller.Mode() }

// Status is [Controller.Status].
func (q *Quadrotor) Status() Status { return q.controller.Status() }

// NextEvent is [Controller.NextEvent].
func (q *Quadrotor) NextEvent() (Event, bool) { return q.controller.NextEvent() }

// Enable is [Controller.Enable].
func (q *Quadrotor) Enable(on bool) { q.controller.Enable(on) }

// Enabled is [Controller.Enabled].
func (q *Quadrotor) Enabled() bool { return q.controller.Enabled() }

// Reset is [Controller.Reset].
func (q *Quadrotor) Reset() { q.controller.Reset() }

// SetApplied is [Controller.SetApplied].
func (q *Quadrotor) SetApplied(u []float64) bool { return q.controller.SetApplied(u) }

// Timeout is [Loop.Timeout].
func (q *Quadrotor) Timeout() time.Duration { return q.loop.Timeout() }

// Time is [Loop.Time].
func (q *Quadrotor) Time() time.Duration { return q.loop.Time() }

// ExpectClockStep is [Loop.ExpectClockStep].
func (q *Quadrotor) ExpectClockStep() { q.loop.ExpectClockStep() }

// GetSensorNoise is [Controller.GetSensorNoise].
func (l *Loop) GetSensorNoise() []float64 { return l.controller.GetSensorNoise() }

// GetSensorNoise is [Controller.GetSensorNoise].
func (q *Quadrotor) GetSensorNoise() []float64 { return q.controller.GetSensorNoise() }
