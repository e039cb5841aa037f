package version

import "testing"

// FuzzVersions holds the order and the resolver to their laws, whatever is typed as a version.
func FuzzVersions(f *testing.F) {
	f.Add("aurora-postgresql", "15.4", "15.10")
	f.Add("aurora-mysql", "5.7.12", "3.05.2")
	f.Add("postgres", "11.22-rds.20240418", "9.6.*")
	f.Add("oracle-ee", "19.0.0.0.ru-2025-10.rur-2025-10.r1", "latest-minor")
	f.Add("mysql", "5.6.19a", "99999999999999999999999.")
	f.Fuzz(func(t *testing.T, engine, live, typed string) {
		if Compare(live, typed) != -Compare(typed, live) || Compare(typed, typed) != 0 {
			t.Errorf("%q and %q have no consistent order", live, typed)
		}
		catalogue := Catalogue{}
		catalogue.Add(live, Release{Available: true, Targets: map[string]Edge{"15.10": {}}})
		catalogue.Add("15.10", Release{Available: true})
		got := NewGraph([]Position{{live, catalogue}}).Resolve(engine, typed)
		if got.Verdict == Reachable && (got.Version != "15.10" || Compare(got.Version, live) <= 0) {
			t.Errorf("%q resolves from %q to %q, which is no upgrade that the catalogue offers", typed, live, got.Version)
		}
	})
}
