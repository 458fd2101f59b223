package controller

import (
	"math"

	"github.com/prodr/prodr/internal/supervisor"
)

// This file keeps a linear plant stable behind a declared or identified rate limit.

// After maxUncheckedLeadTime of phase lead, in time constants, an identified limit is tested again. An actuator without that
// limit would follow each reversal, and chatter.
const maxUncheckedLeadTime = 1

// slewGuard is what one input needs while it has a rate limit.
type slewGuard struct {
	limit   float64 // the lesser of the declared and the identified one, per second, or 0 without either
	reserve supervisor.SlewReserve
	lead    supervisor.PhaseLead
}

// updateSlewLimits sets each guard's limit for this step, and reports whether any input has one.
func (c *Controller) updateSlewLimits() (hasLimit bool) {
	for j := range c.supervision.slewGuards {
		guard := &c.supervision.slewGuards[j]
		guard.limit = c.plan.design.Limiter.GetRate(j)
		if identified := c.adaptation.actuators.Estimates[j].SlewLimit; !math.IsInf(identified, 1) && (guard.limit == 0 || identified < guard.limit) {
			guard.limit = identified
		}
		if guard.limit == 0 {
			guard.lead = supervisor.PhaseLead{}
		}
		hasLimit = hasLimit || guard.limit > 0
	}
	return hasLimit
}

// addPhaseLead changes the entries of the command u that their actuators are far behind. u follows the last command
// by a number of steps.
func (c *Controller) addPhaseLead(u []float64, steps float64) {
	s, timeConstant := &c.supervision, c.gains.timeConstant
	if !s.machine.MayLearn() {
		return
	}
	if c.estimator.IsFiltering() { // Otherwise the demand is that of the same state.
		c.gains.baseline.Stiffness.Mul(s.stateDemand, c.estimator.State)
	}
	for j := range u {
		guard, actuators := &s.slewGuards[j], c.adaptation.actuators
		if guard.limit == 0 {
			continue
		}
		u[j] = guard.lead.Apply(u[j], c.command[j], s.referenceDemand[j]-s.stateDemand[j], guard.limit*timeConstant/c.plan.design.Config.Rate, steps/timeConstant)
		if actuators.Check.Running {
			guard.lead.ActiveTime = 0
		} else if guard.lead.ActiveTime > maxUncheckedLeadTime && guard.limit == actuators.Estimates[j].SlewLimit {
			actuators.RequestSearch()
		}
	}
}

// measureSlew gives the slew reserves the change to the new command u, which follows the last by a number of steps.
func (c *Controller) measureSlew(u []float64, steps float64) {
	for j := range u {
		if guard := &c.supervision.slewGuards[j]; guard.limit > 0 {
			guard.reserve.Observe((u[j]-c.command[j])*c.plan.design.Config.Rate/(steps*guard.limit), steps/c.gains.timeConstant)
		}
	}
}
