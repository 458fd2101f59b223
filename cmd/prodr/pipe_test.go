package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/prodr/prodr/controller"
)

// cartParams is a double integrator at 50 Hz.
const cartParams = `/**:
  ros__parameters:
    rate: 50.0
    model: {a: [1.0, 0.02, 0.0, 1.0], b: [0.0002, 0.02]}
    cost: {state: [16.0, 2.0], input: [1.0]}
    limits: {min: [-6.0], max: [6.0]}
`

func buildCartPipeArguments(t testing.TB) []string {
	return []string{"pipe", "--params", writeTempFile(t, "cart.yaml", cartParams)}
}

// startPipe starts prodr pipe, and returns a function that sends one line and waits for one in return.
func startPipe(t *testing.T, params string, stderr io.Writer) func(line string) string {
	stdin, send := io.Pipe()
	receive, stdout := io.Pipe()
	args, status := []string{"pipe", "--params", writeTempFile(t, "robot.yaml", params)}, make(chan int)
	go func() {
		code := run(args, stdin, stdout, stderr)
		stdout.CloseWithError(io.EOF)
		status <- code
	}()
	t.Cleanup(func() {
		if err := send.Close(); err != nil || <-status != 0 {
			t.Errorf("the command failed (%v)", err)
		}
	})
	replies := bufio.NewScanner(receive)
	if !replies.Scan() || replies.Text() != "u0,status" {
		t.Fatalf("the header is %q", replies.Text())
	}
	return func(line string) string {
		if _, err := io.WriteString(send, line+"\r\n"); err != nil || !replies.Scan() {
			t.Fatalf("no reply to %q (%v)", line, err)
		}
		return replies.Text()
	}
}

func parsePipeCommand(t interface{ Fatalf(string, ...any) }, row string) float64 {
	cell, _, _ := strings.Cut(row, ",")
	u, err := strconv.ParseFloat(cell, 64)
	if err != nil || !(math.Abs(u) <= 6) {
		t.Fatalf("%q does not start with a command within the limits", row)
	}
	return u
}

func TestPipeMatchesLibrary(t *testing.T) {
	cfg, err := controller.Load(buildCartPipeArguments(t)[2])
	if err != nil {
		t.Fatal(err)
	}
	library, err := controller.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	exchange, header := startPipe(t, cartParams, io.Discard), "d0,X1,x0,note,r0,r1\n"
	x, r := []float64{0.1, 0}, []float64{0.5, 0}
	for step := range 1000 {
		push := math.Sin(float64(step) / 20)
		u := parsePipeCommand(t, exchange(fmt.Sprintf("%s%v,%v,%v,text,%v,%v", header, push, x[1], x[0], r[0], r[1])))
		if expected := library.Step(controller.Input{State: x, Reference: r, Hint: []float64{push}})[0]; u != expected {
			t.Fatalf("step %d: got %v, expected %v", step, u, expected)
		}
		x, header = []float64{x[0] + 0.02*x[1] + 0.0002*(u+push), x[1] + 0.02*(u+push)}, ""
	}
	if math.Abs(x[0]-0.5) > 0.2 {
		t.Errorf("the cart ends at %v", x)
	}
}

func TestPipeInvalidState(t *testing.T) {
	for row, cause := range map[string]string{
		"nan,0": "not a finite number", "0,-Inf": "not a finite number", "1e300,0": "past the limit",
		"oops,0": "not a number", "1": "the row ends before", "1,": "is empty", ",": "only separators",
		"1,2,3": "has 3 cells", `"1,2`: "quote is not closed", "\x00\xff,0": "not a number",
	} {
		got := runCommandLine("x0,x1\n0.1,0\n"+row+"\n0.1,0\n", buildCartPipeArguments(t)...)
		rows := strings.Fields(got.stdout)
		if got.status != 0 || len(rows) != 4 || rows[2] != strings.Replace(rows[1], "learning", "invalid", 1) ||
			!strings.Contains(got.stderr, "line 3: ") || !strings.Contains(got.stderr, cause) {
			t.Errorf("%q: got %+v", row, got)
		}
	}
}

