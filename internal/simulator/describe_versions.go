package simulator

import (
	"slices"
	"strconv"
)

type featuresXML struct {
	SupportsGlobalDatabases      bool
	SupportsParallelQuery        bool
	SupportsBabelfish            bool
	SupportsLimitlessDatabase    bool
	SupportsLocalWriteForwarding bool
	SupportsIntegrations         bool
	SupportedEngineModes         []string `xml:"SupportedEngineModes>member"`
}

type engineVersionXML struct {
	Engine, EngineVersion, MajorEngineVersion string
	DBParameterGroupFamily, Status            string
	*featuresXML
	Targets []upgradeTargetXML `xml:"ValidUpgradeTarget>UpgradeTarget"`
}

type upgradeTargetXML struct {
	Engine, EngineVersion, Description string
	AutoUpgrade, IsMajorVersionUpgrade bool
	*featuresXML
}

// features is nil outside Aurora, where RDS leaves the flags out.
func (v *engineVersion) features() *featuresXML {
	if !isAurora(v.Engine) {
		return nil
	}
	return &featuresXML{
		v.supports(FeatureGlobal), v.supports(FeatureParallelQuery), v.supports(FeatureBabelfish),
		v.supports(FeatureLimitless), v.supports(FeatureWriteForwarding), v.supports(FeatureIntegrations),
		[]string{"provisioned"},
	}
}

func (r *RDS) describeEngineVersions(req *request) (any, error) {
	filter, err := req.filters("engine", "engine-version", "engine-mode", "db-parameter-group-family", "status")
	if err != nil {
		return nil, err
	}
	includeAll := req.flag("IncludeAll") || filter["status"] != nil
	defaultOnly := req.flag("DefaultOnly")
	var rows []*engineVersion
	for _, v := range r.catalogue.all(func(v *engineVersion) bool { return req.wants("Engine", v.Engine) }) {
		status := r.listedStatus(v, req.region)
		byMajor := req.wants("EngineVersion", v.Major) && (defaultOnly || !r.switches.MajorMatchesNothing)
		switch {
		case status == Vanished, status == Deprecated && !includeAll,
			!req.wants("EngineVersion", v.name()) && !byMajor,
			!req.wants("DBParameterGroupFamily", v.Family),
			!filter.pass("engine", v.Engine), !filter.pass("engine-version", v.name()), !filter.pass("status", status),
			!filter.pass("engine-mode", "provisioned"), !filter.pass("db-parameter-group-family", v.Family),
			defaultOnly && v != r.catalogue.defaultOf(v.Engine, v.Major, req.region):
		case v.ListedTwice:
			rows = append(rows, v, v)
		default:
			rows = append(rows, v)
		}
	}
	rows, marker, err := page(r, req, rows, usualPageLimit)
	return struct {
		Marker   string             `xml:",omitempty"`
		Versions []engineVersionXML `xml:"DBEngineVersions>DBEngineVersion"`
	}{marker, mapped(rows, func(v *engineVersion) engineVersionXML {
		return engineVersionXML{
			Engine: v.Engine, EngineVersion: v.name(), MajorEngineVersion: r.reportedMajor(v),
			DBParameterGroupFamily: v.Family, Status: r.listedStatus(v, req.region),
			featuresXML: v.features(), Targets: r.listedTargets(v, req.region, includeAll),
		}
	})}, err
}

func (r *RDS) listedStatus(v *engineVersion, region string) string {
	if v.Status == Vanished && r.switches.VanishedListed {
		return Deprecated
	}
	return v.statusIn(region)
}

func (r *RDS) reportedMajor(v *engineVersion) string {
	if release := auroraRelease(v.name()); r.switches.AuroraMajorNumber && len(release) > 0 && release[0] <= 3 {
		return strconv.Itoa(release[0])
	}
	return v.Major
}

func (r *RDS) listedTargets(from *engineVersion, region string, includeAll bool) []upgradeTargetXML {
	rule := r.switches.DeprecatedTargets
	withDeprecated := rule == always || rule != never && includeAll
	var targets []upgradeTargetXML
	for _, name := range from.Targets {
		to := r.catalogue.describe(from.Engine, name)
		if status := to.statusIn(region); status == Available || status == Deprecated && withDeprecated {
			targets = append(targets, upgradeTargetXML{
				Engine: to.Engine, EngineVersion: name, Description: to.Engine + " " + name,
				IsMajorVersionUpgrade: to.Major != from.Major, featuresXML: to.features(),
			})
		}
	}
	return targets
}

type orderableXML struct {
	Engine, EngineVersion, DBInstanceClass, LicenseModel, StorageType string
	Vpc, SupportsGlobalDatabases, SupportsClusters                    bool
	DataAPI                                                           bool `xml:"SupportsHttpEndpoint"`
}

