//go:build cgo

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
)

// asProgram makes the test binary run main, which saves building the program.
const asProgram = "PRODR_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	nettest.Main(m)
}

func TestCommandLine(t *testing.T) {
	t.Setenv(asProgram, "1")
	t.Setenv("RMW_IMPLEMENTATION", "")
	for _, c := range []struct {
		args, expected string
		fails          bool
	}{
		{"--help", "--params-file", false},
		{"--version", "Fast DDS", false},
		{"", "no parameters were given", true},
		{"quadrotor.yaml", "follow --ros-args", true},
		{"--ros-args --param-file a.yaml", "the nearest is --params-file", true},
		{"--ros-args --params-file absent.yaml", "no such file", true},
	} {
		out, err := exec.Command(os.Args[0], strings.Fields(c.args)...).CombinedOutput()
		if (err != nil) != c.fails || !strings.Contains(string(out), c.expected) {
			t.Errorf("%q: %v\n%s", c.args, err, out)
		}
	}
}
