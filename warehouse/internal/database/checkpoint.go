package database

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"

	"gatehouse/internal/durable"
)

// A checkpoint moves the write-ahead log into the file. DuckDB writes rows to free blocks, but it rewrites the
// blocks of metadata in place, and a kill or a power cut halfway through one leaves a file that will not open.
// So DuckDB takes no checkpoint of its own, and ours first save those blocks in a journal beside the file.
const (
	noOwnCheckpoints = "SET checkpoint_threshold = '1000TB'; PRAGMA disable_checkpoint_on_shutdown"
	journalSuffix    = ".journal"
	// headersSize is what comes before the first block. A checkpoint ends by changing it.
	headersSize = 3 * 4096
)

// journal is a part of the file as it was before a checkpoint.
type journal struct {
	Headers []byte
	Blocks  map[int64][]byte // by their offset
}

// checkpoint does nothing for a reader. If it fails, what was committed is still in the log.
func (db *DB) checkpoint(ctx context.Context) error {
	if log, err := os.Stat(db.path + ".wal"); db.file == nil || err != nil || log.Size() == 0 {
		return nil //nolint:nilerr // there is nothing to move
	}
	if err := db.saveJournal(ctx); err != nil {
		return errors.Join(Explain(err), removeAll(db.path+journalSuffix+".new"))
	}
	if _, err := db.Exec(ctx, "CHECKPOINT "+catalog); err != nil {
		return err
	}
	return removeAll(db.path + journalSuffix)
}

func (db *DB) saveJournal(ctx context.Context) error {
	saved := journal{make([]byte, headersSize), map[int64][]byte{}}
	if _, err := db.file.ReadAt(saved.Headers, 0); err != nil {
		return err
	}
	err := db.Each(ctx, func(rows *sql.Rows) error {
		var id, size int64
		if err := rows.Scan(&id, &size); err != nil {
			return err
		}
		offset := headersSize + id*size
		saved.Blocks[offset] = make([]byte, size)
		_, err := db.file.ReadAt(saved.Blocks[offset], offset)
		return err
	}, "SELECT block_id, block_size FROM pragma_metadata_info($1), pragma_database_size() WHERE database_name = $1", catalog)
	var content bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&content).Encode(saved)
	}
	path := db.path + journalSuffix
	if err == nil {
		err = os.WriteFile(path+".new", content.Bytes(), 0o666)
	}
	if err != nil {
		return err
	}
	return durable.Rename(path+".new", path)
}

// wasInterrupted reports whether a checkpoint began and is not known to have ended.
func wasInterrupted(path string) bool {
	_, err := os.Stat(path + journalSuffix)
	return err == nil
}

// restoreTornBlocks undoes what an interrupted checkpoint left half written. DuckDB then replays the log.
func restoreTornBlocks(file *os.File) error {
	path := file.Name() + journalSuffix
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var saved journal
	headers := make([]byte, headersSize)
	_, _ = file.ReadAt(headers, 0)
	// With other headers the checkpoint did end, or the file was replaced since.
	if gob.NewDecoder(bytes.NewReader(content)).Decode(&saved) != nil || !bytes.Equal(headers, saved.Headers) {
		return removeAll(path)
	}
	for offset, before := range saved.Blocks {
		block := make([]byte, len(before))
		if _, err := file.ReadAt(block, offset); err != nil || isWhole(block) {
			continue
		}
		if _, err := file.WriteAt(before, offset); err != nil {
			return err
		}
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return removeAll(path)
}

// isWhole checks a block against its first word, which is DuckDB's checksum of the others.
func isWhole(block []byte) bool {
	sum := uint64(5381)
	for rest := block[8:]; len(rest) > 0; rest = rest[8:] {
		sum ^= binary.LittleEndian.Uint64(rest) * 0xbf58476d1ce4e5b9
	}
	return sum == binary.LittleEndian.Uint64(block)
}
