package forecast

// predictorVector has one entry for each of a channel's predictors. Its methods are unrolled,
// because a loop would double their cost.
type predictorVector [predictorCount]float64

func (v *predictorVector) dot(w *predictorVector) float64 {
	return (v[0]*w[0] + v[1]*w[1] + v[2]*w[2]) + (v[3]*w[3] + v[4]*w[4] + v[5]*w[5]) + (v[6]*w[6] + v[7]*w[7] + v[8]*w[8])
}

func (v *predictorVector) add(w *predictorVector) {
	v[0], v[1], v[2] = v[0]+w[0], v[1]+w[1], v[2]+w[2]
	v[3], v[4], v[5] = v[3]+w[3], v[4]+w[4], v[5]+w[5]
	v[6], v[7], v[8] = v[6]+w[6], v[7]+w[7], v[8]+w[8]
}

// addSquares adds the square of each entry of w, times weight.
func (v *predictorVector) addSquares(weight float64, w *predictorVector) {
	v[0], v[1], v[2] = v[0]+weight*w[0]*w[0], v[1]+weight*w[1]*w[1], v[2]+weight*w[2]*w[2]
	v[3], v[4], v[5] = v[3]+weight*w[3]*w[3], v[4]+weight*w[4]*w[4], v[5]+weight*w[5]*w[5]
	v[6], v[7], v[8] = v[6]+weight*w[6]*w[6], v[7]+weight*w[7]*w[7], v[8]+weight*w[8]*w[8]
}

// expertVector has one entry for each of a group's experts, of which the predictors are the first.
type expertVector [expertCount]float64

func (v *expertVector) getPredictors() *predictorVector { return (*predictorVector)(v[:]) }

func (v *expertVector) dot(w *expertVector) float64 {
	return v.getPredictors().dot(w.getPredictors()) + v[expertBlend]*w[expertBlend] + v[expertHinted]*w[expertHinted]
}
