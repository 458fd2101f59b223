package nettest

import (
	"net"
	"os"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestConfineLeavesOnlyLoopback(t *testing.T) {
	if os.Getenv("GZ_IP") != "127.0.0.1" {
		t.Error("GZ_IP is not set")
	}
	if !Isolated() {
		if os.Getenv("ROS_LOCALHOST_ONLY") != "1" {
			t.Error("neither a namespace nor ROS_LOCALHOST_ONLY")
		}
		return
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("interface %s is %v", i.Name, i.Flags)
		}
	}
}
