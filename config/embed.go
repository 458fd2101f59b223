// Package config embeds the shipped parameter files that programs use by default.
package config

import _ "embed"

// Quadrotor is the text of quadrotor.yaml.
//
//go:embed quadrotor.yaml
var Quadrotor []byte
