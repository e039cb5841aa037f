package simulator

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A request is one call.
type request struct {
	url.Values
	id, action, region string
	cloudWatch         bool
	// setOff collects the queued changes that the call applied.
	setOff []string
}

func (q *request) read(httpReq *http.Request) error {
	if httpReq.Header.Get("Smithy-Protocol") == cborProtocol {
		return q.readCBOR(httpReq)
	}
	err := httpReq.ParseForm()
	q.Values, q.action = httpReq.Form, httpReq.Form.Get("Action")
	if err != nil {
		return refuse("MalformedQueryString", "The request is not a form: %v", err)
	}
	return nil
}

func (q *request) flag(name string) bool { return strings.EqualFold(q.Get(name), "true") }

func (q *request) require(names ...string) error {
	for _, name := range names {
		if q.Get(name) == "" {
			return refuse(codeValue, "The parameter %s must be provided and must not be blank.", name)
		}
	}
	return nil
}

// number reads an integer parameter, which is zero when absent.
func (q *request) number(name string) (int, error) {
	if !q.Has(name) {
		return 0, nil
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil || n < 0 {
		return 0, refuse(codeValue, "Invalid value %s for %s.", q.Get(name), name)
	}
	return n, nil
}

// decimal reads a number that may have a fraction, and is zero when absent or malformed.
func (q *request) decimal(name string) float64 {
	n, _ := strconv.ParseFloat(q.Get(name), 64)
	return n
}

// wants reports whether an optional parameter is absent or names value.
func (q *request) wants(name, value string) bool {
	return q.Get(name) == "" || strings.EqualFold(q.Get(name), value)
}

// items returns the key of each item of a list, such as "Tags.Tag.1". Clients
// differ in what they call an item, and RDS takes "member" for any.
func (q *request) items(list, item string) []string {
	var keys []string
	for _, name := range []string{item, "member"} {
		for n := 1; ; n++ {
			key := list + "." + name + "." + strconv.Itoa(n)
			if !q.hasUnder(key) {
				break
			}
			keys = append(keys, key)
		}
		if keys != nil {
			break
		}
	}
	return keys
}

func (q *request) hasUnder(prefix string) bool {
	for key := range q.Values {
		if key == prefix || strings.HasPrefix(key, prefix+".") {
			return true
		}
	}
	return false
}

func (q *request) list(list, item string) []string { return mapped(q.items(list, item), q.Get) }

type filters map[string][]string

func (q *request) filters(known ...string) (filters, error) {
	found := filters{}
	for _, key := range q.items("Filters", "Filter") {
		name := q.Get(key + ".Name")
		if !slices.Contains(known, name) {
			return nil, refuse(codeValue, "Unrecognized filter name: %s", name)
		}
		found[name] = q.list(key+".Values", "Value")
	}
	return found, nil
}

// pass reports whether the filter is absent or lists one of the spellings.
func (f filters) pass(name string, spellings ...string) bool {
	values, ok := f[name]
	return !ok || slices.ContainsFunc(values, func(value string) bool {
		return slices.ContainsFunc(spellings, func(s string) bool { return strings.EqualFold(s, value) })
	})
}

// Most calls take up to 100 records a page; a few take more.
const (
	usualPageLimit = 100
	largePageLimit = 1000
)

// page cuts out the page that the request asks for, and returns the next Marker.
func page[T any](r *RDS, q *request, items []T, limit int) ([]T, string, error) {
	size := usualPageLimit
	if q.Has("MaxRecords") {
		var err error
		if size, err = q.number("MaxRecords"); err != nil || size < 20 || size > limit {
			return nil, "", refuse(codeValue, "Invalid value %s for MaxRecords. Must be between 20 and %d", q.Get("MaxRecords"), limit)
		}
	}
	if r.switches.PageSize > 0 {
		size = min(size, r.switches.PageSize)
	}

	// A marker is "next-OFFSET", or "full-OFFSET" after an empty page.
	state, offset := "next", 0
	if marker := q.Get("Marker"); marker != "" {
		var digits string
		var err error
		state, digits, _ = strings.Cut(marker, "-")
		if offset, err = strconv.Atoi(digits); err != nil || offset < 0 {
			return nil, "", refuse(codeValue, "Invalid marker: %s", marker)
		}
	}
	if r.switches.EmptyPages && state == "next" && !q.namesOneResource() {
		return nil, "full-" + strconv.Itoa(offset), nil
	}
	items = items[min(offset, len(items)):]
	if len(items) <= size {
		return items, "", nil
	}
	return items[:size], "next-" + strconv.Itoa(offset+size), nil
}

// namesOneResource tells a look-up, which is never paged, from a listing.
func (q *request) namesOneResource() bool {
	return q.Get(lookupParameters[q.action]) != ""
}

var lookupParameters = map[string]string{
	"DescribeGlobalClusters":           "GlobalClusterIdentifier",
	"DescribeDBClusters":               "DBClusterIdentifier",
	"DescribeDBInstances":              "DBInstanceIdentifier",
	"DescribeDBClusterSnapshots":       "DBClusterSnapshotIdentifier",
	"DescribeDBSnapshots":              "DBSnapshotIdentifier",
	"DescribeDBParameterGroups":        "DBParameterGroupName",
	"DescribeDBClusterParameterGroups": "DBClusterParameterGroupName",
	"DescribeOptionGroups":             "OptionGroupName",
	"DescribeBlueGreenDeployments":     "BlueGreenDeploymentIdentifier",
}
