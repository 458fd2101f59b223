package forecast

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// sinusoidTracker fits a constant plus one sinusoid to a channel's last few samples. It has
// three unknowns and no filter to settle, so after a start or a change of regime
// it converges long before the forecasters are.
//
// Such a signal's increment changes by a = −ω²(z − c) each round. With v the next
// increment and a its change now, the increment n rounds back was
//
//	δ = v − n·a + J·ω²,   J = Σ (z − z_now) over the last n samples,
//
// which is linear in the unknowns. The fields are the weighted sums of its normal
// equations.
type sinusoidTracker struct {
	one, n, nn, j, nj, jj, d, nd, jd float64

	v, a       float64
	tableIndex float64 // of ω in the table
}

// tableSize is how many frequencies a [sinusoidTable] has, evenly from zero up.
const tableSize = 24

// observe takes an increment and fits again. noise is the mean squared error.
func (t *sinusoidTracker) observe(b *filterBank, delta, weight, noise float64) {
	// Every earlier row's J moves by −nδ, and then its n by one.
	forgettingFactor := b.sinusoidForgettingFactor
	jj, nj, j, jd := t.jj+delta*(delta*t.nn-2*t.nj), t.nj-delta*t.nn, t.j-delta*t.n, t.jd-delta*t.nd
	wd := weight*delta + subnormalGuard
	t.jj, t.nj, t.j, t.jd = forgettingFactor*jj+subnormalGuard, forgettingFactor*(nj+j)+subnormalGuard, forgettingFactor*j+subnormalGuard, forgettingFactor*jd+subnormalGuard
	t.nn, t.n, t.one = forgettingFactor*(t.nn+2*t.n+t.one)+weight, forgettingFactor*(t.n+t.one)+weight, forgettingFactor*t.one+weight
	t.nd, t.d = forgettingFactor*(t.nd+t.d)+wd, forgettingFactor*t.d+wd

	// Eliminate v and a, solve for ω² within the table, and substitute back.
	one, nn := t.one+b.sinusoidRidge[0], t.nn+b.sinusoidRidge[1]
	inverse := 1 / (one*nn - t.n*t.n)
	vj, aj := inverse*(nn*t.j-t.n*t.nj), inverse*(one*t.nj-t.n*t.j)
	vd, ad := inverse*(nn*t.d-t.n*t.nd), inverse*(one*t.nd-t.n*t.d)
	prior := b.sinusoidRidge[2] * noise
	squared := (t.jd - vd*t.j - ad*t.nj + prior*b.priorSquaredFrequency) / (t.jj - vj*t.j - aj*t.nj + prior)
	squared = fastMin(fastMax(squared, 0), b.maxFrequency*b.maxFrequency)
	t.v, t.a = vd-squared*vj, squared*aj-ad
	t.tableIndex = math.Sqrt(squared) * b.tableScale
}

// sinusoidTable holds, for each frequency, what v and what a add to one input's target.
type sinusoidTable [tableSize + 1][2]float64

// sumForecast returns what the tracked sinusoid adds to the target.
func (t *sinusoidTracker) sumForecast(table *sinusoidTable) float64 {
	i := min(uint(t.tableIndex), tableSize-1)
	fraction, low, high := t.tableIndex-float64(i), &table[i], &table[i+1]
	return t.v*(low[0]+fraction*(high[0]-low[0])) + t.a*(low[1]+fraction*(high[1]-low[1]))
}

// computeSinusoidResponses returns the matrices that take an increment's p (see [forecastSum]) to
// each entry of a table. A sinusoid's increments obey δ[i+2] = (2 − ω²)δ[i+1] − δ[i], so
//
//	Σ_i Fⁱ δ[i] = (I − (2 − ω²)F + F²)⁻¹ ((I − F)v + F a).
//
// F is damped slightly, because a sinusoid fitted to few samples may not persist.
func computeSinusoidResponses(c, f *mat.Dense, b *filterBank) (responses [tableSize + 1][2]*mat.Dense, err error) {
	n, _ := f.Dims()
	var damped, complement, polynomial mat.Dense
	damped.Scale(math.Exp(-hyperparameters.sinusoidDamping/b.tau), f)
	complement.Sub(linalg.Identity(n), &damped)
	square := linalg.Product(&complement, &complement)
	for i := range responses {
		omega := float64(i) / b.tableScale
		polynomial.Scale(omega*omega, &damped)
		polynomial.Add(&polynomial, square)
		rows := linalg.SolveDense(polynomial.T(), c.T())
		if rows == nil {
			return responses, errUnstableTransition
		}
		responses[i] = [2]*mat.Dense{linalg.Product(rows.T(), &complement), linalg.Product(rows.T(), &damped)}
	}
	return responses, nil
}

// buildSinusoidTables returns a table for each input, for the increment's p.
func buildSinusoidTables(responses *[tableSize + 1][2]*mat.Dense, p []float64) []sinusoidTable {
	du, _ := responses[0][0].Dims()
	tables := make([]sinusoidTable, du)
	for j := range tables {
		for i, r := range responses {
			tables[j][i] = [2]float64{linalg.Dot(p, r[0].RawRowView(j)), linalg.Dot(p, r[1].RawRowView(j))}
		}
	}
	return tables
}
