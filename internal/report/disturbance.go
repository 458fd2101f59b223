package report

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// maxSampleCount bounds the memory of a [Disturbance]: 100 minutes at 50 Hz.
const maxSampleCount = 300_000

// Disturbance is one component of a recovered disturbance, as runs of evenly spaced samples.
type Disturbance struct {
	Name string
	Rate float64 // Hz

	runs        [][]float64
	lastTime    float64
	sampleCount int
}

// Add appends a sample. An interval other than one period starts a new run.
func (d *Disturbance) Add(time, value float64) {
	if d.sampleCount == maxSampleCount {
		return
	}
	if d.runs == nil || math.Abs((time-d.lastTime)*d.Rate-1) > 0.5 {
		d.runs = append(d.runs, nil)
	}
	last := &d.runs[len(d.runs)-1]
	*last, d.lastTime = append(*last, value), time
	d.sampleCount++
}

// ComputeSpectrum returns the one-sided power spectral density by Welch's method, without the mean.
// It returns nil if no run is long enough.
func (d *Disturbance) ComputeSpectrum() (frequencies, density []float64) {
	const minSegmentSize, maxSegmentSize = 16, 4096
	size := minSegmentSize
	for _, run := range d.runs {
		for size < maxSegmentSize && 8*size <= len(run) { // at least four disjoint segments
			size *= 2
		}
	}
	fft, taper := fourier.NewFFT(size), window.Hann(slices.Repeat([]float64{1}, size))
	power, segmentCount := make([]float64, size/2), 0.0
	for _, run := range d.runs {
		for start := 0; start+size <= len(run); start += size / 2 {
			segment := slices.Clone(run[start : start+size])
			floats.AddConst(-stat.Mean(segment, nil), segment)
			floats.Mul(segment, taper)
			for k, coefficient := range fft.Coefficients(nil, segment)[:size/2] {
				power[k] += math.Pow(cmplx.Abs(coefficient), 2)
			}
			segmentCount++
		}
	}
	for k := 1; k < size/2 && segmentCount > 0; k++ {
		frequencies = append(frequencies, float64(k)*d.Rate/float64(size))
		density = append(density, 2*power[k]/(segmentCount*d.Rate*floats.Dot(taper, taper)))
	}
	return frequencies, density
}

// Predictability describes a disturbance after it is averaged over the plant's response time, which
// removes what is too fast to cancel, and most sensor noise.
type Predictability struct {
	Mean, Deviation float64 // the constant part, and the standard deviation of the rest
	// Fraction is how much of the variance a linear forecast explains one response time ahead, on
	// data that it was not fitted to. It is NaN if there is too little data.
	Fraction float64
}

// ComputePredictability forecasts, from means over blocks of half the response time, the mean over
// the window that is centred responseTime seconds ahead.
func (d *Disturbance) ComputePredictability(responseTime float64) Predictability {
	const order = 12 // past blocks in a forecast
	blockSize := int(min(max(1, math.Round(responseTime*d.Rate/2)), maxSampleCount))
	var regressors, targets, windows []float64
	for _, run := range d.runs {
		var blocks []float64
		for start := 0; start+blockSize <= len(run); start += blockSize {
			blocks = append(blocks, stat.Mean(run[start:start+blockSize], nil))
		}
		for now := 0; now+2 < len(blocks); now++ {
			windows = append(windows, (blocks[now+1]+blocks[now+2])/2)
			if now >= order {
				regressors = append(append(regressors, blocks[now-order:now]...), 1)
				targets = append(targets, windows[len(windows)-1])
			}
		}
	}
	p := Predictability{Fraction: math.NaN()}
	p.Mean, p.Deviation = stat.PopMeanStdDev(windows, nil)
	if count := len(targets); count >= 8*order {
		meanSquare := crossValidate(mat.NewDense(count, order+1, regressors), mat.NewVecDense(count, targets))
		p.Fraction = max(0, 1-meanSquare/stat.PopVariance(targets, nil))
	}
	return p
}

// crossValidate returns the mean squared error of least squares that is fitted on each half of the rows and scored on the other.
func crossValidate(regressors *mat.Dense, targets *mat.VecDense) float64 {
	rowCount, columnCount := regressors.Dims()
	var squareSum float64
	halves := [2][2]int{{0, rowCount / 2}, {rowCount / 2, rowCount}}
	for i, training := range halves {
		var svd mat.SVD
		if !svd.Factorize(regressors.Slice(training[0], training[1], 0, columnCount), mat.SVDThin) {
			return math.NaN()
		}
		var weights, residual mat.VecDense
		svd.SolveVecTo(&weights, targets.SliceVec(training[0], training[1]), svd.Rank(1e-9))
		test := halves[1-i]
		residual.MulVec(regressors.Slice(test[0], test[1], 0, columnCount), &weights)
		residual.SubVec(&residual, targets.SliceVec(test[0], test[1]))
		squareSum += mat.Dot(&residual, &residual)
	}
	return squareSum / float64(rowCount)
}
