package rds

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
)

// Events returns the events of a cluster or an instance after a time, oldest first.
func (c *Client) Events(ctx context.Context, of database.Ref, after time.Time) ([]database.Event, error) {
	input := &rds.DescribeEventsInput{SourceIdentifier: &of.ID, SourceType: types.SourceTypeDbInstance, StartTime: &after}
	if of.Kind == database.KindCluster {
		input.SourceType = types.SourceTypeDbCluster
	}
	events, err := all(ctx, rds.NewDescribeEventsPaginator(c.in(of.Region), input), func(page *rds.DescribeEventsOutput) (list []database.Event) {
		for _, e := range page.Events {
			if at := aws.ToTime(e.Date); at.After(after) {
				list = append(list, database.Event{Source: of.ID, Time: at, Message: aws.ToString(e.Message)})
			}
		}
		return list
	})
	slices.SortStableFunc(events, func(a, b database.Event) int { return a.Time.Compare(b.Time) })
	return events, err
}

// A LogFile is one of an instance's logs.
type LogFile struct {
	Name    string
	Written time.Time
}

// LogFiles lists the logs that an instance has written to after a time.
func (c *Client) LogFiles(ctx context.Context, instance database.Ref, after time.Time) ([]LogFile, error) {
	input := &rds.DescribeDBLogFilesInput{DBInstanceIdentifier: &instance.ID, FileLastWritten: aws.Int64(after.UnixMilli())}
	return all(ctx, rds.NewDescribeDBLogFilesPaginator(c.in(instance.Region), input), func(page *rds.DescribeDBLogFilesOutput) (list []LogFile) {
		for _, file := range page.DescribeDBLogFiles {
			if written := time.UnixMilli(aws.ToInt64(file.LastWritten)).UTC(); written.After(after) {
				list = append(list, LogFile{Name: aws.ToString(file.LogFileName), Written: written})
			}
		}
		return list
	})
}

const (
	maxLines = 10000
	// cutMark ends a portion that RDS has cut at 1 MB. The marker that comes with it skips what was cut.
	cutMark = "[Your log message was truncated]"
)

// OpenLog streams a log from its start.
func (c *Client) OpenLog(ctx context.Context, instance database.Ref, name string) io.Reader {
	// Without a marker RDS returns the tail.
	return &logReader{marker: "0", lines: maxLines, fetch: func(marker string, lines int32) (*rds.DownloadDBLogFilePortionOutput, error) {
		return c.in(instance.Region).DownloadDBLogFilePortion(ctx, &rds.DownloadDBLogFilePortionInput{
			DBInstanceIdentifier: &instance.ID, LogFileName: &name, Marker: &marker, NumberOfLines: &lines,
		})
	}}
}

type logReader struct {
	fetch   func(marker string, lines int32) (*rds.DownloadDBLogFilePortionOutput, error)
	marker  string
	lines   int32
	portion strings.Reader
	ended   bool
}

func (r *logReader) Read(p []byte) (int, error) {
	for r.portion.Len() == 0 {
		if r.ended {
			return 0, io.EOF
		}
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	return r.portion.Read(p)
}

// advance fetches the next portion. One that was cut is asked for again with as many lines as
// came whole; a single line above the limit cannot be had whole, and is taken as it is.
func (r *logReader) advance() error {
	out, err := r.fetch(r.marker, r.lines)
	if err != nil {
		return err
	}
	data, cut := strings.CutSuffix(strings.TrimRight(aws.ToString(out.LogFileData), " \r\n"), cutMark)
	switch {
	case cut && r.lines > 1:
		whole := int32(min(strings.Count(strings.TrimSpace(data), "\n"), maxLines)) //nolint:gosec // bounded by maxLines
		r.lines = max(1, min(whole, r.lines/2))
		return nil
	case cut:
		data += "\n"
	default:
		data = aws.ToString(out.LogFileData)
		if len(data) < 256<<10 {
			r.lines = min(maxLines, r.lines*2)
		}
	}
	r.portion.Reset(data)
	// A marker comes back at the end of the file too.
	next := aws.ToString(out.Marker)
	r.ended = !aws.ToBool(out.AdditionalDataPending) || next == "" || next == r.marker
	r.marker = next
	return nil
}
