//go:build !linux

package gazebo

import "syscall"

// newProcessAttributes returns nil: only Linux has a parent-death signal.
func newProcessAttributes() *syscall.SysProcAttr { return nil }
