package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/gazebo"
	"github.com/prodr/prodr/sim/gazebo/transport"
	"github.com/prodr/prodr/sim/wind"
)

func init() { register(newGazeboCommand) }

func newGazeboCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gazebo",
		Short: "Fly the quadrotor in Gazebo, without ROS",
		Long:  "These commands need gz, the command of Gazebo Harmonic, on the PATH. The world is built in.",
		Example: `  prodr gazebo fly --load --plot flight.png
  prodr gazebo serve --gui`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newGazeboFlyCommand(), newGazeboBenchCommand(), newGazeboServeCommand(), newGazeboWorldCommand())
	return cmd
}

func newGazeboFlyCommand() *cobra.Command {
	var options worldOptions
	cmd := newFlightCommand(&flyOptions{}, func(ctx context.Context, load bool, _ uint64) (sim.Vehicle, error) {
		world, err := worldOptions{gazebo.World{Load: load}, options.model}.buildWorld()
		if err != nil {
			return nil, err
		}
		return gazebo.StartVehicle(ctx, world)
	})
	options.addModelFlag(cmd)
	cmd.Short = "Fly ProDR and its baselines in headless Gazebo, and print their errors"
	cmd.Long = "As prodr fly, but in Gazebo, which starts once for each controller and runs at a few times\nreal time.\n\n" + wind.Usage
	cmd.Example = `  prodr gazebo fly --load --plot flight.png
  prodr gazebo fly --wind field.csv:scale=2 --duration 60 --pilots prodr,pid`
	// The launch file's default wind.
	windFlag := cmd.Flags().Lookup("wind")
	windFlag.DefValue = "gust"
	cobra.CheckErr(windFlag.Value.Set(windFlag.DefValue))
	return cmd
}

// worldOptions holds the flags that configure a world.
type worldOptions struct {
	world gazebo.World
	model string
}

func (o *worldOptions) addModelFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.model, "model", "", "fly this SDF `MODEL`: a file, a model directory or a name in GZ_SIM_RESOURCE_PATH")
}

// addFlags adds the flags of a world for the ROS bridge, and returns cmd.
func (o *worldOptions) addFlags(cmd *cobra.Command) *cobra.Command {
	o.world.RealTime = true
	cmd.Args = cobra.NoArgs
	cmd.Flags().BoolVar(&o.world.Load, "load", false, "sling 0.3 kg below each vehicle")
	cmd.Flags().BoolVar(&o.world.GUI, "gui", false, "with Gazebo's GUI")
	cmd.Flags().StringSliceVar(&o.world.Vehicles, "vehicles", nil, "the `NAMES` of the vehicles (default: "+gazebo.DefaultVehicleName+")")
	o.addModelFlag(cmd)
	return cmd
}

func (o worldOptions) buildWorld() (world gazebo.World, err error) {
	world = o.world
	world.Model, err = gazebo.LoadModel(o.model)
	return world, err
}

func newGazeboWorldCommand() *cobra.Command {
	var options worldOptions
	return options.addFlags(&cobra.Command{
		Use:     "world",
		Short:   "Print the world as SDF, to edit or to run with gz sim",
		Example: "  prodr gazebo world --load --gui > field.sdf && GZ_IP=127.0.0.1 gz sim field.sdf",
		RunE: func(cmd *cobra.Command, _ []string) error {
			world, err := options.buildWorld()
			if err != nil {
				return err
			}
			return world.WriteSDF(cmd.OutOrStdout())
		},
	})
}

func newGazeboServeCommand() *cobra.Command {
	var options worldOptions
	return options.addFlags(&cobra.Command{
		Use:   "serve",
		Short: "Run Gazebo for the ROS bridge, prodr_gazebo, to fly",
		Long: `Runs Gazebo, paused, until it is interrupted or the GUI's window is closed.
It and the bridge find each other by GZ_PARTITION and GZ_IP (default 127.0.0.1).`,
		Example: "  prodr gazebo serve --gui",
		RunE: func(cmd *cobra.Command, _ []string) error {
			world, err := options.buildWorld()
			if err != nil {
				return err
			}
			network, err := transport.NetworkFromEnv()
			if err != nil {
				return err
			}
			ctx, stop := notifyOnInterrupt(cmd)
			defer stop()
			return gazebo.Serve(ctx, world, network, cmd.ErrOrStderr())
		},
	})
}

// notifyOnInterrupt returns a context that SIGINT, SIGTERM or SIGHUP cancels, so that Gazebo is stopped and its files removed.
func notifyOnInterrupt(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
