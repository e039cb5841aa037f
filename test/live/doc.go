// Package live tests the workflow, the command line and the simulator itself on real servers. Every
// claim about data is judged by querying the server. 'make livetest' runs it.
package live
