package database

import (
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

var (
	identifierShape = regexp.MustCompile(`^[a-z][a-z0-9._:-]{0,254}$`)
	regionShape     = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d{1,2}$`)
)

// IsIdentifier reports whether text, in lower case, could name a database or a group.
func IsIdentifier(text string) bool { return identifierShape.MatchString(text) }

// IsRegion reports whether text has the form of a region's name.
func IsRegion(text string) bool { return regionShape.MatchString(text) }

// ParseARN splits the ARN of a global database, a cluster or an instance.
func ParseARN(s string) (Ref, bool) {
	parsed, err := arn.Parse(s)
	resource, id, _ := strings.Cut(parsed.Resource, ":")
	kind, known := map[string]Kind{"global-cluster": KindGlobal, "cluster": KindCluster, "db": KindInstance}[resource]
	regionFits := kind == KindGlobal && parsed.Region == "" || regionShape.MatchString(parsed.Region)
	if err != nil || parsed.Service != "rds" || !known || !regionFits || !identifierShape.MatchString(id) {
		return Ref{}, false
	}
	return Ref{Kind: kind, ID: id, Region: parsed.Region, ARN: s}, true
}
