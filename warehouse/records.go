package warehouse

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"time"

	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

// Decide records a decision and returns its id.
func (w *Warehouse) Decide(ctx context.Context, decision result.Decision) (string, error) {
	decision.Time, decision.Until = decision.Time.UTC(), decision.Until.UTC()
	encoded, err := json.Marshal(decision)
	if err != nil {
		return "", err
	}
	if decision.ID == "" {
		// A hash, not a counter, so that two warehouses' decisions can be merged.
		sum := sha256.Sum256(encoded)
		decision.ID = hex.EncodeToString(sum[:5])
		return w.Decide(ctx, decision)
	}
	_, err = w.db.ExecContext(ctx, "INSERT INTO storage.decisions SELECT coalesce(max(key), 0) + 1, ?::VARCHAR FROM storage.decisions", string(encoded))
	return decision.ID, err
}

// Decisions returns every decision, undone ones too, in the order made.
func (w *Warehouse) Decisions(ctx context.Context) ([]result.Decision, error) {
	var decisions []result.Decision
	err := w.db.Each(ctx, func(rows *sql.Rows) error {
		var encoded []byte
		if err := rows.Scan(&encoded); err != nil {
			return err
		}
		decisions = append(decisions, result.Decision{})
		return json.Unmarshal(encoded, &decisions[len(decisions)-1])
	}, "SELECT decision::VARCHAR FROM storage.decisions ORDER BY key")
	return decisions, err
}

// StoreVerdict keeps a gate.Verdict as the JSON in which it was given. The job may be empty.
func (w *Warehouse) StoreVerdict(ctx context.Context, job string, verdict any) error {
	encoded, err := json.Marshal(verdict)
	if err != nil {
		return err
	}
	_, err = w.db.ExecContext(ctx, "INSERT INTO storage.verdicts VALUES (?, ?, ?::VARCHAR)", time.Now().UTC(), database.NullIfZero(job), string(encoded))
	return err
}
