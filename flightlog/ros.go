package flightlog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/internal/linalg"
)

// A topic's name gives its role where its type does not.
var (
	referenceNamePattern = regexp.MustCompile(`(?i)(^|[/_])(ref|reference|setpoint|goal|target|desired|des|sp)([/_]|$)`)
	commandNamePattern   = regexp.MustCompile(`(?i)(^|[/_])(commands?|cmd|setpoint|control|ctrl)([/_]|$)`)
	stateNamePattern     = regexp.MustCompile(`(?i)(^|[/_])states?$`)
)

// namesOnlyTopics reports whether a mapping selects whole topics, and no single fields.
func namesOnlyTopics(set *topic.Set, mapping Mapping) bool {
	return !mapping.hasAttitude() && !slices.ContainsFunc([][]string{mapping.State, mapping.Reference, mapping.Command}, func(entries []string) bool {
		return len(entries) > 1 || len(entries) == 1 && findTopicByName(set, entries[0]) == nil
	})
}

func findTopicByName(set *topic.Set, name string) *topic.Topic {
	return set.FindTopic(name, "/"+name)
}

// bagInterpreter finds a flight in the topics of a bag.
type bagInterpreter struct {
	set     *topic.Set
	mapping Mapping
	log     *Log
	clock   bagClock
}

// interpretROS finds a multirotor's flight, or else that of a plant whose vectors are arrays or joint states.
func interpretROS(set *topic.Set, mapping Mapping, log *Log) error {
	b := bagInterpreter{set: set, mapping: mapping, log: log}
	state := b.selectTopic("state", mapping.State, func(t *topic.Topic, named bool) int {
		switch {
		case t.Type == jointStateType && !isSetpointName(t.Name) || isArray(t) && (named || stateNamePattern.MatchString(t.Name)):
			return 1
		case b.clock.readQuantity(t, rosPosition).isEmpty() || !named && isSetpointName(t.Name):
			return 0
		case rosTypes[t.Type].fields[rosVelocity] == nil:
			return 2
		}
		return 3
	})
	if state == nil {
		return errors.New("no topic is a state (odometry, a pose, JointState, or a Float64MultiArray named state); map its fields with --state and --command")
	}
	if b.clock = newBagClock(state); isArray(state) || state.Type == jointStateType {
		return b.readArrays(state)
	}
	return b.readQuadrotor(state)
}

func isSetpointName(name string) bool {
	return referenceNamePattern.MatchString(name) || commandNamePattern.MatchString(name)
}

// selectTopic returns the topic that the mapping names, or else the one of the highest rank above
// zero, or nil. Among equals it takes the one with the most messages, and notes the others.
func (b *bagInterpreter) selectTopic(role string, entries []string, computeRank func(t *topic.Topic, named bool) int) *topic.Topic {
	if len(entries) == 1 {
		if t := findTopicByName(b.set, entries[0]); computeRank(t, true) > 0 {
			return t
		}
		return nil
	}
	var candidates []*topic.Topic
	ranks := map[*topic.Topic]int{}
	for _, t := range b.set.Topics {
		if ranks[t] = computeRank(t, false); ranks[t] > 0 {
			candidates = append(candidates, t)
		}
	}
	if candidates == nil {
		return nil
	}
	slices.SortStableFunc(candidates, func(x, y *topic.Topic) int { return cmp.Or(ranks[y]-ranks[x], y.MessageCount-x.MessageCount) })
	if len(candidates) > 1 && role != "" {
		var names []string
		for _, t := range candidates[1:] {
			names = append(names, t.Name)
		}
		b.log.addNote("The %s could also be %s; select another topic with --%[1]s.", role, formatList(names))
	}
	return candidates[0]
}

// rankIf returns rank if the condition holds, and otherwise zero.
func rankIf(condition bool, rank int) int {
	if condition {
		return rank
	}
	return 0
}