func TestPipeBlankRowTimeout(t *testing.T) {
	exchange := startPipe(t, cartParams, io.Discard)
	exchange("x0,x1\n0.1,0")
	if got := exchange(","); !strings.HasSuffix(got, ",invalid") {
		t.Errorf("got %q", got)
	}
}

func TestPipeBlockedStderr(t *testing.T) {
	unread, stderr := io.Pipe()
	exchange := startPipe(t, cartParams, stderr)
	defer unread.CloseWithError(io.ErrClosedPipe)
	exchange("x0,x1\n0.1,0")
	last := ""
	for range 50 {
		last = exchange("nan,0")
	}
	if last != "0,failsafe" {
		t.Errorf("after a second without a state: %q", last)
	}
}

func TestPipeInvalidReferenceAndEstimate(t *testing.T) {
	const start, end = "x0,x1,r0,r1,d0\n0.1,0,0.3,0,\n", "\n0.12,0.1,0.3,0,\n"
	expected := requireSuccess(t, start+"0.11,0.05,0.3,0,"+end, buildCartPipeArguments(t)...)
	for _, rest := range []string{",nan,0,", ",9,junk,inf", ",,,", ",1e99,0,x", ",9", ""} {
		if got := requireSuccess(t, start+"0.11,0.05"+rest+end, buildCartPipeArguments(t)...); got != expected {
			t.Errorf("%q: got\n%swant\n%s", rest, got, expected)
		}
	}
}

func TestPipeSpreadsheetCSV(t *testing.T) {
	expected := requireSuccess(t, "x0,x1\n0.1,0\n0.125,-0.5\n", buildCartPipeArguments(t)...)
	if got := requireSuccess(t, "\ufeffRun 7;\r\n;\r\nX1;X0\r\n0;0,1\r\n\r\n-0,5;0,125\r\n;\r\n;\r\n", buildCartPipeArguments(t)...); got != expected {
		t.Errorf("got\n%swant\n%s", got, expected)
	}
}

func TestPipeHeaderMismatch(t *testing.T) {
	for input, expected := range map[string]string{
		"":              "standard input is empty",
		"0.1,0\n":       "line 1: numbers come before any header",
		"x0\n1\n":       `line 1: no column named "x1"`,
		"x0,x1,r0\n":    `no column named "r1"`,
		"x0,x1,x2\n":    "this model's last is x1",
		"x0,x1,d0,d1\n": "this model's last is d0",
	} {
		assertFailure(t, expected, input, buildCartPipeArguments(t)...)
	}
}

func TestPipeCommandsWithinLimits(t *testing.T) {
	args := buildCartPipeArguments(t)
	cell := rapid.OneOf(
		rapid.Map(rapid.Float64(), func(v float64) string { return fmt.Sprint(v) }),
		rapid.Map(rapid.Float64Range(-2, 2), func(v float64) string { return fmt.Sprint(v) }),
		rapid.SampledFrom([]string{"nan", "-inf", "1e15", `"`, "x", "1;2"}))
	rapid.Check(t, func(t *rapid.T) {
		input, rows := "x0,x1,r0,r1,d0\n", rapid.SliceOfN(rapid.SliceOfN(cell, 1, 6), 0, 60).Draw(t, "rows")
		for _, row := range rows {
			input += strings.Join(row, ",") + "\n"
		}
		replies := strings.Fields(runCommandLine(input, args...).stdout)[1:]
		if len(replies) != len(rows) {
			t.Fatalf("%d replies to %d rows", len(replies), len(rows))
		}
		for _, reply := range replies {
			parsePipeCommand(t, reply)
		}
	})
}

// BenchmarkPipe times the whole command on states at full precision that are already waiting to be read.
func BenchmarkPipe(b *testing.B) {
	const rows = 100_000
	args, input := buildCartPipeArguments(b), []byte("x0,x1\n")
	for i := range rows {
		sin, cos := math.Sincos(float64(i) / 20)
		input = fmt.Appendf(input, "%v,%v\n", 0.04*sin, 0.1*cos)
	}
	text := string(input)
	for b.Loop() {
		if run(args, strings.NewReader(text), io.Discard, io.Discard) != 0 {
			b.Fatal("the command failed")
		}
	}
	b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}
