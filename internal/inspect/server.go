package inspect

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stepup-rds/stepup/internal/version"
)

// CABundleVariable names the environment variable that gives NewServer a file of CA certificates.
const CABundleVariable = "STEPUP_CA_BUNDLE"

// A Server says how to reach a PostgreSQL or a MySQL server. Printing it shows no password.
type Server struct {
	// Exactly one is set.
	postgres *pgx.ConnConfig
	mysql    *mysqldriver.Config
	// aurora is set where RDS has said so. Otherwise the server is asked.
	aurora bool
}

// IsPostgres reports whether the server is PostgreSQL.
func (s Server) IsPostgres() bool { return s.postgres != nil }

// String returns the engine, the user and the address.
func (s Server) String() string {
	switch {
	case s.postgres != nil:
		return "postgres://" + s.postgres.User + "@" + s.Address()
	case s.mysql != nil:
		return "mysql://" + s.mysql.User + "@" + s.Address()
	default:
		return "no server"
	}
}

// Address returns the host and the port, or the socket. It is the resource of every finding.
func (s Server) Address() string {
	if s.postgres == nil {
		return s.mysql.Addr
	}
	_, address := pgconn.NetworkAddress(s.postgres.Host, s.postgres.Port)
	return address
}

// NewServer returns the server at an endpoint of one of RDS's engines. It insists on TLS, except
// on loopback, and verifies the certificate and its host name if CABundleVariable is set.
func NewServer(engine, host string, port int, user, password string) (Server, error) {
	encryption := &tls.Config{ServerName: host, InsecureSkipVerify: true}
	if path := os.Getenv(CABundleVariable); path != "" {
		roots, err := readCABundle(path)
		if err != nil {
			return Server{}, err
		}
		encryption = &tls.Config{ServerName: host, RootCAs: roots}
	}
	address := net.JoinHostPort(host, strconv.Itoa(port))
	mayBePlain := encryption.RootCAs == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
	switch {
	case version.IsPostgres(engine):
		s, err := parsePostgres((&url.URL{Scheme: "postgres", Host: address, Path: "/postgres", RawQuery: "sslmode=require"}).String())
		if err == nil {
			s.postgres.User, s.postgres.Password, s.postgres.TLSConfig = user, password, encryption
		}
		if err == nil && mayBePlain {
			s.postgres.Fallbacks = []*pgconn.FallbackConfig{{Host: host, Port: s.postgres.Port}}
		}
		s.aurora = version.IsAurora(engine)
		return s, err
	case version.IsMySQL(engine) && engine != "mariadb":
		config := mysqldriver.NewConfig()
		config.Net, config.Addr, config.User, config.Passwd, config.TLS = "tcp", address, user, password, encryption
		config.AllowFallbackToPlaintext = mayBePlain
		return Server{mysql: withRSAKeyExchange(config), aurora: version.IsAurora(engine)}, nil
	default:
		return Server{}, fmt.Errorf("stepup looks inside PostgreSQL and MySQL only, not %s", engine)
	}
}

var (
	urlScheme   = regexp.MustCompile(`^([a-z][a-z0-9+]*)://`)
	keywordForm = regexp.MustCompile(`^\s*(\w+\s*=|$)`)
	driverForm  = regexp.MustCompile(`(^|@)((tcp|unix)(\(.*\))?)?/`)

	errDSNForm = errors.New("the DSN is not understood: write postgres://USER@HOST:PORT/DATABASE, 'host=HOST user=USER' " +
		"or mysql://USER@HOST:PORT, and percent-encode any punctuation in a URL's password")
)

// ParseDSN reads a postgres:// or mysql:// URL, libpq's keywords, or the form of Go's MySQL driver.
// What it leaves out comes from the environment and the password files, as in each engine's own
// client. Errors never quote the DSN.
func ParseDSN(dsn string) (Server, error) {
	scheme := urlScheme.FindString(dsn)
	switch {
	case scheme != "" && hasStrayAt(dsn[len(scheme):]):
		return Server{}, errDSNForm
	case scheme == "postgres://", scheme == "postgresql://", keywordForm.MatchString(dsn):
		return parsePostgres(dsn)
	case scheme == "mysql://":
		return parseMySQLURL(dsn)
	case scheme == "" && driverForm.MatchString(dsn):
		return parseMySQLDriverForm(dsn)
	default:
		return Server{}, errDSNForm
	}
}

// hasStrayAt reports whether a URL has a password with raw punctuation. Part of it would be taken
// for a host or a database, and so turn up in messages.
func hasStrayAt(rest string) bool {
	end := strings.IndexAny(rest+"/", "/?#")
	beforeParameters, _, _ := strings.Cut(rest[end:], "=")
	return strings.Count(rest[:end], "@") > 1 || strings.Contains(beforeParameters, "@")
}

func parsePostgres(dsn string) (Server, error) {
	config, err := pgx.ParseConfig(dsn)
	if problem, ok := errors.AsType[*os.PathError](err); ok {
		return Server{}, fmt.Errorf("a file that the DSN needs cannot be read: %w", problem)
	} else if err != nil {
		return Server{}, errDSNForm // pgx's message quotes the DSN, and hides a password only in one that is well formed
	}
	if config.Database == "" {
		config.Database = "postgres" // libpq's default, the user's name, is seldom a database on RDS
	}
	return Server{postgres: config}, nil
}

func readCABundle(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the CA bundle cannot be read: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("the CA bundle %s holds no certificate", path)
	}
	return roots, nil
}
