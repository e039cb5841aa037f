package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	memberRole = "arn:aws:iam::210987654321:role/stepup-member"
	memberKey  = "made-up-member-key"
)

// A memberAccount is a second account, which only the keys of its role reach.
type memberAccount struct{ rds *simulator.RDS }

func (m memberAccount) assumeRole(w http.ResponseWriter, role string) {
	if role != memberRole || m.rds == nil {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not authorized to perform: sts:AssumeRole</Message></Error></ErrorResponse>")
		return
	}
	fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>test</SecretAccessKey>
		<SessionToken>test</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, memberKey)
}

// serve swaps the account's number for the simulator's own, and back.
func (m memberAccount) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	ours, simulated := []byte("210987654321"), []byte("123456789012")
	r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, ours, simulated)))
	reply := httptest.NewRecorder()
	m.rds.ServeHTTP(reply, r)
	w.WriteHeader(reply.Code)
	_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), simulated, ours))
}
