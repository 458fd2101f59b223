package fakeautopilot

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"net"

	"github.com/bluenviron/gomavlib/v3/pkg/dialect"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/ardupilotmega"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"github.com/bluenviron/gomavlib/v3/pkg/frame"
	"github.com/bluenviron/gomavlib/v3/pkg/message"
	"github.com/bluenviron/gomavlib/v3/pkg/streamwriter"

	"github.com/prodr/prodr/node/ros"
)

const systemID = 7

var ned = newLocalBasis(0)

type mavlink struct {
	*Autopilot
	*commandQueue
	socket       net.PacketConn
	peer         net.Addr
	writer       streamwriter.Writer
	streamRates  map[uint32]int // Hz, by message ID
	reportedMode [2]bool
}

// NewMAVLink serves MAVLink on a UDP socket until that is closed, and starts n for /clock. Like
// ArduPilot, it streams nothing but heartbeats until it is asked.
func NewMAVLink(n *ros.Node, socket net.PacketConn, firmware Firmware) (*Autopilot, error) {
	m := &mavlink{Autopilot: newAutopilot(n, firmware, 400), commandQueue: newCommandQueue(), socket: socket, streamRates: map[uint32]int{}}
	codec := &dialect.ReadWriter{Dialect: ardupilotmega.Dialect}
	m.writer = streamwriter.Writer{FrameWriter: &frame.Writer{ByteWriter: m, DialectRW: codec}, Version: streamwriter.V2, SystemID: systemID}
	if err := errors.Join(codec.Initialize(), m.writer.FrameWriter.Initialize(), m.writer.Initialize()); err != nil {
		return nil, err
	}
	go m.readDatagrams(codec)
	m.link = m
	return m.Autopilot, n.Start()
}

// Write sends a datagram to the node.
func (m *mavlink) Write(datagram []byte) (int, error) { return m.socket.WriteTo(datagram, m.peer) }

func (m *mavlink) send(payload message.Message) {
	if m.peer != nil {
		_ = m.writer.Write(payload) // A datagram may be lost.
	}
}

func (m *mavlink) readDatagrams(codec *dialect.ReadWriter) {
	datagram, reader := make([]byte, 512), frame.Reader{BufByteReader: bufio.NewReader(nil), DialectRW: codec}
	for {
		size, source, err := m.socket.ReadFrom(datagram)
		if err != nil {
			return
		}
		reader.BufByteReader.Reset(bytes.NewReader(datagram[:size]))
		if received, err := reader.Read(); err == nil {
			m.postFrame(received, source)
		}
	}
}

func (m *mavlink) postFrame(received frame.Frame, source net.Addr) {
	switch t := received.GetMessage().(type) {
	case *common.MessageSetPositionTargetLocalNed:
		velocity, acceleration := ned.decode([3]float32{t.Vx, t.Vy, t.Vz}), ned.decode([3]float32{t.Afx, t.Afy, t.Afz})
		s, isSupported := newPositionTarget(m.firmware, uint16(t.TypeMask), velocity, acceleration, math.Pi/2-float64(t.Yaw))
		m.post(func() {
			m.receiveMAVLinkSetpoint(s, isSupported && t.CoordinateFrame == 1 && t.TargetSystem == systemID)
		})
	case *common.MessageSetAttitudeTarget:
		s := setpoint{axes: new(ned.decodeAttitude(t.Q).flipAxes()), thrust: float64(t.Thrust)}
		m.post(func() { m.receiveMAVLinkSetpoint(s, t.TypeMask == 7 && t.TargetSystem == systemID) })
	default:
		m.commands.post(func() {
			if m.peer = source; !m.DropInput {
				m.handleRequest(received)
			}
		})
	}
}

func (m *mavlink) handleRequest(received frame.Frame) {
	switch r := received.GetMessage().(type) {
	case *common.MessageHeartbeat:
		if float64(received.GetSystemID()) == m.Parameters["MAV_GCS_SYSID"] {
			m.gcsHeartbeatTime = m.now
		}
	case *common.MessageParamRequestRead:
		if value, exists := m.Parameters[r.ParamId]; exists {
			reply := &common.MessageParamValue{ParamId: r.ParamId, ParamValue: float32(value), ParamType: common.MAV_PARAM_TYPE_REAL32}
			if r.ParamId == "COM_OBL_RC_ACT" || r.ParamId == "MAV_FWDEXTSP" {
				reply.ParamValue, reply.ParamType = math.Float32frombits(uint32(value)), common.MAV_PARAM_TYPE_INT32
			}
			m.send(reply)
		}
	case *common.MessageCommandLong:
		ack := &common.MessageCommandAck{Command: r.Command, TargetSystem: received.GetSystemID(), TargetComponent: received.GetComponentID()}
		if r.Command == common.MAV_CMD_SET_MESSAGE_INTERVAL {
			m.streamRates[uint32(r.Param1)] = int(math.Round(1e6 / float64(r.Param2)))
		} else if !m.executeCommand(int(r.Command), [7]float32{r.Param1, r.Param2, r.Param3, r.Param4, r.Param5, r.Param6, r.Param7}) {
			ack.Result = common.MAV_RESULT_FAILED
		}
		m.send(ack)
	default:
		m.Refused++ // such as PARAM_SET
	}
}

