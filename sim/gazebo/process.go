package gazebo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prodr/prodr/sim/gazebo/transport"
)

// ErrNotInstalled is returned when there is no Gazebo to start.
var ErrNotInstalled = errors.New("gz, the command of Gazebo Harmonic, is not on the PATH: " +
	"install ros-$ROS_DISTRO-ros-gz on Jazzy or later, or conda-forge's gz-sim8, or gz-harmonic")

// stopTimeout is the time between SIGTERM and SIGKILL. Gazebo ignores a
// signal that arrives while it starts up.
const stopTimeout = 2 * time.Second

// IsInstalled reports whether Gazebo's command is on the PATH.
func IsInstalled() bool {
	_, err := exec.LookPath("gz")
	return err == nil
}

// NewPrivateNetwork returns a new partition on loopback, which isolates a simulator from all others.
func NewPrivateNetwork() transport.Network {
	return transport.Network{Partition: "prodr-" + rand.Text(), IP: transport.Loopback}
}

// Process is a running `gz sim`. On Linux it is killed when this process exits.
type Process struct {
	stop context.CancelFunc
	done chan struct{}

	// Valid once done is closed.
	err        error
	lastOutput tailBuffer
}

// StartServer starts a paused, headless simulator. Its output goes to log;
// if log is nil, the end of the output is added to the error of a failure.
func StartServer(world World, network transport.Network, log io.Writer) (*Process, error) {
	var sdf strings.Builder
	if err := world.WriteSDF(&sdf); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "prodr-gazebo-")
	if err != nil {
		return nil, err
	}
	remove := func() error { return os.RemoveAll(dir) }
	path := filepath.Join(dir, "world.sdf")
	if err := os.WriteFile(path, []byte(sdf.String()), 0o600); err != nil {
		return nil, errors.Join(err, remove())
	}
	p, err := startProcess(world, network, log, remove, "-s", "--headless-rendering", "--seed", "1", path)
	if err != nil {
		return nil, errors.Join(err, remove())
	}
	return p, nil
}

// StartGUI opens Gazebo's GUI on a simulator whose World has GUI set.
func StartGUI(world World, network transport.Network, log io.Writer) (*Process, error) {
	return startProcess(world, network, log, func() error { return nil }, "-g")
}

// startProcess runs `gz sim` with the arguments, and cleanUp once it has exited.
func startProcess(world World, network transport.Network, log io.Writer, cleanUp func() error, arguments ...string) (*Process, error) {
	if !IsInstalled() {
		return nil, ErrNotInstalled
	}
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "gz", append([]string{"sim"}, arguments...)...)
	// Topic statistics change the version of the wire protocol.
	cmd.Env = append(append(os.Environ(), network.Environ()...), "GZ_TRANSPORT_TOPIC_STATISTICS=0")
	if world.Model != nil {
		cmd.Env = append(cmd.Env, resourcePathVariable+"="+strings.Join(world.Model.resourcePaths, string(os.PathListSeparator)))
	}
	p := &Process{stop: stop, done: make(chan struct{})}
	if log == nil {
		log = &p.lastOutput
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = newProcessAttributes()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	if err := cmd.Start(); err != nil {
		stop()
		return nil, fmt.Errorf("starting gz sim: %w", err)
	}
	go func() {
		defer close(p.done)
		if err := cmd.Wait(); err != nil && ctx.Err() == nil {
			hint := ""
			if cmd.ProcessState.Exited() { // and did not crash; Gazebo Classic also installs a gz
				hint = "; " + cmd.Path + " must be Gazebo Harmonic or later"
			}
			p.err = fmt.Errorf("gz sim failed (%w)%s", err, hint)
		}
		p.err = errors.Join(p.err, cleanUp())
	}()
	return p, nil
}

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop ends the process and waits for it. It returns an error if the process
// had failed by itself.
func (p *Process) Stop() error {
	p.stop()
	<-p.done
	return p.err
}

// tailBuffer keeps the end of what is written to it.
type tailBuffer struct{ text []byte }

func (t *tailBuffer) Write(p []byte) (int, error) {
	const maxSize = 1024
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-maxSize):]
	return len(p), nil
}

func (t *tailBuffer) formatSuffix() string {
	if text := strings.TrimSpace(string(t.text)); text != "" {
		return "; its last output:\n" + text
	}
	return ""
}
