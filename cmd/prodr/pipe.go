package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/table"
)

func init() { register(newPipeCommand) }

func newPipeCommand() *cobra.Command {
	var params string
	cmd := &cobra.Command{
		Use:   "pipe --params FILE",
		Short: "Run the controller as a filter: a state in and a command out, as CSV",
		Long: `Run the controller as a filter, for co-simulation from any language.

Standard input is CSV with a header, and one row for each model step:
  x0, x1, ...   the state; under model.c, the outputs y0, y1, ... instead
  r0, r1, ...   optional: the reference state, which holds until the next good one
  d0, d1, ...   optional: an outside estimate of the disturbance, in the input's units

Standard output is a header, then one row for each row read, written at once:
  u0, u1, ...   the command, finite and within the limits, at round-trip precision
  status        learning, lqr_only or failsafe; invalid if the row's state was invalid

Changes of mode and bad rows are reported on standard error.`,
		Example: `  printf 'x0,x1\n1,0\n0.99,-0.1\n' | prodr pipe --params robot.yaml
  prodr pipe --params robot.yaml < states.csv > commands.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := controller.Load(params)
			if err != nil {
				return err
			}
			c, err := controller.New(cfg)
			if err != nil {
				return fmt.Errorf("%s: %w", params, err)
			}
			p := pipe{controller: c, in: cmd.InOrStdin(), out: bufio.NewWriterSize(cmd.OutOrStdout(), 1<<16)}
			p.messages = newMessageQueue(cmd.ErrOrStderr())
			defer p.messages.close()
			return p.run()
		},
	}
	cmd.Flags().StringVar(&params, "params", "", "the parameter `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("params"))
	return cmd
}

// pipe replies to rows of states with rows of commands.
type pipe struct {
	controller *controller.Controller
	in         io.Reader
	out        *bufio.Writer // keeps its first error, for the next Flush
	messages   *messageQueue

	rows    *table.Reader
	x, r, d columnGroup
	line    []byte

	// A row of bare separators is a program's row of missing values, or what a spreadsheet leaves below
	// its data. So its reply is deferred until another row comes, or the writer is seen to wait.
	deferredCount int
	deferredLine  int
}

// blankRowTimeout is how long a writer must pause after a row of bare separators to be taken as waiting.
const blankRowTimeout = 100 * time.Millisecond

func (p *pipe) run() (err error) {
	states, inputs := p.controller.Design().States, p.controller.Design().Inputs
	// Under model.c the measurement is the outputs y, and otherwise the state x.
	letter, measurementCount := "x", states
	if d := p.controller.Design(); len(d.Config.Model.C) > 0 {
		letter, measurementCount = "y", d.Outputs
	}
	_, _ = p.out.WriteString(strings.Join(buildColumnNames("u", inputs), ",") + ",status\n")
	if p.rows, err = table.NewReader(p, "standard input", buildColumnNames(letter, measurementCount)...); err != nil {
		return err
	}
	p.rows.KeepSeparators = true
	err = errors.Join(p.x.find(p.rows, letter, measurementCount), p.r.find(p.rows, "r", states), p.d.find(p.rows, "d", inputs))
	if err != nil {
		return err
	}
	for p.rows.Next() {
		if p.rows.Blank() {
			p.deferredCount, p.deferredLine = p.deferredCount+1, p.rows.Line()
			continue
		}
		p.replyToDeferredRows()
		p.writeCommand(controller.Input{State: p.read(&p.x, true), Reference: p.read(&p.r, false), Hint: p.read(&p.d, false)})
	}
	if err := p.out.Flush(); err != nil {
		return err
	}
	return p.rows.Err()
}

// Read feeds the table's reader, which calls it only when it has no whole row left. Flushing here puts
// every reply out before the program can wait, and lets input that is already there go through in bulk.
func (p *pipe) Read(buffer []byte) (n int, err error) {
	if err := p.out.Flush(); err != nil {
		return 0, err
	}
	if p.deferredCount == 0 {
		return p.in.Read(buffer)
	}
	flushed := make(chan error, 1)
	timer := time.AfterFunc(blankRowTimeout, func() {
		p.replyToDeferredRows()
		flushed <- p.out.Flush()
	})
	n, err = p.in.Read(buffer)
	if !timer.Stop() {
		if err := <-flushed; err != nil {
			return 0, err
		}
	}
	return n, err
}

// replyToDeferredRows replies to the rows that were deferred.
func (p *pipe) replyToDeferredRows() {
	for ; p.deferredCount > 0; p.deferredCount-- {
		p.messages.addError(fmt.Errorf("standard input, line %d: the row has only separators", p.deferredLine))
		p.writeCommand(controller.Input{})
	}
}

// read returns a group's values in the current row, or nil if they are absent or invalid.
func (p *pipe) read(g *columnGroup, required bool) []float64 {
	if !required && g.isEmpty(p.rows) {
		return nil
	}
	if err := p.rows.Vector(g.values, g.columns); err != nil {
		p.messages.addError(err)
		return nil
	}
	for _, v := range g.values {
		if math.Abs(v) > controller.MaxMagnitude {
			p.messages.addError(p.rows.Errorf("%v is past the limit of %v", v, controller.MaxMagnitude))
			return nil
		}
	}
	return g.values
}

// writeCommand steps the controller and writes its command.
func (p *pipe) writeCommand(in controller.Input) {
	p.line = p.line[:0]
	for _, u := range p.controller.Step(in) {
		p.line = append(strconv.AppendFloat(p.line, u, 'g', -1, 64), ',')
	}
	mode := p.controller.Mode()
	status := mode.String()
	if in.State == nil && mode != controller.FailsafeMode {
		status = "invalid"
	}
	p.line = append(append(p.line, status...), '\n')
	_, _ = p.out.Write(p.line)
	for event, ok := p.controller.NextEvent(); ok; event, ok = p.controller.NextEvent() {
		p.messages.print(p.rows.Errorf("%s", event).Error())
	}
}

// A columnGroup is the columns x0, x1, ... or their like. It has none if the header has none.
type columnGroup struct {
	columns []int
	values  []float64
}

func (g *columnGroup) find(rows *table.Reader, letter string, n int) (err error) {
	names := buildColumnNames(letter, n+1)
	if rows.Has(names[n]) {
		return rows.Errorf("there is a column %s, but this model's last is %s", names[n], names[n-1])
	}
	for _, name := range names {
		if rows.Has(name) {
			g.values = make([]float64, n)
			g.columns, err = rows.Columns(names[:n]...)
			break
		}
	}
	return err
}

func (g *columnGroup) isEmpty(rows *table.Reader) bool {
	for _, column := range g.columns {
		if !rows.Empty(column) {
			return false
		}
	}
	return true
}

func buildColumnNames(letter string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = letter + strconv.Itoa(i)
	}
	return names
}
