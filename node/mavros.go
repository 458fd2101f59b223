package node

import (
	"context"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// mavrosCommandTimeout is shorter than the time for which a request is repeated.
const mavrosCommandTimeout = 2 * time.Second

// mavrosLink is an [autopilot.Link] to PX4 or ArduPilot through MAVROS, which works in ENU.
type mavrosLink struct {
	node   *controlNode
	status autopilot.Status

	publishPosition func(*msgs.PositionTarget)
	publishAttitude func(*msgs.AttitudeTarget)
	position        msgs.PositionTarget
	attitude        msgs.AttitudeTarget
	shadowInput     []float64

	client   *ros.Client[msgs.CommandLongRequest, msgs.CommandLongResponse]
	commands chan autopilot.Command
}

func newMAVROSAdapter(c *controlNode) (adapter, error) {
	l := &mavrosLink{node: c, commands: make(chan autopilot.Command)}
	topics := statusTopics{
		mode:    c.executor.subscribePolled("mavros/state", statusQoS, l.handleState),
		landing: c.executor.subscribePolled("mavros/extended_state", statusQoS, l.handleExtendedState),
	}
	isAttitude := c.wiring.Output == controller.OutputAttitude
	if c.wiring.Autopilot == controller.AutopilotMAVROSArduPilot {
		l.status.Firmware = autopilot.ArduPilot
		topics.landingAdvice = "; ArduPilot sends it only when asked, by set_message_interval with message_id 245"
	}
	c.setLink(l)
	c.executor.subscribePolled("mavros/estimator_status", statusQoS, l.handleEstimatorStatus)
	subscribeIMU(c, "mavros/imu/data_raw")
	l.publishPosition = advertiseCommand(c, "mavros/setpoint_raw/local", l.decodeTarget)
	if isAttitude {
		l.publishAttitude = advertiseCommand[msgs.AttitudeTarget](c, "mavros/setpoint_raw/attitude", nil)
		c.executor.subscribePolled("mavros/setpoint_raw/target_attitude", statusQoS, func(m *msgs.AttitudeTarget) { l.status.Thrust = float64(m.Thrust) })
	}
	a := adapter{
		state: subscribeOdometry(c, "mavros/local_position/odom"), references: subscribeQuadrotorReferences(c),
		diagnose: func(r *report) { topics.diagnose(c, r) },
	}
	if c.shadow == nil {
		l.client, a.run = ros.NewClient[msgs.CommandLongRequest, msgs.CommandLongResponse](c.ros, "mavros/cmd/command"), l.callCommands
	}
	return a, nil
}

func (l *mavrosLink) handleState(m *msgs.MAVROSState) {
	l.status.Armed, l.status.Offboard = m.Connected && m.Armed, m.Mode == l.status.Firmware.OffboardModeName()
	l.status.Failsafe = l.status.Firmware.IsFailsafeState(m.SystemStatus)
	l.status.ModeCount++
}

func (l *mavrosLink) handleEstimatorStatus(m *msgs.EstimatorStatus) {
	l.status.PositionLost = !m.PosHorizRelStatusFlag && !m.PosHorizAbsStatusFlag
}

func (l *mavrosLink) handleExtendedState(m *msgs.ExtendedState) {
	l.status.LandedState = autopilot.LandedState(m.LandedState)
	l.status.LandingCount++
}

// Status implements [autopilot.Link].
func (l *mavrosLink) Status() autopilot.Status { return l.status }

// Send implements [autopilot.Link].
func (l *mavrosLink) Send(setpoint autopilot.Setpoint) {
	switch header := l.node.publishers.stateHeader; setpoint.Kind {
	case autopilot.NoSetpoint:
	case autopilot.AttitudeSetpoint:
		l.attitude = encodeAttitudeTarget(header, setpoint)
		l.publishAttitude(&l.attitude)
	default:
		l.position = msgs.PositionTarget{
			Header: header, CoordinateFrame: msgs.FrameLocalNED, TypeMask: setpoint.PositionTargetMask(l.status.Firmware),
			Velocity: msgs.Vector3(setpoint.Velocity), AccelerationOrForce: msgs.Vector3(setpoint.Acceleration), Yaw: float32(setpoint.Yaw),
		}
		l.publishPosition(&l.position)
	}
}

// SendCommand implements [autopilot.Link]. It drops a command while another is in progress; the
// caller repeats it.
func (l *mavrosLink) SendCommand(command autopilot.Command) {
	select {
	case l.commands <- command:
	default:
	}
}

func (l *mavrosLink) callCommands(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case command := <-l.commands:
			if err := l.callCommand(ctx, command); err != nil && ctx.Err() == nil {
				l.node.ros.Log.Warnf("%v", err)
			}
		}
	}
}

func (l *mavrosLink) callCommand(ctx context.Context, command autopilot.Command) error {
	ctx, cancel := context.WithTimeout(ctx, mavrosCommandTimeout)
	defer cancel()
	p := command.Params
	response, err := l.client.Call(ctx, msgs.CommandLongRequest{
		Command: command.ID, Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: p[4], Param6: p[5], Param7: p[6],
	})
	if err != nil {
		return err
	}
	return autopilot.CommandResultError(command.ID, response.Result)
}

func (l *mavrosLink) decodeTarget(m *msgs.PositionTarget) []float64 {
	if m.CoordinateFrame != msgs.FrameLocalNED || !autopilot.IsAccelerationMask(m.TypeMask) {
		l.node.log.Warnf(notAccelerationWarning)
		return nil
	}
	l.shadowInput = appendVector(l.shadowInput[:0], r3.Vec(m.AccelerationOrForce))
	return l.shadowInput
}
