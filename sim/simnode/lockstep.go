package simnode

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

// Wall-clock periods while a command is awaited.
const (
	resendPeriod       = 100 * time.Millisecond
	firstReminderDelay = 2 * time.Second
	reminderPeriod     = 10 * time.Second
)

// A controller that flew a previous, very short simulation drops the first stamps of this one as stale.
// If it ignores maxIgnoredStates in a row before idleDeadline, the simulation advances with the motors off.
const (
	maxIgnoredStates = 10
	idleDeadline     = time.Second
)

// command is a command of either type.
type command struct {
	stamp        time.Duration
	speeds       []float64 // rad/s
	acceleration r3.Vec    // m/s²
}

// controllerLink is the lock-step with one controller: it sends a state and receives the command for it.
type controllerLink struct {
	log          *ros.Logger
	statePub     *ros.Publisher[msgs.Odometry]
	imuPub       *ros.Publisher[msgs.Imu] // nil without an IMU
	commandSub   *ros.Subscription
	commands     chan command
	rotorCount   int
	innerLoop    *controller.InnerLoop // converts accelerations; nil for rotor speeds
	measured     sim.State             // the last state sent
	ignoredCount int                   // consecutive states that a connected controller has not replied to
}

func newControllerLink(n *ros.Node, namespace string, s *settings) (*controllerLink, error) {
	l := &controllerLink{
		log:        n.Log,
		statePub:   ros.NewPublisher[msgs.Odometry](n, path.Join(namespace, "state"), ros.Reliable),
		commands:   make(chan command, 1),
		rotorCount: s.world.Model.RotorCount(),
	}
	if s.noise.IMU != nil {
		l.imuPub = ros.NewPublisher[msgs.Imu](n, path.Join(namespace, "imu"), ros.Reliable)
	}
	topic := path.Join(namespace, "command")
	if !s.commandIsAcceleration {
		l.commandSub = ros.Subscribe(n, topic, ros.BestEffort, func(m *msgs.Actuators) {
			if len(m.Velocity) == l.rotorCount {
				l.storeCommand(command{stamp: m.Header.Stamp.Duration(), speeds: slices.Clone(m.Velocity)})
			}
		})
		return l, nil
	}
	l.commandSub = ros.Subscribe(n, topic, ros.BestEffort, func(m *msgs.Vector3Stamped) {
		l.storeCommand(command{stamp: m.Header.Stamp.Duration(), acceleration: r3.Vec(m.Vector)})
	})
	cfg, err := sim.LoadConfig(s.controllerParams)
	if err != nil {
		return nil, err
	}
	l.innerLoop, err = controller.NewInnerLoop(cfg)
	return l, err
}

// storeCommand replaces any unread command. Only the subscription's goroutine calls it.
func (l *controllerLink) storeCommand(c command) {
	select {
	case <-l.commands:
	default:
	}
	l.commands <- c
}

func (l *controllerLink) sendState(stamp time.Duration, measured sim.State) {
	l.measured = measured
	if measured.HasIMU {
		l.imuPub.Publish(newIMU(stamp, measured))
	}
	l.statePub.Publish(newOdometry(stamp, measured))
}

// receiveCommand returns the rotor speeds for the state sent at now, which it sends again until they
// arrive. If resent is true, the controller may have restarted.
func (l *controllerLink) receiveCommand(ctx context.Context, now time.Duration, clock *clockPublisher) (speeds []float64, resent bool, err error) {
	start, reminderDelay := time.Now(), firstReminderDelay
	for attempt := time.Duration(1); ; attempt++ {
		c, received := l.waitForCommand(ctx, now)
		if l.ignoredCount++; received || l.statePub.Subscribers() == 0 || l.commandSub.Publishers() == 0 {
			l.ignoredCount = 0
		}
		switch {
		case ctx.Err() != nil:
			return nil, false, ctx.Err()
		case received:
			if reminderDelay > firstReminderDelay {
				l.log.Infof("received a command on %s; resuming at t = %.3f s", l.commandSub.Topic, now.Seconds())
			}
			if l.innerLoop != nil {
				rotors := l.innerLoop.Rotors(l.innerLoop.Limit(c.acceleration), 0, l.measured.Odometry(0))
				c.speeds = rotors[:]
			}
			return c.speeds, attempt > 1, nil
		case l.ignoredCount > maxIgnoredStates && now < idleDeadline:
			return make([]float64, l.rotorCount), true, nil
		case time.Since(start) > reminderDelay:
			reminderDelay = time.Since(start) + reminderPeriod
			l.log.Infof("paused at t = %.3f s, waiting for %s", now.Seconds(), l.describeWait())
		}
		// Controllers ignore a repeated stamp, so each attempt is a nanosecond later.
		stamp := now + attempt%tick
		clock.publish(stamp)
		l.sendState(stamp, l.measured)
	}
}

// waitForCommand returns the command for the tick that starts at now, if it arrives within resendPeriod.
func (l *controllerLink) waitForCommand(ctx context.Context, now time.Duration) (command, bool) {
	for timeout := time.After(resendPeriod); ; {
		select {
		case c := <-l.commands:
			if c.stamp >= now && c.stamp < now+tick {
				return c, true
			}
		case <-timeout:
			return command{}, false
		case <-ctx.Done():
			return command{}, false
		}
	}
}

// describeWait gives the likely reason why no command has arrived.
func (l *controllerLink) describeWait() string {
	age, received := l.commandSub.Age()
	switch {
	case l.statePub.Subscribers() == 0:
		return "a controller to subscribe to " + l.statePub.Topic
	case l.commandSub.Publishers() == 0:
		return fmt.Sprintf("a controller to publish %s on %s; its parameter output must equal this node's parameter command",
			l.commandSub.Type, l.commandSub.Topic)
	case received && age < time.Second:
		return fmt.Sprintf("a valid command on %s: expected the stamp of the state, and %d rotor speeds", l.commandSub.Topic, l.rotorCount)
	}
	return fmt.Sprintf("the controller to respond to %s on %s", l.statePub.Topic, l.commandSub.Topic)
}
