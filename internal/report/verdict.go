package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/prodr/prodr/internal/metrics"
)

// Outcome says whether ProDR would help.
type Outcome string

// The outcomes, which are also the page's CSS classes.
const (
	Better    Outcome = "better"
	Uncertain Outcome = "uncertain"
	NoBetter  Outcome = "no-better"
	Refused   Outcome = "refused" // there is no prediction
)

// Verdict is the conclusion at the top of a report.
type Verdict struct {
	Outcome  Outcome
	Headline string
	Reasons  []string
}

// Comparison is the scores of one flight under three controllers.
type Comparison struct {
	Flown, LQR, ProDR metrics.Score // LQR is ProDR's feedback without its learner
	Low, High         float64       // the range of ProDR's RMS error over the model's uncertainty

	AssumedAxes        []string // those whose model was not identified
	AssumedFraction    float64  // of the flown squared error, on those axes
	IsReferenceAssumed bool     // the log has none, and is taken for a hover
}

const (
	// maxUsefulRatio is the largest ratio of two RMS errors that counts as a gain. A replay's own
	// error is of this order.
	maxUsefulRatio = 0.85
	// maxRoughnessRatio is the largest ratio of roughness that needs no mention.
	maxRoughnessRatio = 1.5
)

// NewRefusal returns the verdict on a log that gives no prediction.
func NewRefusal(cause error) Verdict {
	return Verdict{Refused, "This log cannot show whether ProDR would help.", []string{fmt.Sprintf("Cause: %v.", cause)}}
}

// ComputeVerdict judges a comparison. formatError formats an error with its unit.
func (c Comparison) ComputeVerdict(formatError func(float64) string) Verdict {
	flown, predicted := c.Flown.RMSError, c.ProDR.RMSError
	v := Verdict{Reasons: []string{fmt.Sprintf("The RMS error was %s as flown. For ProDR the model predicts %s, and %s to %s over its uncertainty.",
		formatError(flown), formatError(predicted), formatError(c.Low), formatError(c.High))}}
	// The worst case adds the flown error on the assumed axes, as if ProDR gained nothing there.
	worstCase := math.Hypot(c.High, math.Sqrt(c.AssumedFraction)*flown)
	switch {
	case c.IsReferenceAssumed && predicted < maxUsefulRatio*flown: // Commanded motion would count as the flown controller's error.
		v.Outcome, v.Headline = Uncertain, "ProDR might help, if the vehicle was meant to hold its position: the log has no reference."
	case !(min(predicted, c.Low) < maxUsefulRatio*flown):
		v.Outcome, v.Headline = NoBetter, "ProDR would not help on this flight."
	case !(worstCase < maxUsefulRatio*flown):
		v.Outcome, v.Headline = Uncertain, "ProDR might help, but the model is too uncertain to say."
	default:
		v.Outcome, v.Headline = Better, fmt.Sprintf("ProDR is predicted to lower the error by %.0f%%.", 100*(1-predicted/flown))
	}
	if c.AssumedAxes != nil {
		v.Reasons = append(v.Reasons, fmt.Sprintf("The log does not identify the response on %s, so there the model is assumed. With no gain there, the error would be up to %s.",
			strings.Join(c.AssumedAxes, ", "), formatError(worstCase)))
	}
	if !(predicted < maxUsefulRatio*c.LQR.RMSError) {
		reason := fmt.Sprintf("Learning adds little or nothing here: plain LQR with the same gains gives %s.", formatError(c.LQR.RMSError))
		if v.Outcome != NoBetter {
			reason += " The gain comes from the feedback, so retuning your controller may do as well."
		}
		v.Reasons = append(v.Reasons, reason)
	} else if c.LQR.RMSError < math.Sqrt(flown*predicted) && v.Outcome != NoBetter {
		v.Reasons = append(v.Reasons, fmt.Sprintf("Most of the gain needs no learning: plain LQR with the same gains gives %s.", formatError(c.LQR.RMSError)))
	}
	if ratio := c.ProDR.Roughness / c.Flown.Roughness; ratio > maxRoughnessRatio && c.Flown.Roughness > 0 {
		v.Reasons = append(v.Reasons, fmt.Sprintf("ProDR's commands would be %.1f times as rough as those flown.", ratio))
	}
	return v
}
