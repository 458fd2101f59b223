package mavlink

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSerialOverPseudoTerminal(t *testing.T) {
	t.Parallel()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer func() { requireNoError(t, master.Close()) }()
	requireNoError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	index, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	requireNoError(t, err)
	startLink(t, fmt.Sprintf("serial:///dev/pts/%d:921600", index)).exchange(master)
}
