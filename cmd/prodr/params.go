package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/controller"
)

func init() { register(newParamsCommand) }

// paramsIntroduction opens docs/parameters.md, which is this command's output.
const paramsIntroduction = `# Parameters

One ROS parameter file serves the node and the command line. Matrices are flat and row-major. This
is a whole file, for one axis of a vehicle that is commanded in acceleration:

` + "```yaml" + `
/**:
  ros__parameters:
    rate: 50.0
    model:
      a: [1.0, 0.02, 0.0, 1.0]
      b: [0.0002, 0.02]
    cost:
      state: [16.0, 2.0]
      input: [1.0]
    limits:
      min: [-6.0]
      max: [6.0]
` + "```" + `

Values are typed as ROS types them, except that integers may stand for doubles and a lone number for a
list of one. An unknown key is an error. ` + "`prodr design FILE`" + ` checks a file and explains it.
A dagger (†) marks the values that ` + "`ros2 param set`" + ` may change in flight, after which learning restarts.
`

func newParamsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "params",
		Short:   "List every parameter, with its default and range",
		Example: "  prodr params | grep limits",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), paramsIntroduction+controller.RenderParameterReference())
			return err
		},
	}
}
