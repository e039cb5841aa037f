package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
)

// noteGreens remembers each cluster that one of stepup's deployments made from a cluster of the flight's.
func (f *flight) noteGreens(v view) {
	for _, d := range v.Deployments {
		blue, _ := v.cluster(idIn(d.Source))
		if green, found := v.cluster(idIn(d.Target)); found && strings.HasPrefix(d.Name, plan.Prefix) && f.owns(blue) && !slices.Contains(f.greens, green.ResourceID) {
			f.greens = append(f.greens, green.ResourceID)
		}
	}
}

func (f *flight) owns(c clusterView) bool {
	return c.Tags[flightTag] == f.name || idIn(c.Tags[api.CopyTag]) == f.name || slices.Contains(f.greens, c.ResourceID)
}

// checkOwnership fails unless the flight caused all that is in view, since a name alone proves nothing.
func (f *flight) checkOwnership(v view) error {
	for _, d := range v.Deployments {
		if !strings.HasPrefix(d.Name, plan.Prefix) {
			return fmt.Errorf("someone has made the blue/green deployment %s of it: delete that first", d.Name)
		}
	}
	for _, c := range v.Clusters {
		// RDS may not name a deployment's target until it is built. Only RDS deletes such a green, with its deployment.
		if strings.HasPrefix(c.ID, f.name+"-green-") && (len(v.Deployments) > 0 || c.Status == "deleting" && len(c.Instances) == 0) {
			continue
		}
		if !f.owns(c) {
			return fmt.Errorf("%s lacks the tag %s, so no flight created it", c.ID, flightTag)
		}
		for _, id := range c.Instances {
			if id != c.ID+"-1" && id != f.name+"-1" && !strings.HasPrefix(id, f.name+"-1-") {
				return fmt.Errorf("someone has added the instance %s to %s: delete that first", id, c.ID)
			}
		}
	}
	if !strings.HasPrefix(f.name, namePrefix) {
		return fmt.Errorf("the name of a flight begins with %s", namePrefix)
	}
	return nil
}
