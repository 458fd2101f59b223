package gazebo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim/gazebo/transport"
)

// stepTimeout is the wall time allowed for start-up, and for one tick.
const stepTimeout = 60 * time.Second

var (
	errStepTimeout = fmt.Errorf("no response from Gazebo for %v", stepTimeout)
	errClockReset  = errors.New("the simulation time decreased")
)

// lockstep advances a paused world by one tick at a time. Equal inputs give
// bit-identical results under any CPU load.
type lockstep struct {
	client      *transport.Client
	motorTopics []transport.Topic // by vehicle
	notify      chan struct{}     // signalled after each message

	mu       sync.Mutex
	received received
}

// received is the state that Gazebo has published so far.
type received struct {
	clock      time.Duration
	clockCount int // clock messages since the last odometry message
	ackCount   int
	poses      []poseHistory // by vehicle
	err        error
}

// poseHistory is a vehicle's three newest poses.
type poseHistory struct{ oldest, previous, last pose }

// connectLockstep waits for the world on a network and steps it twice, to get each vehicle's pose and velocity.
func connectLockstep(ctx context.Context, network transport.Network, vehicles []vehicleInstance) (*lockstep, error) {
	client, err := transport.Open(network)
	if err != nil {
		return nil, err
	}
	l := &lockstep{client: client, notify: make(chan struct{}, 1), received: received{poses: make([]poseHistory, len(vehicles))}}
	if err := l.handshake(ctx, vehicles); err != nil {
		client.Close()
		return nil, err
	}
	return l, nil
}

func (l *lockstep) handshake(ctx context.Context, vehicles []vehicleInstance) error {
	for i, vehicle := range vehicles {
		l.motorTopics = append(l.motorTopics, vehicle.MotorTopic)
		if err := l.subscribe(ctx, vehicle.OdometryTopic, func(data []byte) error { return l.received.addOdometry(i, data) }); err != nil {
			return err
		}
	}
	if err := l.subscribe(ctx, ackTopic, func([]byte) error { l.received.ackCount++; return nil }); err != nil {
		return err
	}
	// Last, because its first message proves that the other subscriptions are active.
	if err := l.subscribe(ctx, clockTopic, l.received.addClock); err != nil {
		return err
	}
	for _, topic := range slices.Concat(l.motorTopics, []transport.Topic{windTopic, syncTopic}) {
		if err := l.client.Advertise(ctx, topic); err != nil {
			return err
		}
	}
	// This also pauses a world that was running.
	if _, err := l.client.CallIdempotent(ctx, controlService, encodeSteps(0)); err != nil {
		return err
	}
	if err := l.waitUntil(ctx, func(r *received) bool { return r.clockCount > 2 }); err != nil {
		return err
	}
	if err := l.advance(ctx); err != nil {
		return err
	}
	return l.advance(ctx)
}

// subscribe calls handle, under the mutex, with each message of a topic.
func (l *lockstep) subscribe(ctx context.Context, topic transport.Topic, handle func([]byte) error) error {
	return l.client.Subscribe(ctx, topic, func(data []byte) {
		l.mu.Lock()
		if err := handle(data); err != nil && l.received.err == nil {
			l.received.err = fmt.Errorf("%s: %w", topic.Name, err)
		}
		l.mu.Unlock()
		select {
		case l.notify <- struct{}{}:
		default:
		}
	})
}

func (r *received) addOdometry(vehicleIndex int, data []byte) (err error) {
	history := &r.poses[vehicleIndex]
	history.oldest, history.previous, r.clockCount = history.previous, history.last, 0
	history.last, err = parseOdometry(data)
	return err
}

func (r *received) addClock(data []byte) error {
	now, err := parseClock(data)
	if err == nil && now < r.clock {
		return errClockReset
	}
	r.clock, r.clockCount = now, r.clockCount+1
	return err
}

// step applies each vehicle's rotor speeds (rad/s) and the wind (m/s) for one tick.
func (l *lockstep) step(ctx context.Context, speeds [][]float64, wind r3.Vec) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errStepTimeout)
	defer cancel()
	var messages []transport.Message
	for i, topic := range l.motorTopics {
		messages = append(messages, transport.Message{Topic: topic, Data: encodeMotors(speeds[i])})
	}
	// Topics share one ordered stream and services do not, so without the acknowledgement
	// the request to step could arrive before the commands.
	messages = append(messages, transport.Message{Topic: windTopic, Data: encodeWind(wind)}, transport.Message{Topic: syncTopic})
	ackCount := l.copyReceived().ackCount
	if err := l.client.Publish(messages...); err != nil {
		return err
	}
	if err := l.waitUntil(ctx, func(r *received) bool { return r.ackCount > ackCount }); err != nil {
		return err
	}
	return l.advance(ctx)
}

// advance runs one tick. It returns after all odometry and one more clock
// message, so that a paused iteration always lies between two ticks.
func (l *lockstep) advance(ctx context.Context) error {
	start := l.copyReceived().clock
	if _, err := l.client.Call(ctx, controlService, encodeSteps(int(tick/physicsStep))); err != nil {
		return err
	}
	isStale := func(h poseHistory) bool { return h.last.time <= start }
	return l.waitUntil(ctx, func(r *received) bool {
		return r.clock >= start+tick && r.clockCount > 0 && !slices.ContainsFunc(r.poses, isStale)
	})
}

func (l *lockstep) copyReceived() received {
	l.mu.Lock()
	defer l.mu.Unlock()
	snapshot := l.received
	snapshot.poses = slices.Clone(snapshot.poses)
	return snapshot
}

// waitUntil blocks until ready, which is called under the mutex, returns true.
func (l *lockstep) waitUntil(ctx context.Context, ready func(*received) bool) error {
	for {
		l.mu.Lock()
		done, err := ready(&l.received), l.received.err
		l.mu.Unlock()
		if done || err != nil {
			return err
		}
		select {
		case <-l.notify:
		case <-l.client.Done():
			return l.client.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
