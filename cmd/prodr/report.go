package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/internal/outfile"
)

func init() { register(newReportCommand) }

// reportOptions holds the flags of prodr report. It reads logs and --params as prodr identify does.
type reportOptions struct {
	identify identifyOptions
	out      string
}

func newReportCommand() *cobra.Command {
	var o reportOptions
	cmd := &cobra.Command{
		Use:   "report LOG...",
		Short: "Say from a log whether ProDR would help, with a parameter file and an HTML page",
		Long: `Identify the plant, design the controller and replay the flight. Write the parameter file, and one
HTML page with the fit, the margins, the disturbance and the predicted gain. Several logs are fitted
together, and the longest that is not a step test is replayed. If the logs do not identify a model,
the page says why, no parameter file is written, and the exit status is 1.

` + logUsage,
		Example: `  prodr report flight.ulg
  prodr report my_bag --params robot.yaml --out tuesday.html
  prodr report cart.csv --time t --state pos,vel,angle,spin --command force`,
		Args: requireLog,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args) },
	}
	o.identify.log.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&o.out, "out", "o", "", "the `FILE` to write, .html or .yaml, or a directory; the other file gets the same stem (default report.html)")
	flags.StringVar(&o.identify.params, "params", "", "a parameter `FILE` that gives all but the model")
	flags.Float64Var(&o.identify.fit.Rate, "rate", 0, "a linear model's rate in `HZ`, if lower than the log's (default: as in --params, or the log's)")
	return cmd
}

func (o *reportOptions) run(cmd *cobra.Command, paths []string) error {
	pagePath, parameterPath := chooseReportPaths(o.out)
	inputs := append(slices.Clone(paths), o.identify.params)
	if err := cmp.Or(outfile.Check(pagePath, inputs...), outfile.Check(parameterPath, inputs...)); err != nil {
		return err
	}
	base, err := o.identify.readBase()
	if err != nil {
		return err
	}
	a := analysis{progressOutput: cmd.ErrOrStderr(), parameterPath: parameterPath}
	if a.logs, err = o.identify.log.readAll(cmd, paths); err != nil {
		return err
	}
	a.run(o.identify.fit, base)
	page := a.buildPage()
	if err := outfile.Write(pagePath, page.Render); err != nil {
		return err
	}
	summary := page.Verdict.Headline + "\n" + strings.Join(page.Verdict.Reasons, "\n")
	if a.fit != nil {
		summary = a.fit.String() + "\n" + summary
	}
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), summary); err != nil {
		return err
	}
	if refusal := a.getRefusal(); refusal != nil {
		return fmt.Errorf("wrote %s, but no parameter file: %w", pagePath, refusal)
	}
	if err := outfile.Write(parameterPath, func(w io.Writer) error { _, err := w.Write(a.parameterFile); return err }); err != nil {
		return err
	}
	cmd.PrintErrf("\nWrote %s and %s.\n", pagePath, parameterPath)
	return nil
}

// chooseReportPaths returns the paths of the page and of the parameter file. Only a file that out
// names is replaced: the others get the first number at which none of them exists.
func chooseReportPaths(out string) (pagePath, parameterPath string) {
	extension := filepath.Ext(out)
	stem := strings.TrimSuffix(out, extension)
	if info, err := os.Stat(out); out == "" || strings.HasSuffix(out, "/") || err == nil && info.IsDir() {
		stem, extension = filepath.Join(out, "report"), ""
	}
	var unnamed []*string
	switch strings.ToLower(extension) {
	case ".html", ".htm":
		unnamed = []*string{&parameterPath}
	case ".yaml", ".yml":
		unnamed = []*string{&pagePath}
	default:
		stem, unnamed = stem+extension, []*string{&pagePath, &parameterPath}
	}
	pagePath, parameterPath = out, out
	for number, numberedStem := 1, stem; ; number, numberedStem = number+1, fmt.Sprintf("%s-%d", stem, number) {
		exists := false
		for _, path := range unnamed {
			if *path = numberedStem + ".yaml"; path == &pagePath {
				*path = numberedStem + ".html"
			}
			_, err := os.Lstat(*path)
			exists = exists || err == nil
		}
		if !exists {
			return pagePath, parameterPath
		}
	}
}
