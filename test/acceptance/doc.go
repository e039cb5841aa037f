// Package acceptance holds only tests. They run the shipped definition and handlers against the
// simulated RDS, and judge each run by the simulator's own record as well as by its result.
package acceptance
