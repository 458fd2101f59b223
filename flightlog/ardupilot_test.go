package flightlog

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
)

// dataflashEncoder writes messages whose first column is TimeUS, with the format characters B, c and f.
type dataflashEncoder struct {
	bytes.Buffer
	typeIDs map[string]byte
}

func (e *dataflashEncoder) writeFormat(id, size byte, name, format, columns string) {
	pad := func(text string, length int) string { return text + strings.Repeat("\x00", length-len(text)) }
	e.Write([]byte{0xa3, 0x95, 0x80, id, size})
	e.WriteString(pad(name, 4) + pad(format, 16) + pad(columns, 64))
}

func (e *dataflashEncoder) writeMessage(name, format, columns string, time float64, values ...float64) {
	payload := binary.LittleEndian.AppendUint64(nil, uint64(math.Round(time*1e6)))
	for i, value := range values {
		switch format[i] {
		case 'B':
			payload = append(payload, byte(value))
		case 'c':
			payload = binary.LittleEndian.AppendUint16(payload, uint16(int16(math.Round(100*value))))
		default:
			payload = binary.LittleEndian.AppendUint32(payload, math.Float32bits(float32(value)))
		}
	}
	if e.typeIDs[name] == 0 {
		e.typeIDs[name] = byte(len(e.typeIDs) + 1)
		e.writeFormat(e.typeIDs[name], byte(3+len(payload)), name, "Q"+format, "TimeUS,"+columns)
	}
	e.Write(append([]byte{0xa3, 0x95, e.typeIDs[name]}, payload...))
}

// encodeArduPilotFlight writes the flight. The vehicle takes off at 11 s.
func encodeArduPilotFlight(duration float64, hasPositionController bool) []byte {
	e := dataflashEncoder{typeIDs: map[string]byte{}}
	e.writeFormat(0x80, 89, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns")
	for k := range int(duration * 20) {
		time := flightStart + float64(k)/20
		position, velocity, command := toNED(computeState(time)), toNED(computeState(time)[3:]), toNED(computeCommand(time))
		for i, axis := range []string{"N", "E", "D"} {
			if hasPositionController {
				columns := strings.ReplaceAll("TP#,P#,V#,TA#", "#", axis)
				e.writeMessage("PSC"+axis, "ffff", columns, time+float64(i)*20e-6, position[i], position[i], velocity[i], command[i])
			}
		}
		e.writeMessage("XKF1", "Bffffff", "C,PN,PE,PD,VN,VE,VD", time, slices.Concat([]float64{0}, position, velocity)...)
		e.writeMessage("XKF1", "Bffffff", "", time+1e-3, 1, 9, 9, 9, 9, 9, 9) // a second core, which must not be mixed in
		roll, pitch, yaw, thrust := computeEulerNED(time)
		roll, pitch, yaw = roll*180/math.Pi, pitch*180/math.Pi, yaw*180/math.Pi
		e.writeMessage("ATT", "cccccc", "DesRoll,Roll,DesPitch,Pitch,DesYaw,Yaw", time, roll, roll, pitch, pitch, yaw, yaw)
		e.writeMessage("CTUN", "f", "ThO", time, 0.03*thrust)
		e.writeMessage("IMU", "Bfff", "I,AccX,AccY,AccZ", time, 0, 0, 0, -thrust)
		if k == 20 {
			e.writeMessage("EV", "B", "Id", time, 28)
		}
	}
	return e.Bytes()
}

func TestReadDataFlash(t *testing.T) {
	for source, hasPositionController := range map[string]bool{"State: PSCN": true, "State: XKF1": false} {
		log, err := readBytes(t, encodeArduPilotFlight(4, hasPositionController), Mapping{})
		requireNoError(t, err)
		assertFlight(t, log, 80, hasPositionController)
		assertFastSignals(t, log)
		assertNote(t, log, source)
		if !log.Rows[19].Grounded || log.Rows[20].Grounded {
			t.Errorf("%s: the take-off is not at row 20", source)
		}
	}
}

func TestReadCorruptAndTruncatedDataFlash(t *testing.T) {
	content := encodeArduPilotFlight(40, true) // longer than the decoder's window
	content = slices.Insert(content, len(encodeArduPilotFlight(2, true)), bytes.Repeat([]byte("\x00\xa3\x95\x01\x00"), 20)...)
	log, err := readBytes(t, content[:len(content)-5], Mapping{})
	requireNoError(t, err)
	assertFlight(t, log, 800, true)
	assertNote(t, log, "100 bytes are corrupt")
	if !log.Torn {
		t.Error("the log is not reported as truncated")
	}
}

func TestReadDataFlashListsWhatIsMissing(t *testing.T) {
	content := bytes.ReplaceAll(encodeArduPilotFlight(2, false), []byte("CTUN"), []byte("NTUN"))
	_, err := readBytes(t, content, Mapping{})
	assertErrorContains(t, err, "there is no command", "NTUN (40), XKF1 (40), XKF1_1 (40)")
}

func FuzzDataFlash(f *testing.F) {
	fuzzBinaryFormat(f, encodeArduPilotFlight(0.3, true), encodeArduPilotFlight(0.3, false))
}
