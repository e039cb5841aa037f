// Package conformance holds stepup to things that it did not write, and to its own past: moto's Step
// Functions engine, AWS's Lambda emulator, botocore's model of the RDS API, the published JSON Schemas,
// and a golden file of each stored format. It has only tests. Those that need an outside program
// carry the build tag "external".
package conformance
