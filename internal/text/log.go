package text

import "regexp"

// A CI log's time stamp, then a rank label of srun, Open MPI or MPICH.
var logPrefix = regexp.MustCompile(`^(?:\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]? )?` +
	`(?:\s*\d+: ?|\[\d+,\d+\]<std(?:out|err)>: ?|\[\d+\] )?`)

// WithoutLogPrefix removes what CI systems and job launchers put before a program's lines.
func WithoutLogPrefix(line string) string {
	return line[len(logPrefix.FindString(line)):]
}
