// Command prodr flies, explains and runs the ProDR controller without ROS.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by release builds, with -ldflags "-X main.version=v1.2.3".
var version string

// subcommands holds what the other files of this package have registered.
var subcommands []func() *cobra.Command

// register adds a subcommand. Each file calls it from its init function.
func register(build func() *cobra.Command) { subcommands = append(subcommands, build) }

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run executes one command line and returns its exit status.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.Execute(); err != nil {
		_, _ = fmt.Fprintln(stderr, "prodr:", err) // if stderr is closed, the exit status remains
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "prodr",
		Short: "LQR that learns to cancel disturbances as it runs",
		Long: `prodr is an LQR controller that learns, as it runs, a feed-forward against wind and
other disturbances. This program runs it without ROS; prodr_node is the ROS 2 node.`,
		Example: `  prodr fly --plot flight.png           fly a simulated quadrotor through gusts
  prodr pipe --params robot.yaml        states in, commands out, as CSV
  source <(prodr completion bash)       complete commands and flags with Tab`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	for _, build := range subcommands {
		root.AddCommand(build())
	}
	return root
}

// buildVersion is the linker's version, or else the module version that go build recorded.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// printJSON is how every --json flag prints.
func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
