package notify

import (
	"cmp"

	"github.com/stepup-rds/stepup/internal/api"
)

// A record is one line of CloudWatch's embedded metric format. Each combination of dimensions is
// billed, so the database and the execution are plain fields.
type record struct {
	AWS       metadata    `json:"_aws"`
	Engine    string      `json:"Engine"`
	Outcome   api.Outcome `json:"Outcome"`
	Runs      int         `json:"Runs"`
	Duration  float64     `json:"Duration"`
	Database  string      `json:"database"`
	Execution string      `json:"execution"`
}

type metadata struct {
	Timestamp         int64
	CloudWatchMetrics []directive
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []metric
}

type metric struct{ Name, Unit string }

func metricsOf(r api.Result) record {
	return record{
		AWS: metadata{r.FinishedAt.UnixMilli(), []directive{{
			Namespace: "stepup", Dimensions: [][]string{{"Engine", "Outcome"}}, Metrics: []metric{{"Runs", "Count"}, {"Duration", "Seconds"}},
		}}},
		Engine: cmp.Or(r.Engine, "unknown"), Outcome: r.Outcome, Runs: 1, Duration: r.FinishedAt.Sub(r.StartedAt).Seconds(),
		Database: r.Database, Execution: r.Execution,
	}
}
