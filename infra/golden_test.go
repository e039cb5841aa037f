package main

import "testing"

// The decoder refuses a field that it does not know, so a file that loads has lost nothing.
func TestTheGoldenConfigurationStillLoads(t *testing.T) {
	if _, err := loadConfig("../internal/conformance/testdata/v1/stack.json"); err != nil {
		t.Error(err)
	}
}
