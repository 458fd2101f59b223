package identify

import (
	"errors"
	"fmt"
	"math"

	"github.com/prodr/prodr/internal/lti"
)

// commandScorer compares hypotheses about a quadrotor's commands by the likelihood of its motion.
//
// That works even in a hover. Under a wrong sign the logged feedback would be unstable, which lowers
// the log-likelihood by the sum of the unstable poles for each second of flight.
type commandScorer struct {
	series      *series
	changes     [axisCount][]float64 // of the velocity, by step
	noiseModels [axisCount]noiseModel
	threshold   float64 // the gain in log-likelihood that one fault needs
}

// responseSet holds, for each of some actuators, the change of velocity that each command would cause.
type responseSet [][axisCount][]float64

var (
	// plausibleActuators span real multirotors.
	plausibleActuators = []lti.Actuator{{Lag: 0.02, Delay: 0.01}, {Lag: 0.07, Delay: 0.05}, {Lag: 0.18, Delay: 0.12}}
	// nonCausalActuators have a lag plus delay of at most zero. Those with a lag suit a noisy signal.
	nonCausalActuators = []lti.Actuator{{}, {Delay: -0.05}, {Lag: 0.1, Delay: -0.1}, {Lag: 0.1, Delay: -0.2}, {Lag: 0.1, Delay: -0.4}}
)

func newCommandScorer(s *series) *commandScorer {
	const minGain, minGainPerSecond = 15, 0.5
	c := &commandScorer{series: s}
	for axis := range axisCount {
		_, c.changes[axis] = s.resampleState(axisCount + axis)
		c.noiseModels[axis] = newNoiseModel(s, shortBank)
		if fit, err := c.noiseModels[axis].fit([][]float64{c.changes[axis]}); err == nil {
			c.noiseModels[axis] = c.noiseModels[axis].reweight(fit)
		}
	}
	c.threshold = max(minGain, minGainPerSecond*s.step*float64(len(c.noiseModels[0].steps)))
	return c
}

// simulateResponses ignores the actuators' gains.
func (c *commandScorer) simulateResponses(actuators []lti.Actuator) responseSet {
	set := make(responseSet, len(actuators))
	for i, a := range actuators {
		for axis := range axisCount {
			set[i][axis] = c.series.resampleInput(axis, lti.SecondOrderActuator{Gain: c.series.step, Lag: a.Lag, Delay: a.Delay})
		}
	}
	return set
}

// computeCost returns the lowest negative log-likelihood of an axis under a combination of the commands.
func (c *commandScorer) computeCost(set responseSet, axis int, weights [axisCount]float64) float64 {
	gains := []float64{0.6, 1.1}
	if weights[axis] == 1 { // Feedback biases the likelihood towards a weaker command, which a rotation would give.
		gains = append(gains, 0.3)
	}
	cost := math.Inf(1)
	for _, responses := range set {
		for _, gain := range gains {
			residual := [][]float64{subtractMapped(c.changes[axis], gain, weights, responses)}
			cost = min(cost, c.noiseModels[axis].scoreRegression(residual, residual))
		}
	}
	return cost
}

// checkAxes refuses commands that explain the motion far better in other axes.
func (c *commandScorer) checkAxes() error {
	set := c.simulateResponses(plausibleActuators)
	computeCost := func(axis int, weights [axisCount]float64) float64 { return c.computeCost(set, axis, weights) }
	if faults := findFrameFault(append(listSignedPermutations(), listYawRotations()...), computeCost, c.threshold); faults != "" {
		return fmt.Errorf("the command's axes differ from the state's: %s; check the signs and frames of --command and --state", faults)
	}
	return nil
}

// checkCausality refuses horizontal commands that explain the motion far better if it does not lag them.
func (c *commandScorer) checkCausality() error {
	computeHorizontalCost := func(set responseSet) float64 {
		return c.computeCost(set, 0, [axisCount]float64{1, 0, 0}) + c.computeCost(set, 1, [axisCount]float64{0, 1, 0})
	}
	if computeHorizontalCost(c.simulateResponses(nonCausalActuators))+c.threshold < computeHorizontalCost(c.simulateResponses(plausibleActuators)) {
		return errors.New("the horizontal motion does not lag the command, although a multirotor must tilt first: " +
			"the command is a measured acceleration, or its stamps are late")
	}
	return nil
}
