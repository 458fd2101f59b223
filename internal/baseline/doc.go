// Package baseline holds the controllers that ProDR is compared with, and the search that tunes them.
//
// The controllers are plain control laws: they take no configuration file and know no simulator.
package baseline
