package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// A RestorePoint is a moment to go back to: that of a snapshot, or without one, of a point-in-time restore.
type RestorePoint struct {
	Snapshot string    `json:"snapshot,omitempty"`
	At       time.Time `json:"at"`
}

// mostCommandBytes keeps many readers with many tags from filling the run's state.
const mostCommandBytes = 24 << 10

// Restore returns the commands that bring a snapshot of the primary back as a new database with the same settings.
func Restore(db database.Database, snapshot Snapshot) *api.Restore {
	setups, leftOut := db.Setups()
	restored := Slug(setups[0].ID, 50) + "-restored"
	var commands []string
	for i, s := range setups {
		if i > 1 && len(strings.Join(commands, "")) > mostCommandBytes {
			leftOut = append(leftOut, s.ID)
			continue
		}
		if !version.SameMajor(db.Engine, s.Version, snapshot.Version) { // the groups in use no longer fit the snapshot
			s.ParameterGroup, s.OptionGroup = "", ""
		}
		s.Version = snapshot.Version
		if s.Part == database.FromBackup {
			commands = restoreCommands(s, restored, snapshot.Name)
		} else {
			commands = append(commands, readerCommands(s, fmt.Sprintf("%s-%d", restored, i), restored)...)
		}
	}
	without := ""
	if len(leftOut) > 0 {
		without = ", and without " + strings.Join(leftOut, ", ")
	}
	return &api.Restore{Snapshot: snapshot.Name, Commands: commands, Loses: fmt.Sprintf(
		"Every write after %s. The restore is a new database with a new endpoint%s. "+
			"RDS may restore a version that is out of support, or an earlier Aurora PostgreSQL minor, only on a later one.",
		snapshot.Taken.UTC().Format(time.RFC3339), without)}
}

func restoreCommands(s database.Setup, name, snapshot string) []string {
	if s.Kind == database.KindInstance {
		c := rdsCommand(s, "restore-db-instance-from-db-snapshot").with("db-instance-identifier", name).with("db-snapshot-identifier", snapshot).
			group("db-parameter-group-name", s.ParameterGroup).group("option-group-name", s.OptionGroup).with("db-subnet-group-name", s.SubnetGroup).
			with("backup-retention-period", strconv.Itoa(s.BackupDays)).either("multi-az", s.MultiAZ).instance(s).member(s)
		return append([]string{string(c)}, modifyCommands(s, name, cli("").number("max-allocated-storage", s.MaxStorageGiB))...)
	}
	// Without a version RDS restores to the region's default one.
	c := rdsCommand(s, "restore-db-cluster-from-snapshot").with("db-cluster-identifier", name).with("snapshot-identifier", snapshot).
		with("engine", s.Engine).with("engine-version", s.Version).group("db-cluster-parameter-group-name", s.ParameterGroup).
		with("db-cluster-instance-class", s.ClusterClass).with("db-subnet-group-name", s.SubnetGroup).number("backup-retention-period", s.BackupDays)
	if s.MaxCapacity > 0 {
		c = c.with("serverless-v2-scaling-configuration", fmt.Sprintf("MinCapacity=%g,MaxCapacity=%g", s.MinCapacity, s.MaxCapacity))
	}
	if !version.IsAurora(s.Engine) {
		c = c.either("publicly-accessible", s.Public)
	}
	return []string{string(c.member(s))}
}

func readerCommands(s database.Setup, name, restored string) []string {
	if s.Part == database.InCluster {
		c := rdsCommand(s, "create-db-instance").with("db-instance-identifier", name).with("db-cluster-identifier", restored).
			with("engine", s.Engine).group("db-parameter-group-name", s.ParameterGroup).instance(s)
		if s.PromotionTier != nil {
			c = c.with("promotion-tier", fmt.Sprint(*s.PromotionTier))
		}
		return []string{string(c.tags(s.Tags))}
	}
	c := rdsCommand(s, "create-db-instance-read-replica").with("db-instance-identifier", name).with("source-db-instance-identifier", restored).
		group("option-group-name", s.OptionGroup).number("max-allocated-storage", s.MaxStorageGiB).either("multi-az", s.MultiAZ).instance(s).member(s)
	return append([]string{waitCommand(s, restored), string(c)},
		modifyCommands(s, name, cli("").group("db-parameter-group-name", s.ParameterGroup).number("backup-retention-period", s.BackupDays))...)
}

// modifyCommands set what the command that makes an instance cannot.
func modifyCommands(s database.Setup, name string, flags cli) []string {
	if flags == "" {
		return nil
	}
	return []string{waitCommand(s, name), string(rdsCommand(s, "modify-db-instance").with("db-instance-identifier", name) + flags + " --apply-immediately")}
}

func waitCommand(s database.Setup, name string) string {
	return string(rdsCommand(s, "wait db-instance-available").with("db-instance-identifier", name))
}

// A cli is a command of the AWS CLI, quoted for a shell. A flag without a value is left out.
type cli string

func rdsCommand(s database.Setup, action string) cli {
	return cli("aws rds "+action).with("region", s.Region)
}

func (c cli) with(flag string, values ...string) cli {
	if len(values) == 0 || values[0] == "" {
		return c
	}
	c += cli(" --" + flag)
	for _, value := range values {
		c += cli(" " + ShellWord(value))
	}
	return c
}

func (c cli) group(flag, name string) cli {
	if database.IsDefaultGroup(name) {
		return c
	}
	return c.with(flag, name)
}

func (c cli) number(flag string, n int) cli {
	if n == 0 {
		return c
	}
	return c.with(flag, strconv.Itoa(n))
}

func (c cli) either(flag string, on bool) cli {
	if !on {
		flag = "no-" + flag
	}
	return c + cli(" --"+flag)
}

// instance adds what every instance has.
func (c cli) instance(s database.Setup) cli {
	c = c.with("db-instance-class", s.Class).either("publicly-accessible", s.Public).either("auto-minor-version-upgrade", s.AutoMinorUpgrade)
	return c.number("allocated-storage", s.StorageGiB).number("storage-throughput", s.Throughput)
}

// member adds what a cluster has, or an instance outside one.
func (c cli) member(s database.Setup) cli {
	return c.with("storage-type", s.StorageType).number("iops", s.IOPS).with("vpc-security-group-ids", s.SecurityGroups...).number("port", s.Port).
		either("deletion-protection", s.DeletionProtection).either("copy-tags-to-snapshot", s.CopyTags).
		either("enable-iam-database-authentication", s.IAMAuthentication).with("enable-cloudwatch-logs-exports", s.LogExports...).tags(s.Tags)
}

// tags uses JSON, since the CLI's shorthand gives a meaning to commas and equals signs.
func (c cli) tags(tags map[string]string) cli {
	type tag struct{ Key, Value string }
	var list []tag
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, tag{key, tags[key]})
	}
	if list == nil {
		return c
	}
	text, _ := json.Marshal(list) // strings cannot fail
	return c.with("tags", string(text))
}