func (m *mavlink) isConnected() bool { return len(m.streamRates) > 0 }

// sendIfDue sends a message if it has been requested and is due, and reports whether it did. OdometryRate caps the rate.
func (m *mavlink) sendIfDue(payload message.Message) bool {
	isDue := m.isDue(min(m.streamRates[payload.GetID()], m.OdometryRate))
	if isDue {
		m.send(payload)
	}
	return isDue
}

func (m *mavlink) publishDue() bool {
	if m.isModeReportDue(&m.reportedMode) {
		m.sendHeartbeat()
	}
	if !m.DropStatus {
		m.sendIfDue(&common.MessageExtendedSysState{LandedState: common.MAV_LANDED_STATE(m.getLandedState())})
	}
	m.sendIfDue(&common.MessageAttitudeTarget{Thrust: float32(m.thrust)})
	flags := map[bool]uint16{true: 0b111111, false: 0b100101}[m.isPositionValid()]
	if m.firmware == PX4 {
		m.sendIfDue(&common.MessageEstimatorStatus{Flags: common.ESTIMATOR_STATUS_FLAGS(flags)})
	} else {
		m.sendIfDue(&ardupilotmega.MessageEkfStatusReport{Flags: ardupilotmega.EKF_STATUS_FLAGS(flags)})
	}
	if !m.isConnected() && m.isDue(50) {
		m.awaitReply(optionalReplyTimeout) // The node needs wall time to connect.
	}
	return !m.DropOdometry && m.streamOdometry()
}

func (m *mavlink) streamOdometry() bool {
	s := m.measureState()
	p, v, q := ned.encode(s.Position), ned.encode(s.Velocity), ned.encodeAttitude(m.body.getAxes().flipAxes())
	force := m.body.getAxes().flipAxes().encode(m.body.specificForce)
	m.sendIfDue(&common.MessageHighresImu{TimeUsec: uint64(m.now.Microseconds()), Xacc: force[0], Yacc: force[1], Zacc: force[2]})
	if m.firmware == PX4 {
		return m.sendIfDue(&common.MessageOdometry{
			TimeUsec: uint64(m.now.Microseconds()), FrameId: common.MAV_FRAME_LOCAL_NED, ChildFrameId: common.MAV_FRAME_LOCAL_NED,
			X: p[0], Y: p[1], Z: p[2], Q: q, Vx: v[0], Vy: v[1], Vz: v[2], ResetCounter: m.resetCount,
		})
	}
	bootTime := uint32(m.now.Milliseconds())
	m.sendIfDue(&common.MessageAttitudeQuaternion{TimeBootMs: bootTime, Q1: q[0], Q2: q[1], Q3: q[2], Q4: q[3]})
	return m.sendIfDue(&common.MessageLocalPositionNed{TimeBootMs: bootTime, X: p[0], Y: p[1], Z: p[2], Vx: v[0], Vy: v[1], Vz: v[2]})
}

func (m *mavlink) sendHeartbeat() {
	heartbeat := &common.MessageHeartbeat{
		Type: common.MAV_TYPE_QUADROTOR, SystemStatus: common.MAV_STATE(m.getSystemStatus()), MavlinkVersion: 3,
		Autopilot:  [...]common.MAV_AUTOPILOT{PX4: common.MAV_AUTOPILOT_PX4, ArduPilot: common.MAV_AUTOPILOT_ARDUPILOTMEGA}[m.firmware],
		CustomMode: [...][3]uint32{PX4: {0x03040000, 0x00060000, 0x06040000}, ArduPilot: {5, 4, 9}}[m.firmware][m.mode],
	}
	if m.Armed {
		heartbeat.BaseMode = common.MAV_MODE_FLAG_SAFETY_ARMED
	}
	m.send(heartbeat)
}
