// Package storetest runs a real S3 server, SeaweedFS, on loopback.
package storetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"gatehouse/internal/testkit/enginetest"
)

// The server's one account, and its one bucket.
const (
	AccessKey = "tester"
	SecretKey = "known-to-the-tests-alone"
	Bucket    = "perf"
)

// Server is stopped when its test ends.
type Server struct {
	Endpoint string
	t        testing.TB
	dir      string
	args     []string
	running  *exec.Cmd
}

// New starts a server.
func New(t testing.TB) *Server {
	s := &Server{t: t, dir: t.TempDir()}
	account := fmt.Sprintf(`{"identities": [{"name": "tester", "actions": ["Admin"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, AccessKey, SecretKey)
	if err := os.WriteFile(filepath.Join(s.dir, "s3.json"), []byte(account), 0o666); err != nil {
		t.Fatal(err)
	}
	s.args = []string{enginetest.Program(t, "weed"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"}
	for _, flag := range []string{"master.port", "volume.port", "filer.port", "s3.port"} {
		address := freeAddress(t)
		if flag == "s3.port" {
			s.Endpoint = "http://" + address.String()
		}
		s.args = append(s.args, fmt.Sprintf("-%s=%d", flag, address.Port), fmt.Sprintf("-%s.grpc=%d", flag, freeAddress(t).Port))
	}
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

// freeAddress keeps below the ports that the kernel lends to outgoing
// connections, one of which could take a stopped server's.
func freeAddress(t testing.TB) *net.TCPAddr {
	for range 100 {
		address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 20000 + int(time.Now().UnixNano()%12007)}
		if listener, err := net.ListenTCP("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("no port is free")
	return nil
}

// Address names a store in the server's bucket.
func (s *Server) Address(prefix string) string {
	return "s3://" + Bucket + "/" + prefix + "?endpoint=" + s.Endpoint
}

// Start starts the server, with what it held before, and waits until it can store and serve a file.
func (s *Server) Start() {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	s.running = exec.Command(s.args[0], s.args[1:]...)
	s.running.Dir, s.running.Env, s.running.Stderr = s.dir, []string{"HOME=" + s.dir, "AWS_EC2_METADATA_DISABLED=true"}, log
	if err := s.running.Start(); err != nil {
		s.t.Fatal(err)
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err = s.probe(); err == nil {
			return
		}
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			s.t.Fatalf("SeaweedFS did not start: %v\n%s", err, said)
		}
	}
}

func (s *Server) probe() error {
	client, err := minio.New(strings.TrimPrefix(s.Endpoint, "http://"),
		&minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	_ = client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // it is there after a restart
	if _, err := client.PutObject(ctx, Bucket, "probe", strings.NewReader("up"), 2, minio.PutObjectOptions{}); err != nil {
		return err
	}
	return client.FGetObject(ctx, Bucket, "probe", filepath.Join(s.dir, "probe"), minio.GetObjectOptions{})
}

// Stop kills the server.
func (s *Server) Stop() {
	if s.running != nil {
		_ = s.running.Process.Signal(syscall.SIGKILL)
		_ = s.running.Wait()
		s.running = nil
	}
}
