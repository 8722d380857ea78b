package database

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/internal/testkit/killtest"
)

const toMigrate = "GATEHOUSE_TEST_MIGRATE"

func TestKillsDuringAMigration(t *testing.T) {
	enginetest.Slow(t)
	steps := []string{"CREATE TABLE storage.t AS SELECT range AS kept FROM range(200000)",
		"ALTER TABLE storage.t ADD COLUMN added INTEGER DEFAULT 1; CREATE TABLE storage.u AS FROM storage.t"}
	if path := os.Getenv(toMigrate); path != "" {
		query(t, path, steps, "SELECT 1")
		return
	}
	original := filepath.Join(t.TempDir(), "original")
	query(t, original, steps[:1], "SELECT 1")
	content, _ := os.ReadFile(original)
	for killer, i := killtest.New(t), 0; killer.Kills < 15; i++ {
		path := fmt.Sprint(original, i)
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), toMigrate+"="+path)
		killer.Run(command, path+".queue")
		migrated, backedUp := query(t, path, steps, "SELECT sum(added)::INTEGER FROM storage.u"), query(t, path+".v1.backup", steps[:1], "SELECT count(*) FROM storage.t")
		if migrated != 200000 || backedUp != 200000 {
			t.Fatalf("%d rows are migrated, and %d backed up", migrated, backedUp)
		}
	}
}
