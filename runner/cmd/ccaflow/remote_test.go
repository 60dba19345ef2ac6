//go:build integration

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/ccaflow/ccaflow/runner"
)

const testKey, testSecret = "testaccess", "testsecret"

// freePorts returns different loopback ports that were free a moment ago.
func (p project) freePorts(count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		p.check(err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func startS3(t *testing.T) *minio.Client {
	p := newProject(t)
	t.Setenv("AWS_ACCESS_KEY_ID", testKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", testSecret)
	t.Setenv("AWS_SESSION_TOKEN", "")
	args := []string{
		"server", "-dir=" + p.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.port.iceberg=0",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.preStopSeconds=0",
	}
	ports := p.freePorts(8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	server := exec.CommandContext(t.Context(), "weed", args...)
	server.Dir = p.dir
	p.check(server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	address := fmt.Sprint("127.0.0.1:", ports[0])
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://"+address)
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(testKey, testSecret, ""), MaxRetries: 1})
	p.check(err)
	p.await("SeaweedFS", func() bool {
		_ = client.MakeBucket(t.Context(), "bucket", minio.MakeBucketOptions{})
		_, err := client.PutObject(t.Context(), "bucket", "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		return err == nil
	})
	return client
}

func TestIntegrationRemoteCache(t *testing.T) {
	client, p := startS3(t), newProject(t)
	p.writeStudy()
	p.write("flow.yaml", wholeStudy+"  summary: {type: report}\n")
	// Each call is a new checkout, with an empty cache.
	statuses := func(out string, flags ...string) map[runner.Status]int {
		counts := map[runner.Status]int{}
		for _, step := range p.run(out, append(flags, "--cache", out+".cache", "--remote", "s3://bucket/study")...).Steps {
			counts[step.Status]++
		}
		return counts
	}
	statuses("reader", "--remote-read-only")
	if first := statuses("first"); first[runner.Ran] != 5 {
		t.Errorf("after a read-only run, the next gives %v", first)
	}
	if second := statuses("second"); second[runner.Cached] != 5 || p.differing("first", "second") != nil {
		t.Errorf("a second checkout gives %v, and other %v", second, p.differing("first", "second"))
	}

	t.Setenv("CCAFLOW_REMOTE", "s3://bucket/study")
	p.ccaflow("plan", "flow.yaml", "--cache", "empty", "--exit-code")
	if code := exitCode(p.command("plan", "flow.yaml", "--cache", "empty", "--exit-code", "--remote", "").Run()); code != 1 {
		t.Errorf("with the remote turned off, plan exits with %d", code)
	}

	var record runner.Record
	p.readJSON("first/run.json", &record)
	object := "study/ccaflow-v1/" + record.Steps["test"].Key
	const rubbish = "forty bytes that were never any result.."
	_, err := client.PutObject(t.Context(), "bucket", object, strings.NewReader(rubbish), int64(len(rubbish)), minio.PutObjectOptions{})
	p.check(err)
	if damaged, mended := statuses("damaged"), statuses("mended"); damaged[runner.Ran] != 1 || mended[runner.Cached] != 5 || p.differing("first", "damaged") != nil {
		t.Errorf("a damaged object gives %v, and then %v", damaged, mended)
	}

	_, err = client.PutObject(t.Context(), "bucket", object, strings.NewReader(rubbish), int64(len(rubbish)), minio.PutObjectOptions{})
	p.check(err)
	statuses("first", "--force", "test")
	if replaced := statuses("replaced"); replaced[runner.Cached] != 5 {
		t.Errorf("after --force, another checkout gives %v", replaced)
	}

	refused := p.command("run", "flow.yaml", "-v", "--out", "refused", "--remote", "s3://bucket/study")
	refused.Env = append(os.Environ(), "AWS_SECRET_ACCESS_KEY=wrongsecret")
	output, err := refused.CombinedOutput()
	all := fmt.Sprint(string(output), p.tree("refused"))
	if err != nil || !strings.Contains(all, "HTTP 403") || strings.Contains(all, "wrongsecret") || strings.Contains(all, testKey) {
		t.Errorf("a wrong key gives %v:\n%s", err, output)
	}
}
