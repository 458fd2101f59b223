// Package bench measures ProDR, with default settings, against baselines that are
// swept and taken at their best for each scenario.
//
// Every scenario is a linear plant with one input, flown for 120 s several
// times over. A seed draws its frequencies, amplitudes and noise, so another seed
// is another set of scenarios, and the same seed gives the same figures.
package bench
