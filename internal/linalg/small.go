package linalg

// Dot returns the inner product of a with the first entries of b. For a few entries it is faster
// than a call into assembly.
func Dot(a, b []float64) float64 {
	var sum float64
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// Subtract sets the first entries of dst to a minus the first entries of b.
func Subtract(dst, a, b []float64) {
	dst, b = dst[:len(a)], b[:len(a)]
	for i, x := range a {
		dst[i] = x - b[i]
	}
}

// UpdateMeans moves each running mean towards its sample, by the fraction filterGain.
func UpdateMeans(means, samples []float64, filterGain float64) {
	means = means[:len(samples)]
	for i, x := range samples {
		means[i] += filterGain*(x-means[i]) + SubnormalGuard
	}
}

// MulSquare sets dst to the product of the n×n matrices a and b, which it must not overlap.
func MulSquare(dst, a, b []float64, n int) {
	clear(dst)
	for i := range n {
		row := dst[i*n:][:n]
		for k, factor := range a[i*n:][:n] {
			if factor != 0 {
				for j, x := range b[k*n:][:len(row)] {
					row[j] += factor * x
				}
			}
		}
	}
}
