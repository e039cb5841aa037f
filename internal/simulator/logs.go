package simulator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxPortionLines = 10_000
	maxPortionBytes = 1 << 20
	truncationNote  = " [Your log message was truncated]\n"
)

type logFile struct {
	name, text string
	written    time.Time
}

// writeLog replaces any file of the same name.
func (db *database) writeLog(file LogFile, now time.Time) {
	db.logs = slices.DeleteFunc(db.logs, func(old logFile) bool { return old.name == file.Name })
	db.logs = append(db.logs, logFile{file.Name, file.Text, now.Add(-time.Duration(file.Ago))})
}

// logFiles adds the engine's everyday log, which is always the newest.
func (r *RDS) logFiles(req *request) ([]logFile, error) {
	db, err := r.lookUp(req, KindInstance, "DBInstanceIdentifier")
	if err != nil {
		return nil, err
	}
	if db.status == statusStopped || db.status == statusCreating {
		return nil, refuse("DBInstanceNotReady", "DBInstance %s is not ready.", db.id)
	}
	everyday := logFile{"error/mysql-error-running.log", "[Note] Ready for connections.\n", r.now}
	if isPostgres(db.engine) {
		everyday = logFile{"error/postgresql.log." + r.now.Format("2006-01-02-15"), "LOG:  database system is ready to accept connections\n", r.now}
	}
	files := slices.Clone(db.logs)
	if !slices.ContainsFunc(files, func(f logFile) bool { return f.name == everyday.name }) {
		files = append(files, everyday)
	}
	slices.SortFunc(files, func(a, b logFile) int { return cmp.Compare(a.name, b.name) })
	return files, nil
}

type logFileXML struct {
	LogFileName string
	LastWritten int64
	Size        int
}

func (r *RDS) describeLogFiles(req *request) (any, error) {
	files, errFiles := r.logFiles(req)
	since, errSince := req.number("FileLastWritten")
	size, errSize := req.number("FileSize")
	if err := cmp.Or(errFiles, errSince, errSize); err != nil {
		return nil, err
	}
	files, marker, err := page(r, req, where(files, func(f logFile) bool {
		return strings.Contains(f.name, req.Get("FilenameContains")) && f.written.UnixMilli() >= int64(since) && len(f.text) >= size
	}), largePageLimit)
	return struct {
		Marker string       `xml:",omitempty"`
		Files  []logFileXML `xml:"DescribeDBLogFiles>DescribeDBLogFilesDetails"`
	}{marker, mapped(files, func(f logFile) logFileXML { return logFileXML{f.name, f.written.UnixMilli(), len(f.text)} })}, err
}

func (r *RDS) downloadLogPortion(req *request) (any, error) {
	files, errFiles := r.logFiles(req)
	count, errCount := req.number("NumberOfLines")
	if err := cmp.Or(errFiles, errCount); err != nil {
		return nil, err
	}
	file := first(files, func(f logFile) bool { return f.name == req.Get("LogFileName") })
	if file.name == "" {
		return nil, refuse("DBLogFileNotFoundFault", "DBLog File: %s, is not found on the DB instance", req.Get("LogFileName"))
	}
	lines := slices.Collect(strings.Lines(file.text))
	count = cmp.Or(min(count, len(lines)), maxPortionLines)

	// Without a marker, the portion is the file's tail.
	start := max(len(lines)-count, 0)
	if marker := req.Get("Marker"); marker != "" {
		n, err := strconv.Atoi(strings.TrimPrefix(marker, "10:"))
		if err != nil || n < 0 {
			return nil, refuse(codeValue, "Invalid marker: %s", marker)
		}
		start = min(n, len(lines))
	}
	end := min(start+count, len(lines))
	data := strings.Join(lines[start:end], "")
	if len(data) > maxPortionBytes {
		// The next marker still points past all the lines, so the rest is lost.
		data = data[:maxPortionBytes] + truncationNote
	}
	return struct {
		LogFileData, Marker   string
		AdditionalDataPending bool
	}{data, "10:" + strconv.Itoa(end), end < len(lines)}, nil
}
