package node

import (
	"math"
	"time"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// newArrayAdapter connects any linear model by plain arrays.
func newArrayAdapter(c *controlNode) (adapter, error) {
	advertiseArrayCommand(c)
	a := adapter{references: subscribeArrayReferences(c)}
	outputCount, stamp := c.runner.Controller().Design().Outputs, -c.period
	a.state = c.executor.subscribe("state", ros.BestEffort, func(m *msgs.Float64MultiArray) {
		x := getElements(m)
		switch {
		case len(x) != outputCount:
			c.log.Warnf("dropping a state of %d numbers; expected %d", len(x), outputCount)
		case c.wiring.Timing == controller.TimingArrival:
			stamp = c.ros.Now()
		default:
			stamp += c.period
		}
		c.updateState(stamp, x)
	})
	if c.wiring.Timing == controller.TimingStep {
		a.diagnose = newRateCheck(c, a.state)
	}
	return a, nil
}

func advertiseArrayCommand(c *controlNode) {
	advertiseSink(c, "command", func(m *msgs.Float64MultiArray, command *runner.Command) { m.Data = command.Input }, getElements)
}

// subscribeArrayReferences subscribes to a linear model's reference and disturbance. An estimate
// has no stamp, so it applies to the next step.
func subscribeArrayReferences(c *controlNode) referenceTopics {
	design := c.runner.Loop().Design()
	return referenceTopics{
		reference: c.executor.subscribePolled("reference", ros.Lossless, func(m *msgs.Float64MultiArray) {
			if r := getElements(m); !c.runner.Loop().SetReference(r) {
				c.log.Warnf("ignoring a reference: expected %d finite numbers, got %.8v", design.States, r[:min(len(r), controller.MaxStates)])
			}
		}),
		disturbance: c.executor.subscribePolled("disturbance", burstQoS, func(m *msgs.Float64MultiArray) {
			if d := getElements(m); !c.runner.Loop().EstimateAt(c.runner.Stamp()+c.period, d) {
				c.log.Warnf("ignoring a disturbance: expected %d finite numbers, got %.8v", design.Inputs, d[:min(len(d), controller.MaxInputs)])
			}
		}),
	}
}

// getElements returns an array's data without its leading padding.
func getElements(m *msgs.Float64MultiArray) []float64 {
	return m.Data[min(uint64(m.Layout.DataOffset), uint64(len(m.Data))):]
}

// newRateCheck returns a diagnostic that warns when states that each count as a step do not
// arrive at the model's rate.
func newRateCheck(c *controlNode, state *ros.Subscription) func(*report) {
	const (
		minInterval = 3 * time.Second
		tolerance   = 0.2
	)
	var (
		startTime  time.Duration
		startCount uint64
		ratio      = 1.0
	)
	return func(r *report) {
		now, count := c.ros.Now(), state.Received()
		switch elapsed := now - startTime; {
		case startCount == 0 || elapsed < 0 || c.runner.Controller().Mode() == controller.FailsafeMode:
			startTime, startCount, ratio = now, count, 1
		case elapsed >= max(minInterval, 20*c.period):
			startTime, startCount, ratio = now, count, float64(count-startCount)*c.period.Seconds()/elapsed.Seconds()
		}
		if math.Abs(ratio-1) > tolerance {
			r.addWarning("states come at %.3g times the model's rate, and each counts as a step; unless this is a simulation, set rate to match, or timing to arrival", ratio)
		}
	}
}
