package warehouse

import "os"

// Stamp tells whether a warehouse has changed, without opening it. It is the size and
// time of the file and of its write-ahead log, and zero where there is neither.
type Stamp [4]int64

// StampOf stamps the warehouse at path.
func StampOf(path string) (stamp Stamp) {
	for i, file := range []string{path, path + ".wal"} {
		if info, err := os.Stat(file); err == nil {
			stamp[2*i], stamp[2*i+1] = info.Size(), info.ModTime().UnixNano()
		}
	}
	return stamp
}
