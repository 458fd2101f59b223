package flightlog

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// encodeTable writes 100 samples of the flight at 50 Hz from start. NaN is an empty cell.
func encodeTable(header string, start float64, computeRows func(time float64) [][]float64) []byte {
	text := []byte(header + "\n")
	for k := range 100 {
		for _, row := range computeRows(start + float64(k)/50) {
			cells := strings.NewReplacer("[", "", "]", "", " ", ",", "NaN", "").Replace(fmt.Sprint(row))
			text = append(text, cells+"\n"...)
		}
	}
	return text
}

func TestCSVStateSpreadOverRows(t *testing.T) {
	empty := []float64{math.NaN(), math.NaN(), math.NaN()}
	log, err := readBytes(t, encodeTable("time,x0,x1,x2,x3,x4,x5,u0,u1,u2", flightStart, func(time float64) [][]float64 {
		return [][]float64{
			slices.Concat([]float64{time}, empty, empty, computeCommand(time)),
			slices.Concat([]float64{time + 0.001}, computeState(time + 0.001)[:3], empty, empty),
			slices.Concat([]float64{time + 0.019}, empty, computeState(time + 0.019)[3:], empty),
		}
	}), Mapping{Quadrotor: true})
	requireNoError(t, err)
	assertFlight(t, log, 99, false)
}

func TestCSVSpreadOverFiles(t *testing.T) {
	directory := t.TempDir()
	write := func(name string, start float64, compute func(time float64) []float64) string {
		return writeFile(t, directory, name+".csv", encodeTable("time,x,y,z", start, func(time float64) [][]float64 {
			return [][]float64{append([]float64{time}, compute(time)[:3]...)}
		}))
	}
	paths := []string{
		write("position", flightStart+0.001, computeState), write("command", flightStart, computeCommand),
		write("velocity", flightStart+0.01, func(time float64) []float64 { return computeState(time)[3:] }),
	}
	mapping := Mapping{State: append(listXYZ("position."), listXYZ("velocity.")...), Command: listXYZ("command."), Quadrotor: true}
	for _, arguments := range [][]string{paths, {directory}} {
		logs, err := ReadAll(arguments, mapping)
		requireNoError(t, err)
		assertFlight(t, logs[0], 99, false)
	}
	mapping.Command = listXYZ("")
	_, err := Read(directory, mapping)
	assertErrorContains(t, err, `"x" could be "command.x" or "position.x"`, "velocity (time, x, y, z)")
}

func TestReadAllKeepsCompleteFilesApart(t *testing.T) {
	logs, err := ReadAll([]string{fixture, fixture, "testdata/bags/px4"}, Mapping{})
	if err != nil || len(logs) != 3 {
		t.Errorf("read %d logs (%v), expected 3", len(logs), err)
	}
}

func TestCSVWithAttitudeCommandAndSplitStamp(t *testing.T) {
	content := encodeTable("sec,nanosec,x,y,z,vx,vy,vz,rx,ry,rz,qw,qx,qy,qz,roll,pitch,yaw,thrust", flightStart, func(time float64) [][]float64 {
		state := computeState(time)
		roll, pitch, yaw, thrust := computeEulerNED(time)
		return [][]float64{slices.Concat([]float64{math.Floor(time), math.Round(1e9 * (time - math.Floor(time)))},
			toNED(state), toNED(state[3:]), toNED(state), computeQuaternionNED(time), []float64{roll, pitch, yaw, 4000 * thrust})}
	})
	for time, attitude := range map[string][]string{"sec+nanosec": listWXYZ("q"), "sec + nanosec*1e-9": {"roll", "pitch", "yaw"}} {
		log, err := readBytes(t, content, Mapping{
			Time: time, State: append(listXYZ(""), listXYZ("v")...), Reference: listXYZ("r"), Attitude: attitude, Thrust: "thrust", NED: true,
		})
		requireNoError(t, err)
		assertFlight(t, log, 100, true)
	}
	_, err := readBytes(t, content, Mapping{Attitude: listWXYZ("q")})
	assertErrorContains(t, err, "attitude and thrust must be mapped together")
}
