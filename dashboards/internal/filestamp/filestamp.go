// Package filestamp tells whether a warehouse has changed, without opening it.
package filestamp

import "os"

// Stamp is the size and time of the file and of its write-ahead log. It is zero where there is neither.
type Stamp [4]int64

// Of stamps the warehouse at path.
func Of(path string) (stamp Stamp) {
	for i, file := range []string{path, path + ".wal"} {
		if info, err := os.Stat(file); err == nil {
			stamp[2*i], stamp[2*i+1] = info.Size(), info.ModTime().UnixNano()
		}
	}
	return stamp
}
