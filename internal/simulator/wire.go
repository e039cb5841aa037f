package simulator

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

const namespace = "http://rds.amazonaws.com/doc/2014-10-31/"

// Error codes that several calls share. AWS is inconsistent about "Fault".
const (
	codeCombination   = "InvalidParameterCombination"
	codeValue         = "InvalidParameterValue"
	codeInstanceState = "InvalidDBInstanceState"
	codeClusterState  = "InvalidDBClusterStateFault"
	codeGlobalState   = "InvalidGlobalClusterStateFault"
)

type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func refuse(code, format string, args ...any) error {
	status := http.StatusBadRequest
	if strings.Contains(code, "NotFound") {
		status = http.StatusNotFound
	}
	return &apiError{status, code, fmt.Sprintf(format, args...)}
}

const cborType = "application/cbor"

type reply struct {
	status      int
	code        string
	body        []byte
	lost        bool
	contentType string
	id          string
	date        time.Time
}

func (a reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", a.contentType)
	if a.contentType == cborType {
		w.Header().Set("Smithy-Protocol", cborProtocol)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(a.body)))
	w.Header().Set("Date", a.date.Format(http.TimeFormat))
	w.Header().Set("X-Amzn-Requestid", a.id)
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // A caller that has hung up is owed nothing.
}

// noResult is the answer to an action whose reply has no Result element at all.
type noResult struct{}

// MarshalXML implements xml.Marshaler.
func (noResult) MarshalXML(*xml.Encoder, xml.StartElement) error { return nil }

func (q *request) succeed(result any) reply {
	if value, ok := result.(cbor.Value); ok {
		return reply{status: http.StatusOK, body: cbor.Encode(value)}
	}
	var body bytes.Buffer
	fmt.Fprintf(&body, "<%sResponse xmlns=%q>", q.action, namespace)
	element := xml.StartElement{Name: xml.Name{Local: q.action + "Result"}}
	if err := xml.NewEncoder(&body).EncodeElement(result, element); err != nil {
		return q.fail(err)
	}
	fmt.Fprintf(&body, "<ResponseMetadata><RequestId>%s</RequestId></ResponseMetadata></%sResponse>", q.id, q.action)
	return reply{status: http.StatusOK, body: body.Bytes()}
}

func (q *request) fail(err error) reply {
	failure := &apiError{http.StatusInternalServerError, "InternalFailure", err.Error()}
	errors.As(err, &failure)
	if q.cloudWatch {
		return reply{status: failure.status, code: failure.code, body: cborError(failure)}
	}
	side := "Sender"
	if failure.status >= http.StatusInternalServerError {
		side = "Receiver"
	}
	body := fmt.Appendf(nil,
		"<ErrorResponse xmlns=%q><Error><Type>%s</Type><Code>%s</Code><Message>%s</Message></Error><RequestId>%s</RequestId></ErrorResponse>",
		namespace, side, escape(failure.code), escape(failure.message), q.id)
	return reply{status: failure.status, code: failure.code, body: body}
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // A Builder cannot fail.
	return escaped.String()
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func arn(region, resourceType, name string) string {
	return fmt.Sprintf("arn:%s:rds:%s:%s:%s:%s", partition(region), region, Account, resourceType, name)
}

func partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func where[T any](items []T, keep func(T) bool) []T {
	var out []T
	for _, item := range items {
		if keep(item) {
			out = append(out, item)
		}
	}
	return out
}

// first returns the first item that fits, or the zero value.
func first[T any](items []T, fits func(T) bool) (found T) {
	for _, item := range items {
		if fits(item) {
			return item
		}
	}
	return found
}
