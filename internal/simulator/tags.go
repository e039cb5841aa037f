package simulator

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTags        = 50
	maxKeyLength   = 128
	maxValueLength = 256
)

// tagText leaves out commas, quotes and braces: a tag cannot hold JSON.
var tagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)

type tagXML struct{ Key, Value string }

func tagsXML(tags map[string]string) []tagXML {
	return mapped(slices.Sorted(maps.Keys(tags)), func(key string) tagXML { return tagXML{key, tags[key]} })
}

func (q *request) tags() (map[string]string, error) {
	tags := map[string]string{}
	for _, item := range q.items("Tags", "Tag") {
		key, value := q.Get(item+".Key"), q.Get(item+".Value")
		if key == "" || utf8.RuneCountInString(key) > maxKeyLength || strings.HasPrefix(key, "aws:") || strings.HasPrefix(key, "rds:") ||
			utf8.RuneCountInString(value) > maxValueLength || !tagText.MatchString(key+value) {
			return nil, refuse(codeValue, "The tag %q is not valid. Keys have up to %d characters and no aws: or rds: prefix, and values up to %d. "+
				"Both may only contain unicode letters, digits, whitespace, or these symbols: _ . : / = + - @", key, maxKeyLength, maxValueLength)
		}
		tags[key] = value
	}
	return tags, checkTagCount(tags)
}

func checkTagCount(tags map[string]string) error {
	if len(tags) > maxTags {
		return refuse(codeValue, "A resource can have at most %d tags.", maxTags)
	}
	return nil
}

// taggedResource returns the live tags of what ResourceName names.
func (r *RDS) taggedResource(req *request) (map[string]string, error) {
	name := req.Get("ResourceName")
	parts := strings.SplitN(name, ":", 7)
	if len(parts) < 7 || !fits(parts[3], req.region) {
		return nil, refuse(codeValue, "Invalid resource name: %s", name)
	}
	if g := first(r.globals, func(g *global) bool { return fits(name, g.arn()) }); g != nil {
		return g.tags, nil
	}
	if db := first(r.databases, func(db *database) bool { return db.is(name) }); db != nil {
		return db.tags, nil
	}
	if g := first(r.groups, func(g *group) bool { return fits(name, g.arn()) }); g != nil {
		return g.tags, nil
	}
	if s := first(r.snapshots, func(s *snapshot) bool { return fits(name, s.arn()) }); s != nil {
		return s.Tags, nil
	}
	if d := first(r.deployments, func(d *deployment) bool { return fits(name, d.arn()) }); d != nil {
		return d.tags, nil
	}
	if code, ok := notFoundCodes[parts[5]]; ok {
		return nil, refuse(code, "%s not found.", parts[6])
	}
	return nil, refuse(codeValue, "Unable to find the resource %s", name)
}

var notFoundCodes = map[string]string{
	"db": "DBInstanceNotFound", "cluster": "DBClusterNotFoundFault", "snapshot": "DBSnapshotNotFound",
}

func (r *RDS) listTags(req *request) (any, error) {
	tags, err := r.taggedResource(req)
	return struct {
		Tags []tagXML `xml:"TagList>Tag"`
	}{tagsXML(tags)}, err
}

func (r *RDS) addTags(req *request) (any, error) {
	tags, err := r.taggedResource(req)
	if err != nil {
		return nil, err
	}
	added, err := req.tags()
	if err != nil {
		return nil, err
	}
	merged := ownCopy(tags)
	maps.Copy(merged, added)
	if err := checkTagCount(merged); err != nil {
		return nil, err
	}
	maps.Copy(tags, added)
	return noResult{}, nil
}

func (r *RDS) removeTags(req *request) (any, error) {
	tags, err := r.taggedResource(req)
	for _, key := range req.list("TagKeys", "member") {
		delete(tags, key)
	}
	return noResult{}, err
}
