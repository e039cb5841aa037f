package database

import (
	"maps"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/version"
)

// A Setup is what a restore of a cluster or an instance must be given to be like it, since RDS would
// use defaults. A number or a name that RDS would not accept is left zero.
type Setup struct {
	Node
	Traits
	Engine string
	Port   int
	Part   Part
}

// A Part says how a cluster or an instance of a restore is made.
type Part int

// The parts.
const (
	FromBackup  Part = iota // the primary
	InCluster               // an instance of an Aurora cluster
	ReadReplica             // of the primary
)

// Setups describes the primary, then its Aurora instances with the writer first, then its read
// replicas in the region. It names the replicas that it leaves out. Auto scaling adds its own readers.
func (d Database) Setups() (setups []Setup, leftOut []string) {
	primary := d.Primary()
	setups = []Setup{setupOf(primary, FromBackup)}
	for _, i := range primary.Instances {
		if !version.IsAurora(primary.Engine) || i.AutoScaled() && !i.Writer {
			continue
		}
		at := len(setups)
		if i.Writer {
			at = 1
		}
		setups = slices.Insert(setups, at, setupOf(Member{Node: i.Node, Engine: primary.Engine, Traits: i.Traits}, InCluster))
	}
	for _, m := range d.Members[1:] {
		if primary.Kind == KindInstance && m.Kind == KindInstance && m.Region == primary.Region && m.Source == primary.ARN {
			setups = append(setups, setupOf(m, ReadReplica))
		} else {
			leftOut = append(leftOut, m.ID)
		}
	}
	return setups, append(leftOut, d.Outsiders...)
}

func setupOf(m Member, part Part) Setup {
	s := Setup{Node: m.Node, Traits: m.Traits, Engine: m.Engine, Port: m.Port, Part: part}
	s.Tags = maps.Clone(s.Tags)
	maps.DeleteFunc(s.Tags, func(key, _ string) bool { // AWS reserves the prefixes, and the rest say what the original is
		return strings.HasPrefix(key, "aws:") || strings.HasPrefix(key, "rds:") || key == AutoScalingTag ||
			slices.Contains([]string{"stepup:green", "stepup:set-aside", "stepup:copy-of"}, key)
	})
	switch {
	case version.IsAurora(s.Engine):
		s.StorageGiB, s.IOPS, s.Throughput = 0, 0, 0
	case s.StorageType == "io1", s.StorageType == "io2":
		s.Throughput = 0
	case s.StorageType != "gp3", s.StorageGiB < gp3Threshold(s.Engine):
		s.IOPS, s.Throughput = 0, 0
	}
	return s
}

// gp3Threshold is the size in GiB below which RDS reports gp3's baseline, and refuses to be given it.
func gp3Threshold(engine string) int {
	switch {
	case strings.HasPrefix(engine, "sqlserver"):
		return 0
	case strings.HasPrefix(engine, "oracle"):
		return 200
	}
	return 400
}
