// Package speed holds the benchmarks of what stepup adds to RDS's own time, and of what that costs.
// One fails when it misses a bar in simulated time, counts or memory. Real time depends on the
// machine, so it is only reported. docs/speed.md has the figures.
package speed