func (r *RDS) describeOrderableOptions(req *request) (any, error) {
	if err := req.require("Engine"); err != nil {
		return nil, err
	}
	var rows []orderableXML
	for _, v := range r.catalogue.all(func(v *engineVersion) bool {
		status := v.statusIn(req.region)
		return req.wants("Engine", v.Engine) && req.wants("EngineVersion", v.name()) &&
			(status == Available || status == Deprecated && r.switches.DeprecatedOrderable)
	}) {
		storageTypes := []string{"gp2", "gp3", "io1"}
		if isAurora(v.Engine) {
			storageTypes = []string{"aurora", "aurora-iopt1"}
		}
		for _, class := range where(r.classesOf(v), func(class string) bool { return req.wants("DBInstanceClass", class) }) {
			for _, storage := range storageTypes {
				rows = append(rows, orderableXML{
					Engine: v.Engine, EngineVersion: v.name(), DBInstanceClass: class,
					LicenseModel: licenseModel(v.Engine), StorageType: storage, Vpc: true,
					SupportsGlobalDatabases: v.supports(FeatureGlobal), DataAPI: v.supports(FeatureDataAPI),
					SupportsClusters: isAurora(v.Engine) || r.inClusters(v.Engine, class),
				})
			}
		}
	}
	rows, marker, err := page(r, req, rows, largePageLimit)
	return struct {
		Marker  string         `xml:",omitempty"`
		Options []orderableXML `xml:"OrderableDBInstanceOptions>OrderableDBInstanceOption"`
	}{marker, rows}, err
}

// classesOf takes any class that the scenario uses for one that exists.
func (r *RDS) classesOf(v *engineVersion) []string {
	usual := instanceClasses
	if isAurora(v.Engine) {
		usual = auroraClasses
	}
	classes := slices.Concat(usual, v.Classes)
	for _, db := range r.databases {
		if db.kind == KindInstance && db.engine == v.Engine {
			classes = append(classes, db.class)
		}
	}
	slices.Sort(classes)
	return where(slices.Compact(classes), v.runsOn)
}

func (r *RDS) inClusters(engine, class string) bool {
	return class == multiAZClusterClass || slices.ContainsFunc(r.databases, func(db *database) bool {
		return db.cluster != nil && db.engine == engine && db.class == class
	})
}

type majorVersionXML struct {
	Engine, MajorEngineVersion string
	Lifecycles                 []lifecycleXML `xml:"SupportedEngineLifecycles>SupportedEngineLifecycle"`
}

type lifecycleXML struct {
	LifecycleSupportName, LifecycleSupportStartDate, LifecycleSupportEndDate string
}

func (r *RDS) describeMajorVersions(req *request) (any, error) {
	var rows []majorVersionXML
	for _, v := range r.catalogue.all(func(v *engineVersion) bool {
		return req.wants("Engine", v.Engine) && req.wants("MajorEngineVersion", v.Major) && v.statusIn(req.region) != Vanished
	}) {
		if !slices.ContainsFunc(rows, func(row majorVersionXML) bool { return row.Engine == v.Engine && row.MajorEngineVersion == v.Major }) {
			rows = append(rows, majorVersionXML{v.Engine, v.Major, r.lifecycles(v)})
		}
	}
	rows, marker, err := page(r, req, rows, usualPageLimit)
	return struct {
		Marker string            `xml:",omitempty"`
		Majors []majorVersionXML `xml:"DBMajorEngineVersions>DBMajorEngineVersion"`
	}{marker, rows}, err
}

func (r *RDS) lifecycles(v *engineVersion) []lifecycleXML {
	life := first(r.scenario.Catalogue.Lifecycles, func(l Lifecycle) bool { return l.Engine == v.Engine && l.Major == v.Major })
	if life.StandardEnd.IsZero() {
		if isOracle(v.Engine) || isSQLServer(v.Engine) || isDb2(v.Engine) {
			return nil
		}
		life = Lifecycle{StandardEnd: r.start.AddDate(3, 0, 0), ExtendedEnd: r.start.AddDate(6, 0, 0)}
	}
	rows := []lifecycleXML{{
		"open-source-rds-standard-support", timestamp(life.StandardEnd.AddDate(-5, 0, 0)), timestamp(life.StandardEnd),
	}}
	if !life.ExtendedEnd.IsZero() && v.Engine != mariadb {
		rows = append(rows, lifecycleXML{
			"open-source-rds-extended-support", timestamp(life.StandardEnd.AddDate(0, 0, 1)), timestamp(life.ExtendedEnd),
		})
	}
	return rows
}
