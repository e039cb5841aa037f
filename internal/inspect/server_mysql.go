package inspect

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
)

func parseMySQLDriverForm(dsn string) (Server, error) {
	config, err := mysqldriver.ParseDSN(dsn)
	if err != nil {
		return Server{}, errDSNForm
	}
	return withMySQLLogin(config), nil
}

// parseMySQLURL takes the client's ssl-mode, ssl-ca and socket as parameters, or the driver's tls.
func parseMySQLURL(dsn string) (Server, error) {
	u, err := url.Parse(dsn)
	if err != nil {
		return Server{}, errDSNForm
	}
	config, query := mysqldriver.NewConfig(), u.Query()
	config.User = u.User.Username()
	config.Passwd, _ = u.User.Password()
	config.DBName = strings.TrimPrefix(u.Path, "/")
	host := cmp.Or(u.Hostname(), "localhost")
	config.Net, config.Addr = "tcp", net.JoinHostPort(host, cmp.Or(u.Port(), "3306"))
	if socket := query.Get("socket"); socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	for name := range query {
		// A misspelt ssl-mode must not pass for no ssl-mode.
		if name != "ssl-mode" && name != "ssl-ca" && name != "tls" && name != "socket" {
			return Server{}, errors.New("a mysql:// URL takes only the parameters ssl-mode, ssl-ca, tls and socket")
		}
	}
	if err := setMySQLTLS(config, host, cmp.Or(query.Get("ssl-mode"), query.Get("tls")), query.Get("ssl-ca")); err != nil {
		return Server{}, err
	}
	return withMySQLLogin(config), nil
}

func setMySQLTLS(config *mysqldriver.Config, host, mode, bundle string) (err error) {
	var roots *x509.CertPool // the system's
	if bundle != "" {
		mode = cmp.Or(mode, "verify_ca")
		if roots, err = readCABundle(bundle); err != nil {
			return err
		}
	}
	switch strings.ToLower(mode) {
	case "disabled", "false":
	case "preferred", "":
		config.TLS, config.AllowFallbackToPlaintext = &tls.Config{InsecureSkipVerify: true}, true
	case "required", "skip-verify":
		config.TLS = &tls.Config{InsecureSkipVerify: true}
	case "verify_ca":
		config.TLS = &tls.Config{InsecureSkipVerify: true, VerifyConnection: verifyChain(roots)}
	case "verify_identity", "true":
		config.TLS = &tls.Config{ServerName: host, RootCAs: roots}
	default:
		return errors.New("ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	return nil
}

// verifyChain checks who signed the server's certificate, but not whose name is on it.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}

// withMySQLLogin fills in a missing user or password as the mysql client does.
func withMySQLLogin(config *mysqldriver.Config) Server {
	var options map[string]string
	if home, err := os.UserHomeDir(); err == nil {
		text, _ := os.ReadFile(filepath.Join(home, ".my.cnf")) // the file is optional
		options = clientOptions(string(text))
	}
	config.User = cmp.Or(config.User, options["user"])
	config.Passwd = cmp.Or(config.Passwd, options["password"], os.Getenv("MYSQL_PWD"))
	return Server{mysql: withRSAKeyExchange(config)}
}

// withRSAKeyExchange also offers the key exchange which Go has dropped from its defaults and which is the
// only kind that it shares with MySQL 5.7. Go still prefers ECDHE.
func withRSAKeyExchange(config *mysqldriver.Config) *mysqldriver.Config {
	if config.TLS != nil {
		config.TLS.CipherSuites = []uint16{
			tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
		}
		for _, suite := range tls.CipherSuites() {
			config.TLS.CipherSuites = append(config.TLS.CipherSuites, suite.ID)
		}
	}
	return config
}

// clientOptions returns the [client] group of an option file.
func clientOptions(text string) map[string]string {
	options, group := map[string]string{}, ""
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case strings.HasPrefix(name, "["):
			group = name
		case group != "[client]":
		case strings.HasPrefix(value, `"`), strings.HasPrefix(value, "'"):
			options[name], _, _ = strings.Cut(value[1:], value[:1])
		default:
			value, _, _ = strings.Cut(value, "#")
			options[name] = strings.TrimSpace(value)
		}
	}
	return options
}
