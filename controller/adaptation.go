package controller

import (
	"math"
	"slices"

	"github.com/prodr/prodr/internal/adaptation"
	"github.com/prodr/prodr/internal/background"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/regulator"
	"github.com/prodr/prodr/internal/supervisor"
)

// adaptationStage identifies the actuators, and has the controller redesigned off the control path.
type adaptationStage struct {
	actuators      *adaptation.ActuatorEstimator
	isIdentifiable bool // the actuators can be told apart
	history        *regulator.History
	redesign       background.Task[*gains] // nil for a design that failed
	residual       []float64               // workspace
}

const (
	// redesignLatency is the time from a request for new gains to their use, in closed-loop time constants.
	redesignLatency = 0.25
	// maxIdentifiedDelaySteps bounds the states that an identified delay adds. The rest becomes lag.
	maxIdentifiedDelaySteps = 16

	// A new design learns from the samples of this many time constants, within a bound on their
	// number and on the entries of all their states.
	replayTime       = 16
	maxReplaySamples = 1024
	maxReplayEntries = 8192
)

func newAdaptationStage(d *Design) adaptationStage {
	period := d.Problem.Period()
	a := adaptationStage{
		actuators: adaptation.NewActuatorEstimator(d.Problem.Actuators, d.Limiter.HalfRange, period, max(d.Dominant.TimeConstant, 4)*period),
		history:   regulator.NewHistory(d.States, d.Inputs, min(maxReplaySamples, maxReplayEntries/d.States)),
		residual:  make([]float64, d.States),
	}
	a.isIdentifiable = linalg.HasFullColumnRank(d.Problem.Plant.B)
	return a
}

// adapt takes up gains that are ready, records the sample, and advances the identification.
func (c *Controller) adapt(s *sample) {
	a, e := &c.adaptation, c.estimator
	a.history.Add(e.State, c.command, s.steps, s.continuous)
	if g, ok := a.redesign.Poll(s.steps * c.plan.design.Problem.Period()); ok && g != nil {
		c.switchGains(*g)
		if c.plan.allowsTrials {
			c.supervision.authority.Retry()
		}
	}
	if !s.hasResidual || !c.supervision.mayLearn() || !a.isIdentifiable {
		return
	}
	if c.reference.HasStepped() {
		a.actuators.MarkExcitation()
	}
	if s.continuous {
		e.UpdateResponse(c.command)
	}
	if a.actuators.Update(e.Response.Commands, e.Response.Responses, c.external.Anticipated, s.steps) && c.plan.isAdaptive && !c.plan.KeepActuators {
		c.counts.Identifications++
		c.requestRedesign()
	}
}

// designRequest is all that new gains follow from. It shares no mutable state with the controller.
type designRequest struct {
	plan          *Plan
	actuators     []lti.Actuator
	detuningLevel int
}

func (c *Controller) getDesignRequest() designRequest {
	problem := &c.plan.design.Problem
	request := designRequest{c.plan, slices.Clone(problem.Actuators), c.supervision.detuning.Level}
	for j, estimate := range c.adaptation.actuators.Estimates {
		if a := estimate.Actuator; c.plan.isAdaptive && !c.plan.KeepActuators && a != problem.Actuators[j] {
			excess := max(0, a.Delay-max(problem.Actuators[j].Delay, maxIdentifiedDelaySteps*problem.Period()))
			request.actuators[j] = lti.Actuator{Gain: a.Gain, Lag: a.Lag + excess, Delay: a.Delay - excess}
		}
	}
	return request
}

func (c *Controller) requestRedesign() {
	request, d := c.getDesignRequest(), c.plan.design
	c.adaptation.redesign.Start(func() *gains {
		if g, err := request.solve(); err == nil {
			return &g
		}
		return nil
	}, redesignLatency*d.Dominant.TimeConstant*d.Problem.Period())
}

func (r designRequest) solve() (g gains, err error) {
	baseline := r.plan.design
	isIdentified := !slices.Equal(r.actuators, baseline.Problem.Actuators)
	if r.detuningLevel > 0 {
		detuned := *baseline
		if detuned.Config.Learner == Paper {
			detuned.Config.Learner = Fast // An oscillating plant cannot wait for the paper's learner to find its trim.
		}
		if baseline, err = detuned.Detune(supervisor.DetuningFactors[r.detuningLevel]); err != nil {
			return g, err
		}
	} else if !isIdentified {
		return r.plan.gains, nil
	}
	adapted := baseline
	if isIdentified {
		problem := baseline.Problem
		problem.Actuators = r.actuators
		if adapted, err = baseline.WithProblem(problem); err != nil {
			return g, err
		}
	}
	g, err = newGains(baseline, adapted)
	g.detuningLevel = r.detuningLevel
	return g, err
}

// switchGains puts other gains into use. Their actuator models and their learner are brought up to
// date from the history, so nothing that it holds is lost, and it is read with the new model.
func (c *Controller) switchGains(g gains) {
	a, d := &c.adaptation, g.adapted.Design
	if old := c.gains.counterfactual; old != nil && old.UnitLoss > 0 {
		c.supervision.correctionBound.Rescale(g.counterfactual.UnitLoss / old.UnitLoss)
	}
	g.counterfactual.Reset()
	c.gains = g
	c.estimator.SetPlant(g.adapted.A, g.adapted.B)
	c.reference.SetPlant(g.adapted.A)
	c.external.IsTruth, c.external.Weights, c.external.TimeConstant = c.plan.design.Config.Disturbance.Use == UseTruth, g.adapted.Weights, d.Dominant.TimeConstant
	c.supervision.restartForNewGains()
	g.baseline.InitActuatorStates(c.command)
	g.adapted.InitActuatorStates(c.command)
	if g.isIdentified() {
		a.history.Replay(g.baseline, g.baseline.Design.Horizon, func(int, []float64, []float64, float64, bool) {})
	}
	learnedCount := 0
	if g.learner != nil {
		g.learner.Reset()
		*g.regret = supervisor.RegretMonitor{}
		learnedCount = c.supervision.learnedSampleCount
	}
	clear(a.residual)
	sampleCount := int(math.Ceil(replayTime * g.timeConstant / max(c.meanSampleInterval, 1)))
	a.history.Replay(g.adapted, sampleCount, func(age int, state, prediction []float64, steps float64, continuous bool) {
		if continuous {
			c.estimator.ComputeResidual(a.residual, state, prediction, steps)
		}
		if age < learnedCount {
			g.learner.Update(a.residual, steps, nil)
		}
	})
}
