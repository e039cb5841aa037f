package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// NotProduction says what a database is, if an upgrade has made it or left it behind. Such a one
// may bear production's tags. Old blue goes by its name, since it outlasts its deployment.
func NotProduction(db database.Database, deployments []database.Deployment) (what string) {
	setAside := func(tags map[string]string) bool {
		_, tagged := tags[api.SetAsideTag]
		return tagged
	}
	switch {
	case strings.HasPrefix(db.ID, api.CopyPrefix):
		return "a rehearsal's copy"
	case strings.HasPrefix(db.ID, api.RestorePrefix):
		return "a revert's restore, which has not taken production's name"
	case setAside(db.Tags) || slices.ContainsFunc(db.Members, func(m database.Member) bool { return setAside(m.Tags) }):
		return "a database that a revert has set aside"
	case database.OldBlueName.MatchString(db.ID):
		return "the old blue of a blue/green deployment, by its name"
	case database.NamedGreen(db.Ref) && slices.ContainsFunc(deployments, func(d database.Deployment) bool {
		return !d.Switched() && (d.Target == db.ARN || slices.Contains(slices.Collect(maps.Values(d.Members)), db.ARN))
	}):
		return "the green of a blue/green deployment"
	}
	return ""
}

// checkProduction warns whoever has named such a database.
func (d *Draft) checkProduction() {
	if what := NotProduction(d.Database, d.Deployments); what != "" {
		d.Findings.Add(api.Warn(api.NotProduction, d.Database.ID, fmt.Sprintf("%s is %s.", d.Database.ID, what),
			"Check that this is the database you mean. Once upgraded, an old blue is no longer a way back."))
	}
}
