package main

import "testing"

// Catching the bugs takes minutes, so this only keeps their edits in step with the code.
func TestEveryBugCanBePlanted(t *testing.T) {
	t.Chdir("../../..")
	for _, b := range bugs {
		if _, err := b.plant(t.TempDir()); err != nil {
			t.Errorf("%s: %v", b.name, err)
		}
	}
}
