package node

import (
	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/node/ros"
)

const notAccelerationWarning = "shadow: skipping a setpoint that is not an acceleration alone, in the local frame"

// statusQoS is volatile, which excludes a status that was published before the node started and
// may be out of date. Status topics are polled, so that a change of mode is known before the
// odometry that follows it.
var statusQoS = ros.BestEffort

// diagnoseHandover reports the hand-over, and what prevents it.
func diagnoseHandover(c *controlNode, r *report) {
	handover := c.runner.Handover()
	r.addValue("autopilot", handover.String())
	isStatusKnown := !handover.IsModeExpired() && !handover.IsLandingExpired() // Otherwise the link says what is missing.
	if err := handover.Fault(); err != nil && isStatusKnown {
		r.addWarning("not flying: autopilot: %v", err)
	}
	for _, topic := range []*ros.Subscription{c.adapter.references.reference, c.adapter.references.trajectory} {
		if age, received := topic.Age(); received && age < diagnosticsPeriod && handover.State() != autopilot.Active {
			r.addWarning("ignoring %s until the autopilot has handed the vehicle over", topic.Topic)
		}
	}
}

// statusTopics are the topics on which an autopilot repeats its status.
type statusTopics struct {
	mode, landing *ros.Subscription
	landingAdvice string // appended to the warning that landing is silent
}

func (s *statusTopics) diagnose(c *controlNode, r *report) {
	warnIfSilent := func(topic *ros.Subscription, expired bool, advice string) {
		if age, received := topic.Age(); expired && (!received || age > autopilot.StatusTimeout) {
			r.addWarning("not flying, because nothing arrives on %s (%s)%s", topic.Topic, topic.Type, advice)
		}
	}
	if c.runner.IsReceivingStates() {
		warnIfSilent(s.mode, c.runner.Handover().IsModeExpired(), "")
		warnIfSilent(s.landing, c.runner.Handover().IsLandingExpired(), s.landingAdvice)
	}
	diagnoseHandover(c, r)
}

// countingLink counts the setpoints of a link for the diagnostics.
type countingLink struct {
	autopilot.Link
	messageCount *int
}

func (l countingLink) Send(setpoint autopilot.Setpoint) {
	if setpoint.Kind != autopilot.NoSetpoint {
		*l.messageCount++
	}
	l.Link.Send(setpoint)
}

// setLink directs the runner's commands to an autopilot.
func (c *controlNode) setLink(link autopilot.Link) {
	if c.shadow == nil {
		link = countingLink{link, &c.publishers.messageCount}
	}
	c.runner.SetLink(link)
}