func (b *bagInterpreter) readArrays(state *topic.Topic) error {
	selectArray := func(role string, entries []string, pattern *regexp.Regexp) *topic.Topic {
		return b.selectTopic(role, entries, func(t *topic.Topic, named bool) int {
			return rankIf(isArray(t) && (named || pattern.MatchString(t.Name) && t != state && (role == "reference") == referenceNamePattern.MatchString(t.Name)), 1)
		})
	}
	topics := []*topic.Topic{state, selectArray("reference", b.mapping.Reference, referenceNamePattern), selectArray("command", b.mapping.Command, commandNamePattern)}
	if topics[2] == nil {
		return fmt.Errorf("the state is %q, but no Float64MultiArray is named command; select one with --command", state.Name)
	}
	var vectors [3][]column
	names := []string{"", "none", ""}
	for i, t := range topics {
		if t != nil {
			names[i] = t.Name
			for _, index := range t.Selected {
				// ros2_control publishes NaN for an interface that a joint lacks.
				if field := t.Fields[index]; isVectorEntry(t, field) && slices.ContainsFunc(t.GetColumn(field), linalg.IsFinite) {
					vectors[i] = append(vectors[i], column{name: t.Name + "." + field, factor: 1})
				}
			}
		}
	}
	b.log.addNote("State: %s. Command: %s. Reference: %s.", names[0], names[2], names[1])
	return readMappedFields(b.set, b.mapping, vectors, b.clock.getTimes, b.log)
}

func (b *bagInterpreter) readQuadrotor(state *topic.Topic) error {
	frame := rosTypes[state.Type].frame
	f := flight{referenceTimeout: math.Inf(1)}
	position, attitude := frame.convertSignal(b.clock.readQuantity(state, rosPosition)), b.clock.readQuantity(state, rosOrientation)
	velocity, velocitySource := b.selectVelocity(state, position, attitude)
	f.state = stackSignals(position, velocity)

	command := b.selectTopic("command", b.mapping.Command, func(t *topic.Topic, named bool) int {
		_, rank := b.readCommand(t, named)
		return rank
	})
	if command == nil {
		return fmt.Errorf("the state is %q, but no topic commands an acceleration, or an attitude and a thrust; map the fields with --state and --command", state.Name)
	}
	f.command, _ = b.readCommand(command, true)
	f.commandIsThrust = rosTypes[command.Type].fields[rosAttitude] != nil
	f.commandTimeout, f.commandSampled = f.command.computeMaxGap(), isAutopilotEcho(command.Name)

	referenceName, landDetectorName := "", ""
	if t := b.selectTopic("reference", b.mapping.Reference, func(t *topic.Topic, named bool) int {
		return rankIf(t != state && !b.readReference(t, named).dropInvalid().isEmpty(), 1)
	}); t != nil {
		f.reference, referenceName = b.readReference(t, true), t.Name
	} else if len(b.mapping.Reference) > 0 {
		return fmt.Errorf("topic %q has no position to use as the reference", b.mapping.Reference[0])
	}
	if t := b.selectQuantity(rosLanded); t != nil {
		f.grounded, landDetectorName = b.clock.readQuantity(t, rosLanded).mapSamples(1, func(dst []float64, _ float64, sample []float64) {
			dst[0] = float64(rankIf(sample[0] == 1, 1)) // true, and MAVROS's LANDED_STATE_ON_GROUND
		}), t.Name
	}
	if f.isAlwaysGrounded() {
		return fmt.Errorf("the vehicle never leaves the ground, according to %q", landDetectorName)
	}
	b.log.addSourceNotes(&f, state.Name+velocitySource, command.Name, referenceName, landDetectorName, frame)
	b.log.StateNames, b.log.CommandNames = frame.listStateNames(), frame.listAccelerationNames()
	b.log.ThrustAxis = toSeries(frame.computeThrustAxis(attitude))
	if t := b.selectQuantity(rosSpecificForce); t != nil && frame == enu {
		b.log.Acceleration = toSeries(frame.computeAcceleration(b.clock.readQuantity(t, rosSpecificForce), attitude))
	}
	b.set.ReleaseSamples()
	return f.buildQuadrotorLog(b.log)
}

func (b *bagInterpreter) selectQuantity(quantity rosQuantity) *topic.Topic {
	return b.selectTopic("", nil, func(t *topic.Topic, _ bool) int { return rankIf(!b.clock.readQuantity(t, quantity).isEmpty(), 1) })
}

