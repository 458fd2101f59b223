package gazebo

import (
	"encoding/hex"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim/gazebo/internal/proto"
)

// Encoded by protoc from the .proto files of gz-msgs 10.
var (
	sampleOdometry = decodeHex("0a090a070803108092f4011243221b11000000000000f03f1900000000000000c02100000000000008402a24119a9999999999c93f199a9999999999d9bf219a9999999999d93f299a9999999999e93f1a0b1209110000000000002240")
	sampleClock    = decodeHex("1a020802220708071080a4e803")
	sampleMotors   = decodeHex("1a200000000000e085400000000000000000000000000000f83f0000000000309140")
	sampleWind     = decodeHex("121b11000000000000144019000000000000f0bf21000000000000e03f1801")
	sampleControl  = decodeHex("10012004")
)

func decodeHex(text string) []byte {
	data, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return data
}

func TestParseMatchesProtoc(t *testing.T) {
	expected := pose{3004 * time.Millisecond, r3.Vec{X: 1, Y: -2, Z: 3}, quat.Number{Real: 0.8, Imag: 0.2, Jmag: -0.4, Kmag: 0.4}}
	if got, err := parseOdometry(sampleOdometry); err != nil || got != expected {
		t.Errorf("odometry: got %v, %v; expected %v", got, err, expected)
	}
	if got, err := parseClock(sampleClock); err != nil || got != 7008*time.Millisecond {
		t.Errorf("clock: got %v, %v", got, err)
	}
}

func TestEncodeMatchesProtoc(t *testing.T) {
	for name, pair := range map[string][2][]byte{
		"motors":  {encodeMotors([]float64{700, math.NaN(), 1.5, 1100}), sampleMotors},
		"wind":    {encodeWind(r3.Vec{X: 5, Y: -1, Z: 0.5}), sampleWind},
		"control": {encodeSteps(4), sampleControl},
	} {
		if string(pair[0]) != string(pair[1]) {
			t.Errorf("%s: got %x, expected %x", name, pair[0], pair[1])
		}
	}
}

func TestParseOdometryInvalidMessages(t *testing.T) {
	unit := proto.Builder{}.Double(5, 1)
	for name, data := range map[string][]byte{
		"empty":        nil,
		"truncated":    sampleOdometry[:len(sampleOdometry)-3],
		"not a number": proto.Builder{}.Message(2, proto.Builder{}.Message(4, proto.Builder{}.Double(2, math.NaN())).Message(5, unit)),
		"wrong type":   proto.Builder(sampleOdometry).Uint(2, 1),
		"a group":      append([]byte{9<<3 | 3, 9<<3 | 4}, sampleOdometry...),
	} {
		if got, err := parseOdometry(data); err == nil {
			t.Errorf("%s: accepted as %v", name, got)
		}
	}
}

func FuzzMessages(f *testing.F) {
	for _, seed := range [][]byte{sampleOdometry, sampleClock, {0x12, 0xff, 0xff, 0xff, 0xff, 0x0f}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := parseOdometry(data); err == nil && (quat.IsNaN(p.attitude) || math.IsNaN(r3.Norm(p.position))) {
			t.Errorf("accepted %v", p)
		}
		_, _ = parseClock(data) // any time is valid; it must only not panic
	})
}
