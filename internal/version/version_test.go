package version

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests, so that every run tries the same cases. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// spellings lists each engine's versions with their majors, oldest first.
var spellings = map[string][][2]string{
	"aurora-postgresql": {{"9.6.22", "9.6"}, {"15.4", "15"}, {"15.9", "15"}, {"15.10", "15"}, {"16.6-limitless", "16"}},
	"aurora-mysql": {
		{"5.7.12", "5.7"}, {"5.7.mysql_aurora.2.07.9", "5.7"}, {"5.7.mysql_aurora.2.07.10", "5.7"}, {"5.7.mysql_aurora.2.11.2", "5.7"},
		{"5.7.mysql_aurora.2.12.0", "5.7"}, {"5.7.mysql_aurora.2.12.0.1", "5.7"}, {"8.0.mysql_aurora.3.05.2", "8.0"},
		{"8.0.mysql_aurora.3.10.0", "8.0"}, {"8.4.mysql_aurora.8.4.7", "8.4"},
	},
	"aurora":       {{"5.6.10a", "5.6"}, {"5.6.mysql_aurora.1.22.2", "5.6"}},
	"postgres":     {{"9.6.24", "9.6"}, {"11.22", "11"}, {"11.22-rds.20240418", "11"}, {"11.22-RDS.20250220", "11"}, {"16.3", "16"}},
	"mysql":        {{"5.6.19a", "5.6"}, {"5.6.19b", "5.6"}, {"5.7.44", "5.7"}, {"5.7.44-rds.20240408", "5.7"}, {"8.0.35", "8.0"}, {"8.4.3", "8.4"}},
	"mariadb":      {{"10.6.16", "10.6"}, {"10.11.4", "10.11"}, {"11.8.5", "11.8"}},
	"oracle-ee":    {{"12.1.0.2.v8", "12.1"}, {"12.1.0.2.v10", "12.1"}, {"19.0.0.0.ru-2025-07.rur-2025-07.r1", "19"}, {"19.0.0.0.ru-2025-10.rur-2025-10.r1", "19"}},
	"sqlserver-ee": {{"15.00.4236.7.v1", "15.00"}, {"16.00.4185.3.v1", "16.00"}},
	"db2-se":       {{"11.5.9.0.sb00000000.r1", "11.5"}, {"11.5.9.0.sb00042449.r1", "11.5"}},
}

func TestEverySpelling(t *testing.T) {
	for engine, versions := range spellings {
		for i, v := range versions {
			if got := Major(engine, v[0]); got != v[1] {
				t.Errorf("the major of %s %s is %s, want %s", engine, v[0], got, v[1])
			}
			for j, other := range versions {
				if got := Compare(v[0], other[0]); got != cmp.Compare(i, j) {
					t.Errorf("Compare(%s, %s) = %d", v[0], other[0], got)
				}
			}
		}
	}
}

func TestOrderIsThatOfTheNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]string{"%d.%d", "8.0.mysql_aurora.3.%02d.%d", "5.7.%d-rds.%d"}).Draw(t, "format")
		n := rapid.SliceOfN(rapid.IntRange(0, 120), 4, 4).Draw(t, "numbers")
		a, b := fmt.Sprintf(format, n[0], n[1]), fmt.Sprintf(format, n[2], n[3])
		if got, want := Compare(a, b), cmp.Or(cmp.Compare(n[0], n[2]), cmp.Compare(n[1], n[3])); got != want {
			t.Fatalf("Compare(%s, %s) = %d, want %d", a, b, got, want)
		}
	})
}

func TestAnyTextIsTotallyOrdered(t *testing.T) {
	text := rapid.StringMatching(`([0-2]{1,2}|\.|a|-rds|mysql_aurora|9{25}){0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := text.Draw(t, "a"), text.Draw(t, "b"), text.Draw(t, "c")
		if Compare(a, b) != -Compare(b, a) || Compare(a, b) <= 0 && Compare(b, c) <= 0 && Compare(a, c) > 0 {
			t.Fatal("the order is not antisymmetric and transitive")
		}
	})
}
