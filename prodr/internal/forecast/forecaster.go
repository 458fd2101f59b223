package forecast

import (
	"github.com/prodr/prodr/internal/linalg"
)

const triangleSize = featureCount * (featureCount + 1) / 2

// moments are weighted sums over samples: the lower triangle of Σ s sᵀ, row after
// row, and then Σ s δ.
type moments [triangleSize + featureCount]float64

// add takes one sample. It is unrolled because it is the step's largest cost.
func (m *moments) add(s *featureVector, delta, weight float64) {
	s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
	x := weight * s0
	m[0] += x * s0
	x = weight * s1
	m[1], m[2] = m[1]+x*s0, m[2]+x*s1
	x = weight * s2
	m[3], m[4], m[5] = m[3]+x*s0, m[4]+x*s1, m[5]+x*s2
	x = weight * s3
	m[6], m[7], m[8], m[9] = m[6]+x*s0, m[7]+x*s1, m[8]+x*s2, m[9]+x*s3
	x = weight * s4
	m[10], m[11], m[12], m[13], m[14] = m[10]+x*s0, m[11]+x*s1, m[12]+x*s2, m[13]+x*s3, m[14]+x*s4
	x = weight * s5
	m[15], m[16], m[17] = m[15]+x*s0, m[16]+x*s1, m[17]+x*s2
	m[18], m[19], m[20] = m[18]+x*s3, m[19]+x*s4, m[20]+x*s5
	x = weight * s6
	m[21], m[22], m[23], m[24] = m[21]+x*s0, m[22]+x*s1, m[23]+x*s2, m[24]+x*s3
	m[25], m[26], m[27] = m[25]+x*s4, m[26]+x*s5, m[27]+x*s6
	x = weight * s7
	m[28], m[29], m[30], m[31] = m[28]+x*s0, m[29]+x*s1, m[30]+x*s2, m[31]+x*s3
	m[32], m[33], m[34], m[35] = m[32]+x*s4, m[33]+x*s5, m[34]+x*s6, m[35]+x*s7
	x = weight * delta
	m[36], m[37], m[38], m[39] = m[36]+x*s0, m[37]+x*s1, m[38]+x*s2, m[39]+x*s3
	m[40], m[41], m[42], m[43] = m[40]+x*s4, m[41]+x*s5, m[42]+x*s6, m[43]+x*s7
}

// forecaster fits a channel's next increment, δ ≈ θᵀs, by ridge regression with
// exponential forgetting. With θ = 0 it is the observer that repeats the last sample.
type forecaster struct {
	moments moments
	theta   featureVector
}

// subnormalGuard keeps sums that decay under a constant signal out of the subnormal
// numbers, on which processors are slow.
const subnormalGuard = 1e-250

// accumulateMoments forgets by a factor e^−age, and adds the newest samples.
func (f *forecaster) accumulateMoments(newest *moments, age float64) {
	forgettingFactor := approximateDecay(age)
	for i := range f.moments {
		f.moments[i] = forgettingFactor*f.moments[i] + newest[i] + subnormalGuard
	}
}

// fit solves for the first size entries of θ.
func (f *forecaster) fit(size int, ridge *featureVector, scale float64) {
	system := [triangleSize]float64(f.moments[:triangleSize])
	f.theta = featureVector{}
	copy(f.theta[:size], f.moments[triangleSize:])
	for i := range size {
		index := i * (i + 3) / 2
		system[index] += 1e-10*system[index] + scale*ridge[i]
	}
	if !linalg.SolveSymmetric(system[:], f.theta[:size]) {
		f.theta = featureVector{}
	}
}
