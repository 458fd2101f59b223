// Package nettest keeps tests that use DDS or Gazebo off the machine's network.
// Both find their peers by multicast, so an unconfined test could command a real
// robot nearby.
package nettest

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"
)

// modeVariable tells a test binary, and its children, that they are already confined.
const (
	modeVariable = "PRODR_NETTEST"
	inNamespace  = "namespace"
	onLoopback   = "loopback"
)

const namespaceScript = `PATH="$PATH:/usr/sbin:/sbin"; ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"`

// Main runs a package's tests confined, and exits. Call it from TestMain.
func Main(m *testing.M) {
	Confine()
	RaiseParallelism(16)
	os.Exit(m.Run())
}

// RaiseParallelism lets at least minTestCount tests run at once, however few processors there are, because these
// tests mostly wait for discovery and for other processes. The -parallel flag still overrides it. Call it from TestMain.
func RaiseParallelism(minTestCount int) {
	_ = flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), minTestCount))) // The flag exists in every test binary.
}

// Confine runs this program again in a network namespace that has only a
// loopback interface, and exits with its status; in that copy it returns.
//
// Where the user may not make a namespace, it prints a notice, sets the variables that
// confine discovery to loopback, and returns. Child processes inherit either.
// PRODR_NETTEST=loopback forces the second way.
func Confine() {
	if os.Getenv(modeVariable) == "" {
		// The child dies with the thread that started it.
		runtime.LockOSThread()
		for _, flags := range []string{"--net", "-rn"} { // as root; as a user mapped to root
			if newIsolatedCommand(flags, "true").Run() == nil {
				os.Exit(reexecute(flags))
			}
		}
		runtime.UnlockOSThread()
		fmt.Fprintln(os.Stderr, "nettest: cannot make a network namespace; confining discovery to loopback")
	}
	if err := setEnvironment(); err != nil {
		fmt.Fprintln(os.Stderr, "nettest:", err)
		os.Exit(1)
	}
}

// Isolated reports whether the tests run in their own network namespace, where
// multicast is harmless.
func Isolated() bool { return os.Getenv(modeVariable) == inNamespace }

func newIsolatedCommand(flags string, argv ...string) *exec.Cmd {
	return exec.Command("unshare", append([]string{flags, "sh", "-c", namespaceScript, "sh"}, argv...)...)
}

func reexecute(flags string) int {
	cmd := newIsolatedCommand(flags, os.Args...)
	cmd.Env = append(os.Environ(), modeVariable+"="+inNamespace)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "nettest:", err)
		return max(1, cmd.ProcessState.ExitCode())
	}
	return 0
}

const cycloneOnLoopback = `<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces><AllowMulticast>false</AllowMulticast></General>` +
	`<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>31</MaxAutoParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers></Discovery>`

const zenohOnLoopback = `connect/endpoints=[];listen/endpoints=["tcp/127.0.0.1:0"];open/return_conditions/connect_scouted=false;` +
	`transport/link/tx/queue/congestion_control/drop/max_wait_before_drop_fragments=30000000;` + // µs, for a busy machine
	`scouting/multicast={enabled: true, interface: "127.0.0.1", ttl: 0, autoconnect_strategy: "greater-zid"}`

// setEnvironment also drops the user's own settings, which may name other hosts.
// It runs once: a child keeps what its parent chose for it.
func setEnvironment() error {
	const readyVariable = modeVariable + "_READY"
	if os.Getenv(readyVariable) != "" {
		return nil
	}
	var errs []error
	for _, name := range []string{
		"ROS_DOMAIN_ID", "ROS_LOCALHOST_ONLY", "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER",
		"FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "CYCLONEDDS_URI", "GZ_RELAY",
		"ZENOH_SESSION_CONFIG_URI", "ZENOH_ROUTER_CONFIG_URI",
	} {
		errs = append(errs, os.Unsetenv(name))
	}
	settings := map[string]string{readyVariable: "1", "GZ_IP": "127.0.0.1"}
	// Without a router, Zenoh peers find each other by scouting, here on loopback only.
	settings["ZENOH_CONFIG_OVERRIDE"], settings["ZENOH_ROUTER_CHECK_ATTEMPTS"] = zenohOnLoopback, "-1"
	if !Isolated() {
		domain, err := reserveDomain()
		if err != nil {
			return err
		}
		settings[modeVariable] = onLoopback
		settings["ROS_DOMAIN_ID"] = strconv.Itoa(domain)
		settings["GZ_PARTITION"] = "prodr-test-" + strconv.Itoa(os.Getpid())
		settings["ROS_LOCALHOST_ONLY"] = "1"
		settings["CYCLONEDDS_URI"] = cycloneOnLoopback
	}
	for name, value := range settings {
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(errs...)
}

// domainLock is held until the process ends.
var domainLock net.Listener //nolint:unused // kept from the garbage collector

// reserveDomain finds a DDS domain that neither another test binary nor one of the
// user's own nodes is using on this host.
func reserveDomain() (int, error) {
	for domain := 50; domain <= 101; domain++ {
		firstParticipant, err := net.ListenPacket("udp4", fmt.Sprint("127.0.0.1:", 7410+250*domain))
		if err != nil || firstParticipant.Close() != nil {
			continue
		}
		if domainLock, err = net.Listen("unix", fmt.Sprint("@prodr-nettest-", domain)); err == nil {
			return domain, nil
		}
	}
	return 0, errors.New("no DDS domain from 50 to 101 is free")
}
