// Package prodr is the online learning inside ProDR-control (Baby and Wang,
// "Optimal Dynamic Regret in LQR Control", NeurIPS 2022): linear regression on
// delayed targets, with every prediction kept inside a safe set of policies.
//
// Each round predicts a vector q from the past disturbances w and pays
// ‖q − y‖²_Σ once the target y is known. A [Learner] proposes any q it likes.
// [ProDR] plays the nearest one that a policy of the [SafeSet] would have
// played, and adds a barrier to the learner's loss so that the projection costs
// no regret.
//
// Throughout the package:
//   - dx is the length of w, and du that of q;
//   - matrices in slices are flat and row-major;
//   - constructors check their arguments and allocate, and the methods called
//     each round do not allocate and expect slices of the right length;
//   - a slice that is returned or lent is valid until the next call;
//   - no type is safe for concurrent use.
package prodr
