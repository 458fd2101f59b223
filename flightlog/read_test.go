package flightlog

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A log with any bytes overwritten, and cut anywhere, gives an error or valid rows.
func TestReadMutatedLogs(t *testing.T) {
	logs := [][]byte{
		encodePX4Flight(0.5, 0), encodeArduPilotFlight(1.5, true), encodeArduPilotFlight(1.5, false), readStorageFile("px4/px4.mcap.zstd"),
		readStorageFile("arrays/arrays.mcap"), readStorageFile("odometry/odometry.mcap"), readStorageFile("mavros/mavros.db3.zstd"),
	}
	directory := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), rapid.Uint64().Draw(r, "stream")))
		content := slices.Clone(logs[random.IntN(len(logs))])
		for range 1 + random.IntN(20) {
			copy(content[random.IntN(len(content)):], slices.Repeat([]byte{[]byte{0, 0x7f, 0xff, byte(random.Uint32())}[random.IntN(4)]}, 1+random.IntN(4)))
		}
		content = content[:min(len(content), random.IntN(3*len(content)))]
		if log, err := Read(writeFile(t, directory, "log", content), Mapping{}); err == nil {
			assertValidRows(r, log)
		}
	})
}
