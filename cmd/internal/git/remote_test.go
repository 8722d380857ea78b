package git

import "testing"

func TestARemoteBecomesAWebAddressWithoutItsCredentials(t *testing.T) {
	const project = "https://example.com/team/project"
	for remote, want := range map[string]string{
		"git@example.com:team/project.git":                      project,
		"ssh://git@example.com:2222/team/project.git":           project,
		"https://bot:secret@example.com/team/project.git?key=k": project,
		"https://example.com/team/project/":                     project,
		"http://example.com:8080/project":                       "http://example.com:8080/project",
		"work:team/project.git":                                 "",
		"file:///srv/project.git":                               "",
		"../project":                                            "",
		"":                                                      "",
	} {
		if got := webAddress(remote); got != want {
			t.Errorf("%q gives %q, want %q", remote, got, want)
		}
	}
}
