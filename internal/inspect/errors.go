package inspect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
)

// A serverError puts one line in place of a driver's account of every attempt that it made.
type serverError struct {
	message string
	cause   error
}

func (e *serverError) Error() string { return e.message }
func (e *serverError) Unwrap() error { return e.cause }

const (
	pgInvalidPassword = "28P01"
	mysqlAccessDenied = 1045
)

// reason says why a server could not be asked, and what to look at.
func reason(err error) string {
	const wrongLogin = "the server refused the user name or the password"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if refusal.Code == pgInvalidPassword {
			return wrongLogin
		}
		return "the server answered: " + refusal.Message
	}
	if refusal, ok := errors.AsType[*mysqldriver.MySQLError](err); ok {
		if refusal.Number == mysqlAccessDenied {
			return wrongLogin
		}
		return "the server answered: " + refusal.Message
	}
	const untrusted = "the server's certificate could not be verified: "
	if problem, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return untrusted + problem.Err.Error()
	}
	if problem, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return untrusted + problem.Error()
	}
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	const lookAt = "; check the host, the port and the security group"
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot connect: the host's name was not found"
	}
	if problem, ok := errors.AsType[*net.OpError](err); ok && problem.Op == "dial" {
		return "cannot connect (" + strings.TrimPrefix(problem.Err.Error(), "connect: ") + ")" + lookAt
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time" + lookAt
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}
