package simulator

import (
	"cmp"
	"slices"
	"time"
)

const eventRetention = 14 * day

type event struct {
	// The source is kept by name, so an event stays with the name through a renaming.
	kind              Kind
	id, region, arn   string
	date, visibleFrom time.Time
	category, message string
}

func (r *RDS) emit(db *database, category, message string) {
	r.report(db, Event{Message: message, Category: category})
}

func (r *RDS) report(db *database, e Event) {
	r.deliver(r.eventOf(db, e))
}

func (r *RDS) announce(d *deployment, message string) {
	r.deliver(event{kind: KindDeployment, id: d.id, region: d.region, arn: d.arn(), date: r.now, message: message})
}

// deliver publishes a new event, as far as RDS's best effort goes.
func (r *RDS) deliver(e event) {
	if !r.switches.EventsMissing {
		e.visibleFrom = r.now.Add(time.Duration(r.switches.EventDelay))
		r.events = append(r.events, e)
	}
}

func (r *RDS) remember(db *database, e Event) {
	r.events = append(r.events, r.eventOf(db, e))
}

func (r *RDS) eventOf(db *database, e Event) event {
	return event{
		kind: db.kind, id: db.id, region: db.region, arn: db.arn(),
		date: r.now.Add(-time.Duration(e.Ago)), category: e.Category, message: e.Message,
	}
}

type eventXML struct {
	SourceIdentifier, SourceType, SourceArn, Date, Message string
	Categories                                             []string `xml:"EventCategories>EventCategory"`
}

func (r *RDS) describeEvents(req *request) (any, error) {
	from, until, err := r.eventPeriod(req)
	if err != nil {
		return nil, err
	}
	if req.Has("SourceIdentifier") && !req.Has("SourceType") {
		return nil, refuse(codeCombination, "Cannot specify source identifier without source type")
	}
	if sourceType := req.Get("SourceType"); sourceType != "" && !slices.Contains(eventSourceTypes, sourceType) {
		return nil, refuse(codeValue, "Invalid event source type: %s", sourceType)
	}
	categories := req.list("EventCategories", "EventCategory")
	found := where(r.events, func(e event) bool {
		return e.region == req.region && req.wants("SourceType", string(e.kind)) && req.wants("SourceIdentifier", e.id) &&
			!e.date.Before(from) && !e.date.After(until) && !e.visibleFrom.After(r.now) &&
			(len(categories) == 0 || slices.Contains(categories, e.category))
	})
	slices.SortStableFunc(found, func(a, b event) int { return a.date.Compare(b.date) })
	if r.switches.EventsNewestFirst {
		slices.Reverse(found)
	}
	found, marker, err := page(r, req, found, usualPageLimit)
	return struct {
		Marker string     `xml:",omitempty"`
		Events []eventXML `xml:"Events>Event"`
	}{marker, mapped(found, func(e event) eventXML {
		return eventXML{e.id, string(e.kind), e.arn, timestamp(e.date), e.message, pick(e.category == "", nil, []string{e.category})}
	})}, err
}

// There is no source type for global databases.
var eventSourceTypes = []string{
	"db-instance", "db-cluster", "db-snapshot", "db-cluster-snapshot", "db-parameter-group", "db-security-group",
	"custom-engine-version", "db-proxy", "blue-green-deployment", "db-shard-group", "zero-etl",
}

// eventPeriod is the last hour, unless the request says otherwise.
func (r *RDS) eventPeriod(req *request) (from, until time.Time, err error) {
	minutes, err := req.number("Duration")
	if err != nil {
		return from, until, err
	}
	if until, err = req.time("EndTime", r.now); err != nil {
		return from, until, err
	}
	from, err = req.time("StartTime", until.Add(-time.Duration(cmp.Or(minutes, 60))*time.Minute))
	if oldest := r.now.Add(-eventRetention); from.Before(oldest) {
		from = oldest
	}
	return from, until, err
}

func (q *request) time(name string, fallback time.Time) (time.Time, error) {
	if !q.Has(name) {
		return fallback, nil
	}
	t, err := time.Parse(time.RFC3339, q.Get(name))
	if err != nil {
		return t, refuse(codeValue, "Invalid value %s for %s.", q.Get(name), name)
	}
	return t, nil
}
