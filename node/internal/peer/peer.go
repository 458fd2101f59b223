// Package peer gives tests DDS programs that share no code with the node: one on
// Cyclone DDS and one on Fast DDS, each serialising with its own library.
//
// Both take the same commands:
//
//	call SERVICE true|false
//		Call a std_srvs/SetBool service and print "1 message".
//	hover NAMESPACE reliable|best_effort|never
//		Publish one odometry on state at 50 Hz, or never, and print each
//		Vector3Stamped on command as "frame x y z".
//
// The Fast DDS program also takes:
//
//	echo NAMESPACE
//		Reply to each odometry on state with an Actuators on command, from the
//		receiving thread.
//
// The odometry is level, at (1, 2, 3) in frame "world", moving at (0.5, -0.25, 0).
package peer

import (
	"cmp"
	"context"
	"embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
)

//go:embed programs
var programs embed.FS

// A Peer is the path of a built program.
type Peer string

// Build compiles both programs into a directory that lasts as long as the test. It skips a
// short test, and one that runs over Zenoh.
func Build(t testing.TB) (cyclone, fastDDS Peer) {
	t.Helper()
	if testing.Short() || strings.Contains(os.Getenv("RMW_IMPLEMENTATION"), "zenoh") {
		t.Skip("compiles DDS peers")
	}
	return compile(t, "cyclone", "idlc types.idl", "cc -o cyclone cyclone.c types.c -lddsc"), BuildFastDDS(t, "-O0")
}

// BuildFastDDS compiles the Fast DDS program alone.
func BuildFastDDS(t testing.TB, optimization string) Peer {
	t.Helper()
	return compile(t, "fastdds", "c++ -std=c++17 "+optimization+" -o fastdds fastdds.cpp -lfastrtps -lfastcdr")
}

func compile(t testing.TB, program string, commands ...string) Peer {
	t.Helper()
	directory := t.TempDir()
	if err := os.CopyFS(directory, programs); err != nil {
		t.Fatal(err)
	}
	directory = filepath.Join(directory, "programs")
	for _, command := range commands {
		argv := strings.Fields(command)
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir = directory
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v (make test installs Debian's cyclonedds-dev, cyclonedds-tools and libfastrtps-dev)\n%s", command, err, output)
		}
	}
	return Peer(filepath.Join(directory, program))
}

// Name returns "cyclone" or "fastdds".
func (p Peer) Name() string { return filepath.Base(string(p)) }

// Call calls a SetBool service from a new process, and returns what it printed.
func (p Peer) Call(service, value string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), nettest.Timeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, string(p), "call", service, value).Output()
	return strings.TrimSpace(string(out)), err
}

// Hover starts the program as a vehicle. Cyclone gets the setting that Jazzy gives
// it, under which data and discovery use different ports.
func (p Peer) Hover(t testing.TB, namespace, reliability string) *nettest.Process {
	cmd := exec.Command(string(p), "hover", namespace, reliability)
	cmd.Env = append(os.Environ(), "CYCLONEDDS_URI="+cmp.Or(os.Getenv("CYCLONEDDS_URI"), "<Discovery><ParticipantIndex>auto</ParticipantIndex></Discovery>"))
	return nettest.Start(t, cmd)
}
