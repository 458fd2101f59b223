package msgs

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var knownMessages = []Message{
	Odometry{}, AccelStamped{}, PoseStamped{}, Vector3Stamped{}, WrenchStamped{}, Float64MultiArray{},
	Clock{}, Log{}, DiagnosticArray{}, ParameterEvent{}, ParticipantEntitiesInfo[[16]uint8]{},
	ListParametersRequest{}, ListParametersResponse{}, GetParametersRequest{}, GetParametersResponse{},
	GetParameterTypesRequest{}, GetParameterTypesResponse{}, DescribeParametersRequest{}, DescribeParametersResponse{},
	SetParametersRequest{}, SetParametersResponse{}, SetParametersAtomicallyRequest{}, SetParametersAtomicallyResponse{},
	TriggerRequest{}, TriggerResponse{}, SetBoolRequest{}, SetBoolResponse{},
	Actuators{}, JointState{}, MultiDOFJointTrajectory{}, Imu{}, Twist{}, TwistStamped{}, TFMessage{}, String{}, MultiDOFStateStamped{},
	TransitionEvent{}, ChangeStateRequest{}, ChangeStateResponse{}, GetStateRequest{}, GetStateResponse{}, BondStatus{},
	GetAvailableStatesRequest{}, GetAvailableStatesResponse{}, GetAvailableTransitionsRequest{}, GetAvailableTransitionsResponse{},
}

func newEmptyMessage(prototype Message) Message {
	return reflect.New(reflect.TypeOf(prototype)).Interface().(Message)
}

func newMessageByName(t testing.TB, typeName string) Message {
	for _, m := range knownMessages {
		if m.TypeName() == typeName {
			return newEmptyMessage(m)
		}
	}
	t.Fatalf("no type %s", typeName)
	return nil
}

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.DecodeString(string(text))
	return err
}

type referenceFile struct {
	Hashes map[string]string `json:"type_hashes"`
	Cases  []struct {
		Name, Type  string
		Value       any
		Hex         hexBytes
		WithPadding hexBytes `json:"hex_untidy"`
	}
}

func readReference(t testing.TB) (file referenceFile) {
	data, err := os.ReadFile("testdata/cdr.json")
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil || len(file.Cases) == 0 || len(file.Hashes) == 0 {
		t.Fatalf("no reference data: %v", err)
	}
	return file
}

// toJSONValue returns a message as encoding/json reads the reference's values.
func toJSONValue(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Struct:
		fields := map[string]any{}
		for i := range v.NumField() {
			fields[formatFieldName(v.Type().Field(i))] = toJSONValue(v.Field(i))
		}
		return fields
	case reflect.Slice, reflect.Array:
		list := []any{}
		for i := range v.Len() {
			list = append(list, toJSONValue(v.Index(i)))
		}
		return list
	case reflect.Bool, reflect.String:
		return v.Interface()
	}
	return v.Convert(reflect.TypeFor[float64]()).Interface()
}

func TestBytesAgreeWithROS(t *testing.T) {
	for _, c := range readReference(t).Cases {
		for _, data := range [][]byte{c.Hex, c.WithPadding} {
			if data == nil {
				continue
			}
			m := newMessageByName(t, c.Type)
			if strings.HasPrefix(c.Name, "graph_gid24") {
				m = &ParticipantEntitiesInfo[[24]uint8]{}
			}
			if err := Decode(data, m); err != nil || !reflect.DeepEqual(toJSONValue(reflect.ValueOf(m).Elem()), c.Value) {
				t.Errorf("%s: decoded %+v, %v", c.Name, m, err)
			}
			if got, err := Encode(nil, m); err != nil || !bytes.Equal(got, c.Hex) {
				t.Errorf("%s: encoded %x, %v", c.Name, got, err)
			}
			for n := range len(c.Hex) {
				if Decode(data[:n], m) == nil {
					t.Errorf("%s: accepted its first %d bytes", c.Name, n)
				}
			}
		}
	}
}

