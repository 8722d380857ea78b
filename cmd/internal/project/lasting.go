package project

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"gatehouse/internal/paths"
)

// fleetingPlace is a folder whose files end with a CI job.
type fleetingPlace struct {
	folder string
	// wholeDisk takes in the folder's file system, and so leaves out volumes that are mounted below it.
	wholeDisk bool
	why       string
}

const inContainer = "a container's files end with its job"

func ownDisks(why string, folders ...string) (places []fleetingPlace) {
	for _, folder := range folders {
		places = append(places, fleetingPlace{folder, true, why})
	}
	return places
}

func fleetingInActions(v variables) []fleetingPlace {
	if v("RUNNER_ENVIRONMENT") == "github-hosted" {
		return []fleetingPlace{{folder: "/", why: "a hosted runner keeps no history"}}
	}
	temporary := v("RUNNER_TEMP")
	places := []fleetingPlace{
		// A container's HOME, as the host and as the container see it.
		{folder: filepath.Join(cmp.Or(temporary, "/__w/_temp"), "_github_home"), why: inContainer}, {folder: "/github/home", why: inContainer},
		{folder: temporary, why: "the runner empties its temporary folder for each job"},
	}
	switch {
	case strings.HasPrefix(v("GITHUB_WORKSPACE"), "/__w/"): // where the runner mounts its work folder
		return append(places, ownDisks(inContainer, "/")...)
	case takesOneJob(v):
		return append(places, ownDisks("an ephemeral runner keeps no history", "/", v("HOME"))...)
	}
	return places
}

var ephemeralSetting = regexp.MustCompile(`(?i)"ephemeral"\s*:\s*"?true`)

// takesOneJob goes by the variables of Actions Runner Controller, or else by the settings beside the runner's work folder.
func takesOneJob(v variables) bool {
	if v("RUNNER_EPHEMERAL") != "" { // its older generation, which also has runners that stay
		return v.isTrue("RUNNER_EPHEMERAL")
	}
	settings, _ := os.ReadFile(filepath.Join(v("RUNNER_TEMP"), "../../.runner")) // absent if the work folder is elsewhere
	return strings.HasPrefix(v("GITHUB_ACTIONS_RUNNER_EXTRA_USER_AGENT"), "actions-runner-controller/") || ephemeralSetting.Match(settings)
}

// whyLost says why the next job will not find a file at this absolute path, or is empty if it may.
func (j CIJob) whyLost(path string) string {
	path = paths.Resolved(path)
	for _, place := range j.fleeting {
		if place.wholeDisk && sameDisk(place.folder, path) || !place.wholeDisk && holds(place.folder, path) {
			return place.why
		}
	}
	if holds(j.workspace, path) {
		return "the job's workspace is no place for history" // checkout cleans it, or each branch has its own
	}
	return ""
}

func holds(folder, path string) bool {
	_, inside := paths.Within(paths.Resolved(folder), path)
	return filepath.IsAbs(folder) && inside
}

func nearestExisting(path string) string {
	for !paths.Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

func sameDisk(folder, path string) bool {
	var a, b syscall.Stat_t
	return syscall.Stat(folder, &a) == nil && syscall.Stat(nearestExisting(path), &b) == nil && a.Dev == b.Dev
}
