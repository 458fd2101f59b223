package node

import (
	"cmp"
	"context"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

const (
	diagnosticsPeriod      = time.Second
	minDiagnosticsInterval = 50 * time.Millisecond // however quickly the mode changes
)

// diagnostics publishes /diagnostics.
type diagnostics struct {
	node                   *controlNode
	publisher              *ros.Publisher[msgs.DiagnosticArray]
	updateRequests         chan struct{}
	window, previousWindow statisticsWindow
	handoverStatus         string // at the last call of watchHandover
}

// statisticsWindow accumulates the steps of one diagnostics period.
type statisticsWindow struct {
	start                                 time.Time
	stateCount, stepCount, saturatedCount int
	maxSafeSetUse                         float64 // the largest ‖q‖/ρ
	totalStepTime, maxStepTime            time.Duration

	// These are totals at the window's start, and its own counts once it is complete.
	messageCount int
	invalidCount int64
	seconds      float64 // its length, once it is complete
}

func (w *statisticsWindow) addStep(s *controller.Status, stepTime time.Duration) {
	w.stepCount++
	w.totalStepTime, w.maxStepTime = w.totalStepTime+stepTime, max(w.maxStepTime, stepTime)
	if s.Saturated {
		w.saturatedCount++
	}
	if s.Radius > 0 {
		w.maxSafeSetUse = max(w.maxSafeSetUse, floats.Norm(s.Feedforward, 2)/s.Radius)
	}
}

func newDiagnostics(c *controlNode) *diagnostics {
	return &diagnostics{
		node: c, publisher: ros.NewPublisher[msgs.DiagnosticArray](c.ros, "/diagnostics", ros.QoS{Reliable: true, Depth: 10}),
		updateRequests: make(chan struct{}, 1), window: statisticsWindow{start: time.Now()},
	}
}

func getDiagnosticLevel(e controller.Event) msgs.Byte {
	switch {
	case e.Mode == controller.FailsafeMode:
		return msgs.DiagnosticError
	case e.Mode == controller.Waiting, e.Reason == controller.ReasonWorse, e.Softening > 0, e.Identified:
		return msgs.DiagnosticWarn
	}
	return msgs.DiagnosticOK
}

// requestUpdate publishes the diagnostics without waiting for the end of the period. It does not block.
func (d *diagnostics) requestUpdate() {
	select {
	case d.updateRequests <- struct{}{}:
	default:
	}
}

// watchHandover requests an update when the status of the autopilot's hand-over has changed.
func (d *diagnostics) watchHandover() {
	if status := d.node.runner.Handover().String(); status != d.handoverStatus {
		d.handoverStatus = status
		d.requestUpdate()
	}
}

// run publishes diagnostics once per period and on request, until ctx ends.
func (d *diagnostics) run(ctx context.Context) {
	ticker := time.NewTicker(diagnosticsPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			d.node.executor.run(d.rotateWindow)
			d.publishReport()
		case <-d.updateRequests:
			d.publishReport()
			time.Sleep(minDiagnosticsInterval)
		case <-ctx.Done():
			return
		}
	}
}

func (d *diagnostics) rotateWindow() {
	w, next := d.window, statisticsWindow{
		start: time.Now(), messageCount: d.node.publishers.messageCount, invalidCount: d.node.runner.Controller().Status().Invalid,
	}
	w.seconds, w.messageCount, w.invalidCount = next.start.Sub(w.start).Seconds(), next.messageCount-w.messageCount, next.invalidCount-w.invalidCount
	d.previousWindow, d.window = w, next
}

func (d *diagnostics) publishReport() {
	n := d.node.ros
	r := report{keys: make([]string, 0, 64), values: make([]any, 0, 64)}
	d.node.executor.run(func() { d.collectReport(&r) })
	if len(r.keys) > 0 {
		d.publisher.Publish(&msgs.DiagnosticArray{
			Header: msgs.Header{Stamp: msgs.TimeAt(n.Now())}, Status: []msgs.DiagnosticStatus{r.formatStatus(n.FullName())},
		})
	}
}

