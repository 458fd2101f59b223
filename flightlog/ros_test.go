package flightlog

import (
	"database/sql"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/internal/testutil"
)

// readStorageFile returns a file of testdata/bags, without the compression of the whole file.
func readStorageFile(name string) []byte {
	return readDecompressed(filepath.Join("testdata/bags", name))
}

func readDecompressed(path string) []byte {
	content := testutil.Must(os.ReadFile(path))
	if filepath.Ext(path) != ".zstd" {
		return content
	}
	decoder := testutil.Must(zstd.NewReader(nil))
	defer decoder.Close()
	return testutil.Must(decoder.DecodeAll(content, nil))
}

func TestReadBag(t *testing.T) {
	for path, c := range map[string]struct {
		note         string
		hasReference bool
	}{
		"odometry":               {"State: /uav/odom with body-frame velocity (20 Hz). Command: /uav/command (20 Hz). Reference: /uav/reference.", true},
		"odometry/metadata.yaml": {"Format: rosbag2", true},
		"mavros":                 {"with world-frame velocity from /mavros/local_position/velocity_local", false},
		"mavros/mavros.db3.zstd": {"hover thrust of 0.392", false},
		"px4":                    {"Command: /fmu/in/trajectory_setpoint", false},
	} {
		t.Run(path, func(t *testing.T) {
			log, err := Read(filepath.Join("testdata/bags", path), Mapping{})
			requireNoError(t, err)
			assertFlight(t, log, 40, c.hasReference)
			assertNote(t, log, c.note)
		})
	}
}

func TestReadBagOfArrays(t *testing.T) {
	log, err := Read("testdata/bags/arrays", Mapping{})
	requireNoError(t, err)
	if log.Layout != (Layout{States: 6, Inputs: 3}) || log.References != 3 || len(log.Rows) != 40 {
		t.Fatalf("read %+v with %d references and %d rows", log.Layout, log.References, len(log.Rows))
	}
	for k, row := range log.Rows {
		time := flightStart + float64(k)/20
		assertVectorNear(t, "the row", time, slices.Concat(row.State, row.Reference[:3], row.Command),
			slices.Concat(computeState(time), computeState(time)[:3], computeCommand(time)))
	}
}

func TestInterpretJointStates(t *testing.T) {
	set := &topic.Set{Select: selectROSField}
	joints := testutil.Must(set.AddTopic("/joint_states", jointStateType, []string{"position[0]", "position[1]", "velocity[0]", "velocity[1]", "effort[0]"}))
	commands := testutil.Must(set.AddTopic("/effort_controller/commands", "std_msgs/msg/Float64MultiArray", []string{"layout.data_offset", "data[0]"}))
	joints.CountMessage()
	commands.CountMessage()
	commands.Append(1, []float64{7})
	joints.Append(1, []float64{1, 2, 3, math.NaN()})
	log := &Log{}
	requireNoError(t, interpretROS(set, Mapping{}, log))
	if row := log.Rows[0]; !slices.Equal(row.State, []float64{1, 2, 3}) || !slices.Equal(row.Command, []float64{7}) {
		t.Errorf("read %+v from %q", row, log.StateNames)
	}
}

func TestReadBagWithMapping(t *testing.T) {
	const pose, velocity = "/mavros/local_position/pose", "/mavros/local_position/velocity_local"
	log, err := Read("testdata/bags/mavros", Mapping{
		State:    append(listXYZ(pose+".pose.position."), listXYZ(velocity+"/twist/linear/")...),
		Attitude: listWXYZ("/mavros/setpoint_raw/attitude.orientation."), Thrust: "/mavros/setpoint_raw/attitude.thrust",
	})
	requireNoError(t, err)
	assertFlight(t, log, 40, false)

	log, err = Read("testdata/bags/odometry", Mapping{State: []string{"/uav/reference"}})
	requireNoError(t, err)
	assertFlight(t, log, 38, false)
	assertNote(t, log, "/uav/reference with its position differentiated")

	_, err = Read("testdata/bags/odometry", Mapping{State: []string{"/camera"}})
	assertErrorContains(t, err, "no topic is a state", "/camera (40 of sensor_msgs/msg/CompressedImage)")
}

// Before Iron, a SQLite bag has no message definitions.
func TestReadSQLiteWithoutDefinitions(t *testing.T) {
	path := writeFile(t, t.TempDir(), "bag 100%?.db3", readStorageFile("mavros/mavros.db3.zstd"))
	plainPath := filepath.Join(filepath.Dir(path), "bag.db3")
	requireNoError(t, os.Rename(path, plainPath))
	database := testutil.Must(sql.Open("sqlite", plainPath))
	_, err := database.Exec("DROP TABLE message_definitions")
	requireNoError(t, errors.Join(err, database.Close(), os.Rename(plainPath, path)))
	log, err := Read(path, Mapping{})
	requireNoError(t, err)
	assertFlight(t, log, 40, false)
}

func TestReadTruncatedBag(t *testing.T) {
	for name, fraction := range map[string]float64{"mavros/mavros.db3.zstd": 0.8, "px4/px4.mcap.zstd": 0.5} {
		content := readStorageFile(name)
		log, err := readBytes(t, content[:int(fraction*float64(len(content)))], Mapping{})
		requireNoError(t, err)
		assertFlight(t, log, 15, false)
		if !log.Torn || len(log.Rows) >= 40 {
			t.Errorf("%s: Torn is %v, with %d rows", name, log.Torn, len(log.Rows))
		}
	}
}

func TestReadUnsupportedInput(t *testing.T) {
	_, err := readBytes(t, []byte("#ROSBAG V2.0\n"), Mapping{})
	assertErrorContains(t, err, "a ROS 1 bag")
	_, err = Read("testdata/bags", Mapping{})
	assertErrorContains(t, err, "it has: arrays, mavros")
}

func FuzzMCAP(f *testing.F) {
	fuzzBinaryFormat(f, readStorageFile("px4/px4.mcap.zstd"), readStorageFile("odometry/odometry.mcap"), readStorageFile("arrays/arrays.mcap"))
}

func FuzzSQLite(f *testing.F) { fuzzBinaryFormat(f, readStorageFile("mavros/mavros.db3.zstd")) }
