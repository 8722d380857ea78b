package verdicts

import (
	"fmt"
	"os"
)

// CheckReplaceable refuses a path for a verdict if the file there holds anything else.
func CheckReplaceable(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !ownJSON.Match(beginningOf(path)) {
		return fmt.Errorf("%s is not a verdict, and would be replaced by one: name another file, or to print JSON give --format json", path)
	}
	return nil
}
