package identify

import (
	"fmt"
	"math"
	"strings"

	"github.com/prodr/prodr/flightlog"
)

// getNames returns the log's own names, or default ones for a result that was decoded from JSON.
func (r *Result) getNames() channelNames {
	if r.names.commands != nil {
		return r.names
	}
	return getChannelNames(&flightlog.Log{Layout: flightlog.Layout{States: len(r.Checks), Inputs: len(r.Inputs), Quadrotor: r.Quadrotor}})
}

// InputName returns the name of an entry of [Result.Inputs].
func (r *Result) InputName(input int) string { return r.getNames().commands[input] }

// StateName returns the name of the state of a [Check].
func (r *Result) StateName(state int) string { return r.getNames().states[state] }

// String formats the result as text. It omits the figures of rejected inputs.
func (r *Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Fitted %.0f s at %.4g Hz.\n\n", r.Fitted+r.HeldOut, r.Rate)
	if !r.Quadrotor && r.Err() == nil {
		r.writeLinearModel(&text)
	}
	if names := r.getNames().states; r.Quadrotor && names[0] != "x" {
		fmt.Fprintf(&text, "The axes x, y and z are the log's %s.\n", strings.Join(names[:axisCount], ", "))
	}
	for j, in := range r.Inputs {
		fmt.Fprintf(&text, "%-3s %s\n", r.InputName(j), r.formatInput(in))
	}
	fmt.Fprintf(&text, "\nFit of each change over %.2g s, on %.0f s held out (100%% is perfect):\n", r.Horizon, r.HeldOut)
	for _, c := range r.Checks {
		if len(c.Time) > 0 {
			fmt.Fprintf(&text, "%4.0f%%  %s\n", 100*max(c.Fit, -9.99), r.StateName(c.State))
		}
	}
	return text.String()
}

func (r *Result) writeLinearModel(text *strings.Builder) {
	stateCount := len(r.B) / len(r.Inputs)
	text.WriteString(formatMatrix("A", r.A, r.AUncertainty, stateCount) + formatMatrix("B", r.B, r.BUncertainty, len(r.Inputs)))
	if r.C != nil {
		loggedCount := len(r.C) / stateCount
		fmt.Fprintf(text, "Of these %d states the log has the first %d; model.c selects them.\n", stateCount, loggedCount)
		fmt.Fprintf(text, "The response is known to ±%.0f%% from %.2g to %.2g Hz.\n\n", 100*maxResponseError, r.Band[0], r.Band[1])
	}
	if pole := r.A[0]; stateCount == 1 && pole > 0 && pole+r.AUncertainty[0] < 1 {
		fmt.Fprintf(text, "Time constant %.3g s; static gain", -1/(r.Rate*math.Log(pole)))
		for _, b := range r.B {
			fmt.Fprintf(text, " %.3g", b/(1-pole))
		}
		text.WriteString("\n\n")
	}
}

func (r *Result) formatInput(in Input) string {
	if !in.IsAccepted() {
		return "not identified: " + in.RejectionReason
	}
	if in.ResponseUncertainty == 0 {
		return "no lag or delay found"
	}
	response := in.Lag + in.Delay
	text := fmt.Sprintf("lag %3.0f ms + delay %3.0f ms = %3.0f ± %.0f ms", 1000*in.Lag, 1000*in.Delay, 1000*response, math.Ceil(1000*in.ResponseUncertainty))
	if response >= 1 {
		text = fmt.Sprintf("lag %.1f s + delay %.1f s = %.1f ± %.1f s", in.Lag, in.Delay, response, math.Ceil(10*in.ResponseUncertainty)/10)
	}
	if r.Quadrotor {
		text = fmt.Sprintf("gain %.2f ± %.2f   %s", in.Gain, math.Ceil(100*in.GainUncertainty)/100, text)
	}
	if in.Source != "" && in.Source != SourceVelocity {
		text += "   from the " + in.Source
	}
	return text
}

func formatMatrix(name string, entries, uncertainties []float64, columnCount int) string {
	text := name + " =\n"
	for i, x := range entries {
		text += fmt.Sprintf("  %10.5g ± %-7.1g", x, uncertainties[i])
		if (i+1)%columnCount == 0 {
			text = strings.TrimRight(text, " ") + "\n"
		}
	}
	return text + "\n"
}