func (d *diagnostics) collectReport(r *report) {
	c := d.node
	control := c.runner.Controller()
	status := control.Status()
	r.level, r.message = getDiagnosticLevel(status.Event), status.String()
	switch {
	case c.lifecycle.inactive:
		r.level, r.message = msgs.DiagnosticWarn, inactiveMessage
	case !c.runner.IsReceivingStates():
		r.message += "; waiting for state on " + c.adapter.describeMissingState()
	case c.shadow != nil:
		r.level, r.message = msgs.DiagnosticOK, "shadow: "+controller.ReasonStandby
	}
	r.addValue("mode", status.Mode)
	r.addValue("reason", status.Reason)
	r.addValue("enabled", control.Enabled())
	r.addValue("learner", control.Design().Config.Learner)
	r.addValue("softening", status.Softening)
	if c.runner.Quadrotor() != nil {
		diagnoseFlightPhase(c, r)
	}
	r.addValue("authority", status.Authority)
	diagnoseIdentification(c, &status, r)
	d.diagnoseWindow(r)
	d.diagnoseInputs(r, status.Counts)
	if c.recording != nil {
		c.recording.diagnose(r)
	}
	if c.shadow != nil {
		c.shadow.diagnose(r)
	}
	if c.adapter.diagnose != nil {
		c.adapter.diagnose(r)
	}
	for _, w := range r.warnings {
		if c.log.isDue(w.format) {
			c.ros.Log.Warnf("%s", w.text)
		}
	}
}

func (d *diagnostics) diagnoseWindow(r *report) {
	w, topics := &d.previousWindow, d.node.publishers.topics
	seconds, stepCount := cmp.Or(w.seconds, 1), float64(max(w.stepCount, 1))
	r.addValue("state_rate_hz", float64(w.stateCount)/seconds)
	r.addValue("step_rate_hz", float64(w.stepCount)/seconds)
	r.addValue("command_rate_hz", float64(w.messageCount)/seconds)
	r.addValue("saturation", float64(w.saturatedCount)/stepCount)
	r.addValue("safe_set_use", w.maxSafeSetUse)
	r.addValue("step_time_mean_us", 1e6*w.totalStepTime.Seconds()/stepCount)
	r.addValue("step_time_max_us", 1e6*w.maxStepTime.Seconds())
	if w.saturatedCount > w.stepCount/2 {
		r.addWarning("the command is mostly at its limits")
	}
	for _, topic := range topics {
		if w.messageCount > 0 && topic.countSubscribers() == 0 {
			r.addWarning("nothing subscribes to %s (%s)", topic.name, topic.typeName)
			break
		}
	}
}

func (d *diagnostics) diagnoseInputs(r *report, counts controller.Counts) {
	c, malformedCount := d.node, uint64(0)
	references := &c.adapter.references
	for _, input := range []struct {
		key   string
		topic *ros.Subscription
	}{
		{"state_age_s", c.adapter.state}, {"reference_age_s", references.reference},
		{"trajectory_age_s", references.trajectory}, {"cmd_vel_age_s", references.velocity}, {"disturbance_age_s", references.disturbance},
	} {
		if input.topic != nil {
			r.addAge(input.key, input.topic)
			malformedCount += input.topic.Malformed()
		}
	}
	c.stateSelector.diagnose(c, r)
	r.addValue("steps", counts.Steps)
	r.addValue("saturated_steps", counts.Saturated)
	r.addValue("projected_steps", counts.Projected)
	r.addValue("malformed_messages", malformedCount)
	r.addValue("invalid_states", counts.Invalid)
	r.addValue("stale_states", counts.Stale)
	r.addValue("bad_inputs", counts.BadInputs)
	if c.references != nil {
		r.addValue("refused_references", c.references.refusedCount)
	}
	r.addValue("jumps", counts.Jumps)
	r.addValue("gaps", counts.Gaps)
	r.addValue("clock_resets", counts.ClockResets)
	r.addValue("fallbacks", counts.Fallbacks)
	r.addValue("oscillations", counts.Oscillations)
	if count := d.previousWindow.invalidCount; count > 0 {
		r.addWarning("dropped %d invalid states on %s", count, c.adapter.getStateName())
	}
	if c.ros.SimTime() && c.ros.Now() == 0 && d.previousWindow.stateCount > 0 {
		r.addWarning("use_sim_time is set, but nothing arrives on /clock")
	}
}
