package sim

import (
	"cmp"
	"math"
	"slices"

	"github.com/prodr/prodr/internal/baseline"
)

// tunedGains holds, by airframe and baseline, the output of `prodr bench --groups multirotor --tune`, in the
// order of the fields of [baseline.CascadeGains].
var tunedGains = map[string]map[string][9]float64{
	"micro": {
		INDI:       {13.09, 1.418, 19, 28, 1.8, 336.4, 1000, 1000, 0.27},
		SmoothINDI: {11.27, 1.2, 11.77, 23.78, 1.6, 77.81, 71.35, 380.5, 0.3},
		L1:         {11.42, 1.418, 19, 33.3, 1.8, 64.84, 118.9, 1000, 0},
	},
	"agile": {
		INDI:       {10.09, 0.9985, 30.27, 20.22, 0.7, 567.1, 168.2, 500, 0.5708},
		SmoothINDI: {7.634, 0.731, 9.899, 19.03, 0.4907, 64.84, 67.27, 51.87, 0.2121},
		L1:         {8.43, 1.137, 18, 28.59, 0.7, 17.68, 154.2, 169.7, 0},
	},
	"default": {
		INDI:       {9.659, 1.13, 28.54, 25.23, 0.9, 308.4, 128.4, 58.86, 0.2},
		SmoothINDI: {8.324, 0.7634, 9.899, 19.03, 0.7568, 42.04, 67.27, 28.28, 0.2121},
		L1:         {8.427, 0.9921, 24, 31.33, 0.8618, 32.42, 21.02, 32.1, 0},
	},
	"hexacopter": {
		INDI:       {9.514, 1.167, 22.63, 18.5, 1.1, 308.4, 198, 90.78, 0.4},
		SmoothINDI: {6.727, 0.8, 9, 15.56, 0.7778, 67.27, 84.85, 12, 0.3},
		L1:         {6.4, 1.329, 26.91, 20.17, 1.1, 70.71, 17.68, 64.19, 0},
	},
	"heavy": {
		INDI:       {7.451, 0.9, 15.46, 15, 1.2, 218.1, 1000, 50.45, 0.4757},
		SmoothINDI: {5.657, 0.8, 9, 15.56, 1.009, 33.64, 60, 16.97, 0.075},
		L1:         {6.225, 0.9815, 15.46, 16.36, 1.2, 59.46, 237.8, 65.43, 0},
	},
}

// GetTunedGains returns the gains of INDI, SmoothINDI or L1 for an entry of Models, and true. For any other
// model it returns those of the entry with the nearest motor lag, as a start for a search, and false.
func GetTunedGains(name string, model *Model) (gains baseline.CascadeGains, exact bool) {
	nearest := model
	if exact = slices.Contains(Models, model); !exact {
		nearest = slices.MinFunc(Models[1:], func(a, b *Model) int {
			return cmp.Compare(math.Abs(a.MotorLag-model.MotorLag), math.Abs(b.MotorLag-model.MotorLag))
		})
	}
	g := tunedGains[nearest.Name][name]
	return baseline.CascadeGains{
		PositionFrequency: g[0], PositionDamping: g[1], VerticalFrequency: g[2], AttitudeFrequency: g[3], AttitudeDamping: g[4],
		LateralCutoff: g[5], VerticalCutoff: g[6], TorqueCutoff: g[7], AccelerationGain: g[8],
	}, exact
}
