package flightlog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/flightlog/internal/ulog"
)

// ulogEncoder writes topics that have a timestamp, float fields and trailing padding.
type ulogEncoder struct {
	bytes.Buffer
	topicIDs map[string]uint16
}

func newULogEncoder(formats ...string) *ulogEncoder {
	e := &ulogEncoder{topicIDs: map[string]uint16{}}
	e.WriteString(ulog.Signature + "\x01\x00\x00\x00\x00\x00\x00\x00\x00")
	e.writeMessage('B', make([]byte, 40))
	for _, format := range formats {
		name, fields, _ := strings.Cut(format, ":")
		e.writeMessage('F', fmt.Appendf(nil, "%s:uint64_t timestamp;%s;uint8_t[4] _padding0;", name, fields))
	}
	return e
}

func (e *ulogEncoder) writeMessage(kind byte, payload []byte) {
	e.Write(append(append(binary.LittleEndian.AppendUint16(nil, uint16(len(payload))), kind), payload...))
}

func (e *ulogEncoder) writeData(name string, time float64, values ...float64) {
	if _, subscribed := e.topicIDs[name]; !subscribed {
		e.topicIDs[name] = uint16(len(e.topicIDs))
		e.writeMessage('A', append(binary.LittleEndian.AppendUint16([]byte{0}, e.topicIDs[name]), name...))
	}
	payload := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(nil, e.topicIDs[name]), uint64(math.Round(time*1e6)))
	for _, value := range values {
		payload = binary.LittleEndian.AppendUint32(payload, math.Float32bits(float32(value)))
	}
	e.writeMessage('D', payload)
}

// encodePX4Flight writes the flight at PX4's default rates, without the omitted topics. The vehicle takes off at takeoffTime.
func encodePX4Flight(duration, takeoffTime float64, omitted ...string) []byte {
	e := newULogEncoder(
		"vehicle_local_position:float x;float y;float z;float vx;float vy;float vz",
		"vehicle_local_position_setpoint:float x;float y;float z;float[3] acceleration",
		"vehicle_attitude:float[4] q", "vehicle_attitude_setpoint:float[4] q_d", "vehicle_thrust_setpoint:float[3] xyz",
		"vehicle_land_detected:float landed", "sensor_combined:float[3] accelerometer_m_s2",
	)
	for k := range int(duration * 200) {
		time := flightStart + float64(k)/200
		write := func(period, phase int, name string, values ...float64) {
			if k%period == phase && !slices.Contains(omitted, name) {
				e.writeData(name, time, values...)
			}
		}
		state := computeState(time)
		_, _, _, thrust := computeEulerNED(time)
		write(20, 1, "vehicle_local_position", slices.Concat(toNED(state), toNED(state[3:]))...)
		write(20, 9, "vehicle_local_position_setpoint", slices.Concat(toNED(state), toNED(computeCommand(time)))...)
		attitude := computeQuaternionNED(time)
		write(10, 0, "vehicle_attitude_setpoint", attitude...)
		if k%20 == 0 { // q and -q are the same attitude
			attitude = []float64{-attitude[0], -attitude[1], -attitude[2], -attitude[3]}
		}
		write(10, 0, "vehicle_attitude", attitude...)
		write(4, 0, "vehicle_thrust_setpoint", 0, 0, -0.04*thrust)
		write(1, 0, "sensor_combined", 0, 0, -thrust)
		write(100, 0, "vehicle_land_detected", float64(rankIf(time < takeoffTime, 1)))
	}
	return e.Bytes()
}

func TestReadULog(t *testing.T) {
	log, err := readBytes(t, encodePX4Flight(4, 11), Mapping{})
	requireNoError(t, err)
	assertFlight(t, log, 39, true)
	assertFastSignals(t, log)
	assertNote(t, log, "vehicle_thrust_setpoint.xyz[2] (50 Hz)")
	for _, row := range log.Rows {
		if row.Grounded != (row.Time < 11-1e-9) {
			t.Fatalf("at %g s Grounded is %v", row.Time, row.Grounded)
		}
	}
	if log.Torn || !log.CommandSampled || len(log.Acceleration.Time) > 400 {
		t.Errorf("Torn is %v, CommandSampled %v, and there are %d accelerations", log.Torn, log.CommandSampled, len(log.Acceleration.Time))
	}
	requireNoError(t, log.Trim(1, 2))
	if times := log.ThrustAxis.Time; times[0] < 11 || times[len(times)-1] > 12 {
		t.Errorf("after Trim the thrust axis spans %g to %g s", times[0], times[len(times)-1])
	}
}

func TestReadULogWithoutAttitudeSetpoint(t *testing.T) {
	log, err := readBytes(t, encodePX4Flight(4, 0, "vehicle_attitude_setpoint"), Mapping{})
	requireNoError(t, err)
	assertFlight(t, log, 39, true)
	assertNote(t, log, "vehicle_local_position_setpoint.acceleration")
}

