package inventory

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
)

// A Rate is the price of Extended Support in its first two years, in dollars a vCPU-hour.
type Rate float64

// DefaultRate is that of US East.
const DefaultRate Rate = 0.10

const hoursAMonth = 730

// Assumptions says what the estimates rest on.
func (r Rate) Assumptions() []string {
	return []string{
		fmt.Sprintf("Extended Support is estimated at $%s a vCPU-hour, and $%s from its third year, for %d hours a month. It differs by region; the default is US East's.", r, 2*r, hoursAMonth),
		"It is taken to begin the day after standard support ends, and to count every instance, replica and Multi-AZ standby, running all month.",
		"vCPUs are read from the size in the instance class's name. Serverless capacity is charged by the ACU, and is left out.",
	}
}

func (r Rate) String() string {
	if cents := fmt.Sprintf("%.2f", float64(r)); math.Abs(math.Round(float64(r)*100)-float64(r)*100) < 1e-9 {
		return cents
	}
	return strconv.FormatFloat(float64(r), 'f', -1, 64)
}

// A Charge is an estimate of what Extended Support costs a database.
type Charge struct {
	VCPUs int `json:"vcpus"`
	// MonthlyUSD is at today's rate if it is Charged already, and otherwise at the first year's.
	MonthlyUSD          float64 `json:"monthlyUsd"`
	ThirdYearMonthlyUSD float64 `json:"thirdYearMonthlyUsd"`
	Charged             bool    `json:"charged"`
}

// estimate sets the charge of a database whose end of support is known, and notes what it leaves out.
func (f Facts) estimate(d *Database, db database.Database, rate Rate, now time.Time) {
	if d.ExtendedSupportEnds.IsZero() {
		d.Notes = append(d.Notes, "RDS lists no Extended Support for this version.")
		return
	}
	for _, m := range db.Members {
		if f.NoExtendedSupport[m.ARN] {
			d.Notes = append(d.Notes, m.ID+" has opted out of Extended Support, so RDS upgrades it when standard support ends.")
			continue
		}
		for _, n := range f.billed(m) {
			count := vCPUs(n.Class)
			if d.Charge.VCPUs += count; count == 0 {
				d.Notes = append(d.Notes, fmt.Sprintf("The estimate leaves out %s (%s).", n.ID, n.Class))
			}
		}
	}
	if d.Charge.VCPUs == 0 {
		return
	}
	begins := d.SupportEnds.day.AddDate(0, 0, 1)
	monthly := math.Round(float64(d.Charge.VCPUs)*float64(rate)*hoursAMonth*100) / 100
	d.Charge.MonthlyUSD, d.Charge.ThirdYearMonthlyUSD, d.Charge.Charged = monthly, 2*monthly, !now.Before(begins)
	if !now.Before(begins.AddDate(2, 0, 0)) {
		d.Charge.MonthlyUSD = d.Charge.ThirdYearMonthlyUSD
	}
}

// billed returns a member's instances, a Multi-AZ one twice.
func (f Facts) billed(m database.Member) []database.Node {
	switch {
	case m.Kind == database.KindCluster:
		return m.Nodes()[1:]
	case f.Standbys[m.ARN]:
		return []database.Node{m.Node, m.Node}
	default:
		return []database.Node{m.Node}
	}
}

var classShape = regexp.MustCompile(`^db\.([a-z0-9-]+)\.(?:(micro|small|medium|large)|(\d*)xlarge)$`)

// vCPUs reads an instance class's size, as in db.r6g.4xlarge; 0 if its name does not say.
func vCPUs(class string) int {
	parts := classShape.FindStringSubmatch(class)
	if parts == nil {
		return 0
	}
	family, size := parts[1], parts[2]
	multiple, _ := strconv.Atoi(parts[3])
	switch {
	case size == "":
		return 4 * max(multiple, 1)
	case size == "large", family[0] == 't' && (family != "t2" || size == "medium"):
		return 2
	default:
		return 1
	}
}
