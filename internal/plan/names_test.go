package plan

import (
	"slices"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/stepup-rds/stepup/internal/database"
)

func TestANameStaysOneWordInACommand(t *testing.T) {
	for _, name := range []string{"app", "it's (x)", "a b; c", "$HOME", "a\nb"} {
		ref := database.Ref{Kind: database.KindCluster, Region: "us-east-1", ID: name}
		for _, command := range []string{
			DeleteCommand(ref), CreatedSnapshot(ref, name).Remove, CreatedGroup(database.Group{Kind: database.Options, Region: ref.Region, Name: name}).Remove,
		} {
			if words, err := shell.Fields(command, nil); err != nil || !slices.Contains(words, name) {
				t.Errorf("%s is read as %q, %v", command, words, err)
			}
		}
	}
}
