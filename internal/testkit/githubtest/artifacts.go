package githubtest

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"slices"
)

// storagePath stands for the other host to which a download is redirected.
const storagePath = "/storage/"

type artifact struct {
	id      int
	run     int64
	name    string
	archive []byte
}

// Upload gives a run an artifact that holds these files.
func (s *Server) Upload(run int64, name string, files fs.FS) {
	defer s.lock()()
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	if err := errors.Join(packer.AddFS(files), packer.Close(),
		require(!slices.ContainsFunc(s.artifacts, func(a artifact) bool { return a.run == run && a.name == name }), "a run has one artifact of a name"),
	); err != nil {
		s.t.Errorf("githubtest: upload %s: %v", name, err)
	}
	s.artifacts = append(s.artifacts, artifact{len(s.artifacts) + 1, run, name, archive.Bytes()})
}

func (s *Server) listArtifacts(w http.ResponseWriter, r *http.Request) error {
	own := those(s.artifacts, func(a artifact) bool { return a.run == int64(number(r.PathValue("run_id"))) })
	return reply(w, http.StatusOK, object{"total_count": len(own), "artifacts": page(w, r, own, func(a artifact) object {
		return object{"id": a.id, "name": a.name, "size_in_bytes": len(a.archive), "expired": false}
	})})
}

func (s *Server) redirectToArtifact(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Location", "http://"+r.Host+storagePath+r.PathValue("artifact_id"))
	w.WriteHeader(http.StatusFound)
	return require(r.PathValue("archive_format") == "zip", "the only format is zip")
}

func (s *Server) serveArtifact(w http.ResponseWriter, r *http.Request) {
	i := number(r.PathValue("artifact_id")) - 1
	if err := errors.Join(require(r.Header.Get("Authorization") == "", "the token went to the storage host"), require(i >= 0 && i < len(s.artifacts), "no such artifact")); err != nil {
		s.reject(w, r, err)
		return
	}
	_, _ = w.Write(s.artifacts[i].archive) // the client may have gone
}
