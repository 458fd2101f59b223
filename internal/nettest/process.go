package nettest

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A Process is a program that runs until it exits or its test ends.
type Process struct {
	t    testing.TB
	cmd  *exec.Cmd
	done chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

// Start runs cmd, and collects whichever of its outputs is not already directed.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = p
	}
	if cmd.Stderr == nil {
		cmd.Stderr = p
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // ProcessState holds the exit status
	}()
	t.Cleanup(func() {
		p.Kill()
		if out := p.Output(); t.Failed() {
			t.Logf("%s ended its output with:\n%s", cmd.Path, out[max(0, len(out)-3000):])
		}
	})
	return p
}

// Write collects the program's output.
func (p *Process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

// Output returns all that the program has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// WaitForOutput waits until the program has printed text.
func (p *Process) WaitForOutput(text string) {
	p.t.Helper()
	WaitUntil(p.t, "the output "+text, func() bool { return strings.Contains(p.Output(), text) })
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(signal syscall.Signal) {
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Error(err)
	}
}

// Kill ends the program without notice to its peers.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Running reports whether the program has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// ExitCode waits for the program to end. It returns -1 if a signal ended it.
func (p *Process) ExitCode() int {
	p.t.Helper()
	WaitUntil(p.t, "the process to exit", func() bool { return !p.Running() })
	return p.cmd.ProcessState.ExitCode()
}
