//go:build external

package inspect_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/test/servertest"
)

func TestWhatCannotBeReadIsAWarning(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, version(t, servertest.Postgres(), "13"))
	must(t, cluster.Run(t.Context(), `
		CREATE DATABASE private;
		REVOKE CONNECT ON DATABASE private FROM PUBLIC;
		CREATE DATABASE rdsadmin;
		REVOKE CONNECT ON DATABASE rdsadmin FROM PUBLIC;
		CREATE DATABASE guarded;
		\connect guarded
		REVOKE SELECT ON pg_largeobject_metadata FROM PUBLIC;
		CREATE SCHEMA hidden;
		CREATE TABLE hidden.hooks (f regproc);`))
	server := parse(t, cluster.DSN("master"))
	findings, err := inspect.Check(t.Context(), server, "16.4")
	if err != nil || !findings.Has("not-inspected") || !slices.Equal(objectsOf(findings), []string{"guarded", "hidden.hooks.f", "private"}) {
		t.Errorf("%+v, %v", findings, err)
	}
	if findings, err := inspect.Check(t.Context(), server, "13.30"); err != nil || len(findings) > 0 {
		t.Errorf("a minor upgrade: %+v, %v", findings, err)
	}
	if _, err := inspect.Check(t.Context(), server, "12"); !errors.Is(err, inspect.ErrTarget) {
		t.Errorf("a downgrade: %v", err)
	}
}

func TestMySQLLogins(t *testing.T) {
	t.Parallel()
	instance := startInstance(t, version(t, servertest.MySQL(), "5.7"))
	must(t, instance.Run(t.Context(), "CREATE USER guest"))
	findings, err := inspect.Check(t.Context(), parse(t, instance.DSN("guest")), "8.0")
	if err != nil || findings.Blocked() || !findings.Has("not-inspected") {
		t.Errorf("without privileges: %+v, %v", findings, err)
	}
	_, err = inspect.Check(t.Context(), parse(t, instance.DSN("master:wrong")), "8.0")
	if !strings.HasSuffix(fmt.Sprint(err), "the server refused the user name or the password") {
		t.Errorf("with a wrong password: %v", err)
	}
}

// These are Aurora's prechecks, so the real upgrade is no judge of them.
func TestAuroraPrechecks(t *testing.T) {
	t.Parallel()
	instance := startInstance(t, version(t, servertest.MySQL(), "5.7"))
	must(t, instance.Run(t.Context(), `
		CREATE DATABASE shop;
		USE shop;
		CREATE TABLE sound (g geometry NOT NULL, v varchar(255) CHARACTER SET utf8, t tinytext, SPATIAL (g), KEY (v), KEY (t(50))) ROW_FORMAT=COMPACT;
		CREATE TABLE prefixed (g geometry NOT NULL, KEY (g(25)));
		CREATE EVENT nobodys ON SCHEDULE EVERY 1 DAY DO DO 1;
		UPDATE mysql.event SET definer = '';
		CREATE PROCEDURE orphan() DO 1;
		UPDATE mysql.proc SET db = 'gone' WHERE name = 'orphan';
		DROP VIEW sys.metrics;
		CREATE TABLE sys.metrics (n int);`))
	findings, err := inspect.Check(t.Context(), parse(t, instance.DSN("master:"+password)), "3.05.2")
	if want := []string{"metrics", "nobodys", "orphan", "prefixed"}; err != nil || !slices.Equal(objectsOf(findings.Blockers()), want) {
		t.Errorf("%+v, %v", findings, err)
	}
}

func TestPostgresOverTLS(t *testing.T) {
	certificate, key := selfSigned(t)
	cluster := newCluster(t, version(t, servertest.Postgres(), "13"), "ssl = on")
	must(t, cluster.WriteFile("server.crt", certificate))
	must(t, cluster.WriteFile("server.key", key))
	must(t, cluster.Start(t.Context()))
	must(t, cluster.Run(t.Context(), "CREATE ROLE master LOGIN PASSWORD '"+password+"'"))

	stranger, _ := selfSigned(t)
	for _, c := range []struct {
		bundle         []byte
		password, want string
	}{
		{nil, password, "<nil>"},
		{certificate, password, "<nil>"},
		{stranger, password, "the server's certificate could not be verified"},
		{certificate, "wrong", "the server refused the user name or the password"},
	} {
		path := ""
		if c.bundle != nil {
			path = filepath.Join(t.TempDir(), "bundle.pem")
			must(t, os.WriteFile(path, c.bundle, 0o600))
		}
		t.Setenv(inspect.CABundleVariable, path)
		server, err := inspect.NewServer("postgres", "127.0.0.1", cluster.Port, "master", c.password)
		must(t, err)
		if _, err := inspect.Check(t.Context(), server, "16"); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("error = %v, want %s", err, c.want)
		}
	}
}

func TestMySQLOverTLS(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned(t)
	stranger, _ := selfSigned(t)
	dir := t.TempDir()
	for name, content := range map[string][]byte{"ours.pem": certificate, "stranger.pem": stranger} {
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	instance := newInstance(t, version(t, servertest.MySQL(), "8.0"))
	must(t, instance.WriteFile("ours.crt", certificate))
	must(t, instance.WriteFile("ours.key", key))
	startWithMaster(t, instance, "--ssl-cert=ours.crt", "--ssl-key=ours.key", "--require-secure-transport")

	const unverified = "the server's certificate could not be verified"
	for _, c := range []struct{ host, parameters, want string }{
		{"127.0.0.1", "", "<nil>"},
		{"127.0.0.1", "ssl-mode=DISABLED", "insecure transport"},
		{"127.0.0.1", "ssl-mode=VERIFY_IDENTITY&ssl-ca=DIR/ours.pem", "<nil>"},
		{"localhost", "ssl-mode=VERIFY_CA&ssl-ca=DIR/ours.pem", "<nil>"},
		{"localhost", "ssl-mode=VERIFY_IDENTITY&ssl-ca=DIR/ours.pem", unverified},
		{"127.0.0.1", "ssl-ca=DIR/stranger.pem", unverified},
		{"127.0.0.1", "ssl-mode=VERIFY_IDENTITY", unverified},
	} {
		dsn := "mysql://master:" + password + "@" + net.JoinHostPort(c.host, strconv.Itoa(instance.Port)) + "?" + strings.Replace(c.parameters, "DIR", dir, 1)
		if _, err := inspect.Check(t.Context(), parse(t, dsn), "8.4"); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %s: error = %v, want %s", c.host, c.parameters, err, c.want)
		}
	}
}

func selfSigned(t *testing.T) (certificate, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	must(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}
