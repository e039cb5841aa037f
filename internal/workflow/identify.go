package workflow

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
)

// Identify refuses a name that does not mean exactly one whole database.
func Identify(subject database.Ref, found rds.Discovery) api.Findings {
	var arns []string
	for _, match := range found.Matches {
		arns = append(arns, match.ARN)
	}
	switch {
	case len(arns) == 0:
		return api.Findings{api.Block(api.DatabaseNotFound, subject.ID,
			fmt.Sprintf("This account has no database %s in %s.", cmp.Or(subject.ARN, subject.ID), subject.Region),
			"Check the identifier, the account, and the region, which the request's region field sets.")}
	case len(arns) > 1:
		return api.Findings{api.Block(api.DatabaseAmbiguous, subject.ID,
			fmt.Sprintf("%s names more than one thing: %s.", subject.ID, strings.Join(arns, " and ")),
			"Give the ARN of the one you mean.", arns...)}
	case found.Whole != nil:
		whole := cmp.Or(found.Whole.ARN, found.Whole.ID)
		return api.Findings{api.Block(api.DatabaseIsMember, subject.ID,
			fmt.Sprintf("%s is a member of %s, and members are upgraded together.", subject.ID, found.Whole.ID),
			fmt.Sprintf("Name this database instead: %s.", whole), whole)}
	case found.Unsearched != nil:
		return api.Findings{Skipped(subject.ID, "whether a database of another kind has the same name", found.Unsearched)}
	}
	return nil
}