// isAutopilotEcho reports whether a topic is an autopilot's report of a setpoint that it computes at a higher rate.
func isAutopilotEcho(name string) bool {
	return strings.Contains(name, "setpoint_raw/target_") || strings.Contains(name, "/fmu/out/")
}

// readCommand returns a topic's command in ENU, and its rank: zero if it is not a command.
func (b *bagInterpreter) readCommand(t *topic.Topic, named bool) (command signal, rank int) {
	known := rosTypes[t.Type]
	rank = 2 - rankIf(isAutopilotEcho(t.Name), 1)
	if known.fields[rosAttitude] != nil {
		setpoint := b.clock.readQuantity(t, rosAttitude)
		if setpoint.isEmpty() {
			return signal{}, 0
		}
		return computeThrustVector(signal{setpoint.time, setpoint.columns[4:]}, known.frame.computeThrustAxis(signal{setpoint.time, setpoint.columns[:4]})), rank
	}
	command = known.frame.convertSignal(b.clock.readQuantity(t, rosAcceleration))
	// An acceleration that comes with a position is a feed-forward, and the autopilot adds the feedback.
	isFeedforward := 2*len(b.clock.readQuantity(t, rosTarget).time) > len(command.time) && !isAutopilotEcho(t.Name)
	isCommand := named || !isFeedforward && (known.fields[rosTarget] != nil || commandNamePattern.MatchString(t.Name))
	return command, rankIf(isCommand && !command.isEmpty(), rank)
}

// readReference returns a topic's reference position in ENU, if it has one.
func (b *bagInterpreter) readReference(t *topic.Topic, named bool) signal {
	if t.Type == trajectoryType && (signal{time: t.Time}).computeInterval() > maxReferenceInterval || t.Type == trajectoryType && len(t.Time) < 2 {
		return signal{} // Only the first point is read, which is the reference only in a stream of trajectories.
	}
	reference := b.clock.readMasked(t, rosTarget)
	if reference.isEmpty() && (named || isSetpointName(t.Name)) {
		reference = b.clock.readQuantity(t, rosPosition)
	}
	return rosTypes[t.Type].frame.convertSignal(reference)
}

// selectVelocity returns the world velocity that agrees best with the change of position. Odometry
// should give it in the body frame, but some publishers give it in the world frame or leave it zero.
func (b *bagInterpreter) selectVelocity(state *topic.Topic, position, attitude signal) (best signal, source string) {
	derivative := differentiateState(position)
	best, source = derivative, " with its position differentiated"
	bestError := computeMismatch(derivative, position.mapSamples(3, func([]float64, float64, []float64) {})) // of zero velocity
	for _, t := range b.set.Topics {
		known := rosTypes[t.Type]
		isTwist := known.fields[rosPosition] == nil && !isSetpointName(t.Name) && rosTypes[state.Type].fields[rosVelocity] == nil
		if t != state && !isTwist {
			continue
		}
		velocity := b.clock.readQuantity(t, rosVelocity)
		rotated := stackSignals(velocity, attitude).mapSamples(3, func(dst []float64, _ float64, sample []float64) {
			storeVector(dst, toRotation(sample[3:]).Rotate(toVector(sample)))
		})
		for i, candidate := range []signal{rotated, velocity} {
			candidate = known.frame.convertSignal(candidate)
			if mismatch := computeMismatch(derivative, candidate); mismatch < bestError {
				best, bestError, source = candidate, mismatch, fmt.Sprintf(" with %s-frame velocity", []string{"body", "world"}[i])
				if t != state {
					source += " from " + t.Name
				}
			}
		}
	}
	return best, source
}

// computeMismatch returns the mean distance between two signals of vectors, or +Inf if they overlap for less than half of the first.
func computeMismatch(first, second signal) float64 {
	both := stackSignals(first, second).dropInvalid()
	if 2*len(both.time) <= len(first.time) {
		return math.Inf(1)
	}
	var sum float64
	var sample [6]float64
	for k := range both.time {
		both.copySample(sample[:], k)
		sum += r3.Norm(r3.Sub(toVector(sample[:]), toVector(sample[3:])))
	}
	return sum / float64(len(both.time))
}