func TestHashesAgreeWithROS(t *testing.T) {
	for typeName, expected := range readReference(t).Hashes {
		if got := TypeHash(newMessageByName(t, typeName)); got != expected {
			t.Errorf("%s: got %s, expected %s", typeName, got, expected)
		}
	}
}

func TestServiceHashAgreesWithROS(t *testing.T) {
	const expected = "RIHS01_eeff2cd6fa5ad9d27cdf4dec64818317839b62f212a91e6b5304b634b2062c5f"
	if got := ServiceHash[TriggerRequest, TriggerResponse](); got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
}

func TestBigEndian(t *testing.T) {
	var m Clock
	if err := Decode([]byte{0, 0, 0, 0, 0xff, 0xff, 0xff, 0xfe, 0, 0, 1, 2}, &m); err != nil || m.Clock != (Time{-2, 258}) {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestDecodeOverwritesAReusedMessage(t *testing.T) {
	var reused MultiDOFJointTrajectory
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.Make[MultiDOFJointTrajectory]().Filter(func(m MultiDOFJointTrajectory) bool {
			return !strings.Contains(m.Header.FrameID+strings.Join(m.JointNames, ""), "\x00")
		}).Draw(t, "m")
		data, err := Encode(nil, &m)
		if err == nil {
			err = Decode(data, &reused)
		}
		if err != nil || !reflect.DeepEqual(toJSONValue(reflect.ValueOf(reused)), toJSONValue(reflect.ValueOf(m))) {
			t.Fatalf("got %+v, %v", reused, err)
		}
	})
}

func TestTimeRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Range(-2e18, 2e18).Draw(t, "ns"))
		if stamp := TimeAt(d); stamp.Duration() != d || stamp.Nanosec >= 1e9 {
			t.Fatalf("got %v", stamp)
		}
	})
}

func TestLimits(t *testing.T) {
	if _, err := Encode(nil, &Float64MultiArray{Data: make([]float64, MaxSize/8)}); err == nil {
		t.Error("encoded an oversize message")
	}
	oversize := append([]byte{0, 1}, make([]byte, MaxSize)...)
	hugeCount := []byte{0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, data := range [][]byte{oversize, hugeCount} {
		if Decode(data, &Float64MultiArray{}) == nil {
			t.Errorf("decoded %.16x", data)
		}
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<16 {
		t.Errorf("refusing took %d bytes", used)
	}
}

func newRoundTrip(t testing.TB, in, out Message) func() {
	var buf []byte
	return func() {
		var err error
		if buf, err = Encode(buf, in); err == nil {
			err = Decode(buf, out)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	header := Header{FrameID: strings.Repeat("long_frame/", 9)}
	for in, out := range map[Message]Message{
		&Odometry{Header: header}: &Odometry{},
		&JointState{Name: []string{"cart", "pole"}, Position: []float64{1, 2}}: &JointState{},
	} {
		if n := testing.AllocsPerRun(10, newRoundTrip(t, in, out)); n != 0 {
			t.Errorf("%s: %v allocations", in.TypeName(), n)
		}
	}
}

func BenchmarkOdometryRoundTrip(b *testing.B) {
	run := newRoundTrip(b, &Odometry{}, &Odometry{})
	for b.Loop() {
		run()
	}
}

// FuzzDecode checks that whatever decodes, as any type, encodes to bytes that
// then survive a second trip unchanged.
func FuzzDecode(f *testing.F) {
	for _, c := range readReference(f).Cases {
		f.Add([]byte(c.Hex))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, prototype := range knownMessages {
			m, again := newEmptyMessage(prototype), newEmptyMessage(prototype)
			if Decode(data, m) != nil {
				continue
			}
			newRoundTrip(t, m, again)()
			first, _ := Encode(nil, m)
			if second, err := Encode(nil, again); err != nil || !bytes.Equal(first, second) {
				t.Errorf("%s: %x became %x, %v", m.TypeName(), first, second, err)
			}
		}
	})
}
