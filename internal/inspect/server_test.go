package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// isolate hides the caller's own database settings, and returns the home folder.
func isolate(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PGPASSFILE", filepath.Join(home, ".pgpass"))
	for _, name := range []string{"PGHOST", "PGPORT", "PGUSER", "PGPASSWORD", "PGSERVICE", "PGSSLMODE", "MYSQL_PWD", CABundleVariable} {
		t.Setenv(name, "")
	}
	return home
}

func (s Server) password() string {
	if s.IsPostgres() {
		return s.postgres.Password
	}
	return s.mysql.Passwd
}

func TestParseDSN(t *testing.T) {
	isolate(t)
	for _, c := range []struct{ dsn, shown, password string }{
		{"postgres://ada:hunter%402@db:6432/app?sslmode=require", "postgres://ada@db:6432", "hunter@2"},
		{"postgresql://db/app?user=ada&password=hunter@2", "postgres://ada@db:5432", "hunter@2"},
		{"host=db user=ada password='hunter 2 a@tcp(b)/'", "postgres://ada@db:5432", "hunter 2 a@tcp(b)/"},
		{"mysql://ada:hunter%2F2@db/app?ssl-mode=VERIFY_IDENTITY", "mysql://ada@db:3306", "hunter/2"},
		{"mysql://ada:hunter2@/?socket=/run/my.sock", "mysql://ada@/run/my.sock", "hunter2"},
		{"ada:hunter=@2@tcp(db:3307)/", "mysql://ada@db:3307", "hunter=@2"},
	} {
		s, err := ParseDSN(c.dsn)
		if err != nil || s.String() != c.shown || s.password() != c.password {
			t.Errorf("ParseDSN(%q) = %v, %v", c.dsn, s, err)
			continue
		}
		encoded, _ := json.Marshal(struct{ Server Server }{s})
		if all := fmt.Sprintf("%v %+v %#v %s", s, s, s, encoded); strings.Contains(all, "hunter") {
			t.Errorf("the password shows in %s", all)
		}
	}
}

func TestABadDSNIsNotQuoted(t *testing.T) {
	isolate(t)
	for _, dsn := range []string{
		"hunter2", "oracle://ada:hunter2@db", "postgres://ada:hunter2@db:port", "postgres://ada:12/hunter2@db", "postgres://ada:a@hunter2@db",
		"postgres://ada:hunter2%@db", "postgres://ada:12?hunter2@db", "host=db password='hunter2", "host=db password=hunter2 sslmode=maybe",
		"mysql://ada:hunter2@db?sslmode=REQUIRED", "mysql://ada:hunter2@db?ssl-mode=maybe", "mysql://ada:#hunter2@db",
		"mysql://ada:hunter2@db?ssl-ca=/missing", "ada:hunter2@tcp(db/",
	} {
		if _, err := ParseDSN(dsn); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("ParseDSN(%q): error = %v", dsn, err)
		}
	}
}

func TestPasswordsFromFilesAndTheEnvironment(t *testing.T) {
	home := isolate(t)
	t.Setenv("PGHOST", "db")
	t.Setenv("PGUSER", "ada")
	for name, text := range map[string]string{
		".pgpass": "db:5432:*:ada:from-pgpass\n",
		".my.cnf": "[client]\nuser = ada # who else\npassword = \"from#cnf\"\n[mysqldump]\npassword = other\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for dsn, want := range map[string]string{"": "from-pgpass", "mysql://db": "from#cnf"} {
		if s, err := ParseDSN(dsn); err != nil || s.password() != want || !strings.Contains(s.String(), "//ada@db:") {
			t.Errorf("ParseDSN(%q) = %v, %v", dsn, s, err)
		}
	}
}

func TestNewServerInsistsOnTLS(t *testing.T) {
	isolate(t)
	if s, err := NewServer("aurora-postgresql", "db", 5432, "ada", "x"); err != nil || s.postgres.TLSConfig == nil || len(s.postgres.Fallbacks) > 0 {
		t.Errorf("PostgreSQL may go without TLS: %v", err)
	}
	if s, err := NewServer("aurora-mysql", "db", 3306, "ada", "x"); err != nil || s.mysql.TLS == nil || s.mysql.AllowFallbackToPlaintext {
		t.Errorf("MySQL may go without TLS: %v", err)
	}
	if _, err := NewServer("oracle-ee", "db", 1521, "ada", "x"); err == nil {
		t.Error("Oracle is accepted")
	}
	t.Setenv(CABundleVariable, "missing.pem")
	if _, err := NewServer("postgres", "db", 5432, "ada", "x"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("with a missing bundle, error = %v", err)
	}
}

func TestAnUnreachableServerGetsOneLine(t *testing.T) {
	home := isolate(t)
	for dsn, to := range map[string]string{"host=" + home + " password=hunter2": "16", "ada:hunter2@unix(" + home + "/none)/": "8.0"} {
		s, err := ParseDSN(dsn)
		if err != nil {
			t.Fatal(err)
		}
		_, err = Check(t.Context(), s, to)
		if text := fmt.Sprint(err); !strings.Contains(text, "cannot connect") || strings.Contains(text, "\n") || strings.Contains(text, "hunter2") {
			t.Errorf("error = %q", text)
		}
		if _, err := Check(t.Context(), s, "latest"); !errors.Is(err, ErrTarget) {
			t.Errorf("with a wrong target, error = %v", err)
		}
	}
}
