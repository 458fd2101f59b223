package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/prodr/prodr/sim"
)

func (o *flyOptions) formatTitle() string {
	title := "Hover"
	if strings.EqualFold(o.trajectory, "steps") {
		title = "Steps"
	} else if !strings.EqualFold(o.trajectory, "hover") {
		title = "Figure of eight"
	}
	if o.load {
		title += " with a slung load"
	}
	if o.embedded != nil && o.embedded.model != sim.DefaultModel {
		title += fmt.Sprintf(", %s airframe of %.3g kg", o.embedded.model.Name, o.embedded.model.Mass)
	}
	return title + ", wind: " + filepath.Base(o.wind)
}

func (o *flyOptions) printResults(w io.Writer, flight sim.Flight, results []sim.Result) error {
	if o.json {
		scores := map[string]sim.Score{}
		for _, r := range results {
			scores[r.Name] = r.Score
		}
		return printJSON(w, scores)
	}
	text := fmt.Appendf(nil, "%s, seed %d, scored from %.4g s to %.5g s\n\n", o.formatTitle(), o.seed, flight.Settle, flight.Duration)
	text = fmt.Appendf(text, "%-14s %12s %12s %13s\n", "controller", "RMS error", "worst error", "roughness")
	for _, r := range results {
		text = fmt.Appendf(text, "%-14s %9.1f mm %9.1f mm %8.2f m/s³", sim.Label(r.Name), 1000*r.RMSError, 1000*r.MaxError, r.Roughness)
		if r.Crashed {
			text = append(text, "  CRASHED"...)
		}
		text = append(text, '\n')
	}
	_, err := w.Write(text)
	return err
}
