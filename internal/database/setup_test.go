package database

import "testing"

func TestASetupHasOnlyTheStorageValuesThatRDSAccepts(t *testing.T) {
	for _, tc := range []struct {
		engine, storage       string
		gib, iops, throughput int
	}{
		{"postgres", "gp3", 399, 0, 0}, {"postgres", "gp3", 400, 12000, 500}, {"oracle-ee", "gp3", 200, 12000, 500},
		{"sqlserver-se", "gp3", 20, 12000, 500}, {"mysql", "io2", 100, 12000, 0}, {"mysql", "gp2", 4000, 0, 0},
	} {
		s := setupOf(Member{Engine: tc.engine, Traits: Traits{StorageType: tc.storage, StorageGiB: tc.gib, IOPS: 12000, Throughput: 500}}, FromBackup)
		if s.IOPS != tc.iops || s.Throughput != tc.throughput {
			t.Errorf("%+v: got %d IOPS and %d MiB/s", tc, s.IOPS, s.Throughput)
		}
	}
}
