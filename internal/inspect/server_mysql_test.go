package inspect

import (
	"crypto/tls"
	"net/http/httptest"
	"testing"
)

// MySQL 5.7 offers no ECDHE, which is all that Go offers by default.
func TestMySQLShakesHandsWithoutECDHE(t *testing.T) {
	t.Setenv(CABundleVariable, "")
	old := httptest.NewUnstartedServer(nil)
	old.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_256_CBC_SHA}}
	old.StartTLS()
	defer old.Close()
	shake := func(s Server, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		connection, err := (&tls.Dialer{Config: s.mysql.TLS}).DialContext(t.Context(), "tcp", old.Listener.Addr().String())
		if err != nil {
			t.Errorf("the handshake failed: %v", err)
			return
		}
		_ = connection.Close()
	}
	shake(NewServer("aurora-mysql", "db", 3306, "ada", "x"))
	shake(ParseDSN("mysql://ada:x@db"))
	shake(ParseDSN("mysql://ada:x@db?ssl-mode=REQUIRED"))
	shake(ParseDSN("ada:x@tcp(db)/?tls=skip-verify"))
}
