package gazebo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/prodr/prodr/sim/gazebo/transport"
)

// Serve runs a simulator for another process to step, and Gazebo's GUI if the world
// has GUI set. It stops both when the context ends or either exits, as the
// GUI does when its window is closed.
func Serve(ctx context.Context, world World, network transport.Network, log io.Writer) (err error) {
	server, err := StartServer(world, network, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	var windowClosed <-chan struct{}
	if world.GUI {
		gui, startErr := StartGUI(world, network, log)
		if startErr != nil {
			return startErr
		}
		defer func() {
			if failure := gui.Stop(); failure != nil {
				err = fmt.Errorf("the GUI did not run on DISPLAY=%s; to fly without it, launch with gui:=false: %w", os.Getenv("DISPLAY"), failure)
			}
		}()
		windowClosed = gui.Done()
	}
	select {
	case <-ctx.Done():
	case <-server.Done():
		return errors.New("the simulator exited")
	case <-windowClosed:
	}
	return nil
}
