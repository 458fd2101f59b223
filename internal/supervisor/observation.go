package supervisor

// Observation is what [Authority] is told on each step.
type Observation struct {
	Interval float64 // since the last step
	// Cost is the step's, plus the change in CostToGo, which is plain LQR's. A state's decay therefore
	// costs nothing, and its growth counts at once. CostToGo is +Inf while the feedback is limited.
	Cost, CostToGo float64
	// Transient is cost-to-go that an initial state or a step in the reference has added, times Interval.
	Transient float64
	// ExogenousCost is plain LQR's steady cost under the part of the residual that is certainly a disturbance.
	ExogenousCost float64
	Persistence   float64 // see [ModelEvidence.GetPersistence]
	ProbeSize     float64 // see [ModelEvidence.GetProbeSize]

	// DifferenceSize is the squared Σ-norm of the last learned command less plain LQR's, before any bound.
	DifferenceSize float64

	// See [SectorTest].
	ExogenousRatio         float64
	IsDriven, IsResponsive bool
	// HasSetpoint says that there is a reference to approach, which must be reached through a dead zone too.
	HasSetpoint bool

	Response Response
	IsStuck  bool // see [StictionDetector]
	// IsInstant says that the model has no lag, delay or rate cost, so that one step can probe it.
	IsInstant bool
	Model     ModelStatus
	// PassedCheck says that identification has just found the command to have its modelled effect.
	PassedCheck bool
	// IsFutile says that there is nothing to learn: the residual is white, or the sensors would not resolve plain LQR's error.
	IsFutile bool
	// Harmful says that another monitor has found the learner at fault.
	Harmful bool
}

// ModelStatus is how far the model can be relied on.
type ModelStatus int

// The statuses.
const (
	ModelUntested  ModelStatus = iota
	ModelPlausible             // it may pass its next test, which is worth waiting for
	ModelConfirmed             // it has just passed one
	ModelDoubted               // it is known to be inexact, or cannot be tested
	ModelAssumed               // the learner must not be put on trial
)