func TestReadULogWithMappedFields(t *testing.T) {
	content := encodePX4Flight(4, 0)
	mapping := Mapping{NED: true, Command: listElements("vehicle_local_position_setpoint.acceleration", 3)}
	mapping.State = append(listXYZ("vehicle_local_position."), listXYZ("vehicle_local_position/v")...)
	log, err := readBytes(t, content, mapping)
	requireNoError(t, err)
	assertFlight(t, log, 39, false)
	mapping.State[0] = "vehicle_local_position.north"
	_, err = readBytes(t, content, mapping)
	assertErrorContains(t, err, `no field "vehicle_local_position.north"`, "has timestamp, x, y, z, vx")
}

func TestReadULogListsWhatIsMissing(t *testing.T) {
	_, err := readBytes(t, encodePX4Flight(2, 100, "vehicle_local_position_setpoint"), Mapping{})
	assertErrorContains(t, err, "never leaves the ground", "no position setpoint", "sensor_combined (400)")
}

func TestReadTruncatedULog(t *testing.T) {
	content := encodePX4Flight(4, 0)
	for cut := 1; cut < 60; cut += 3 {
		log, err := readBytes(t, content[:len(content)/2+cut], Mapping{})
		requireNoError(t, err)
		assertFlight(t, log, 18, true)
	}
	if log, err := readBytes(t, content[:len(content)-1], Mapping{}); err != nil || !log.Torn {
		t.Errorf("without its last byte the log is not reported as truncated (%v)", err)
	}
}

func TestReadCorruptULog(t *testing.T) {
	content := encodePX4Flight(4, 0)
	boundary := len(encodePX4Flight(2, 0))
	log, err := readBytes(t, slices.Insert(content, boundary, bytes.Repeat([]byte("\x00\xffD"), 100)...), Mapping{})
	requireNoError(t, err)
	assertFlight(t, log, 39, true)
	assertNote(t, log, "300 bytes are corrupt")
}

func TestReadULogWithAppendedData(t *testing.T) {
	content, boundary := encodePX4Flight(4, 0), len(encodePX4Flight(2, 0))
	interrupted := content[boundary : boundary+9]
	content = slices.Concat(content[:boundary], interrupted, content[boundary:])
	const flagsOffset = 16 + 3 + 8
	content[flagsOffset] = 1
	binary.LittleEndian.PutUint64(content[flagsOffset+8:], uint64(boundary+len(interrupted)))
	log, err := readBytes(t, content, Mapping{})
	requireNoError(t, err)
	assertFlight(t, log, 39, true)
	if len(log.Notes) != 3 {
		t.Errorf("the notes are %q, expected none on corruption", log.Notes)
	}
	content[flagsOffset] = 2
	_, err = readBytes(t, content, Mapping{})
	assertErrorContains(t, err, "newer ULog feature")
}

func TestULogTypeLimits(t *testing.T) {
	for format, expected := range map[string]string{
		"a:a inner":         "nested deeper than the limit",
		"a:double[9999] x":  "larger than a message's limit",
		"a:float[-1] x":     "invalid field",
		"a:undefined inner": "not defined",
	} {
		e := newULogEncoder(format)
		e.writeData("a", 1)
		_, err := readBytes(t, e.Bytes(), Mapping{})
		assertErrorContains(t, err, expected)
	}
}

func TestULogNestedTypes(t *testing.T) {
	e := newULogEncoder("outer:inner[2] items;float last")
	e.writeMessage('F', []byte("inner:float value;char[4] text;"))
	e.writeData("outer", 1, 1, 0, 2, 0, 3)
	set := &topic.Set{Select: func(*topic.Topic, string) bool { return true }}
	requireNoError(t, ulog.Decode(e, set))
	if s := readSignal(set.FindTopic("outer"), "items[0].value", "items[1].value", "last"); !slices.Equal(slices.Concat(s.columns...), []float64{1, 2, 3}) {
		t.Errorf("read %v from %q", s, set.Topics[0].Fields)
	}
}

func FuzzULog(f *testing.F) {
	fuzzBinaryFormat(f, encodePX4Flight(0.25, 0), encodePX4Flight(0.25, 0, "vehicle_land_detected"))
}

func TestReadULogExportedToCSV(t *testing.T) {
	directory := t.TempDir()
	write := func(name, header string, compute func(time float64) []float64) {
		writeFile(t, directory, "log_"+name+"_0.csv", encodeTable("timestamp,"+header, flightStart, func(time float64) [][]float64 {
			return [][]float64{append([]float64{math.Round(1e6 * time)}, compute(time)...)}
		}))
	}
	write("vehicle_local_position", "x,y,z,vx,vy,vz", func(time float64) []float64 {
		return slices.Concat(toNED(computeState(time)), toNED(computeState(time)[3:]))
	})
	write("vehicle_local_position_setpoint", "x,y,z,acceleration[0],acceleration[1],acceleration[2]", func(time float64) []float64 {
		return slices.Concat(toNED(computeState(time)), toNED(computeCommand(time)))
	})
	log, err := Read(directory, Mapping{})
	requireNoError(t, err)
	assertFlight(t, log, 100, true)
}
