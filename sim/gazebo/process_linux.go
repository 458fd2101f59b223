package gazebo

import "syscall"

// newProcessAttributes has the kernel kill the child when the parent exits. Its own process
// group isolates it from Ctrl-C, so that only Stop ends it.
func newProcessAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
