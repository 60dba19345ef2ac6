// Package remote shares whole steps' results through an S3 bucket. Whatever
// goes wrong there is one warning, and after that a miss.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/ccaflow/ccaflow/cache"
)

const (
	// folder carries the format's version.
	folder = "ccaflow-v1"
	// patience is how long a server may stay silent, and storingTime how long during an upload.
	patience    = 5 * time.Second
	storingTime = time.Minute
	// transferTime bounds one object's way up or down.
	transferTime  = 10 * time.Minute
	uploadsAtOnce = 4
	largestObject = 2 << 30
)

// Options say where the remote is.
type Options struct {
	// URL is s3://bucket/prefix, and Endpoint that of a service other than AWS.
	URL, Endpoint string
	ReadOnly      bool
	Warn          func(message string)
}

// Remote is safe for concurrent use.
type Remote struct {
	Options
	client         *minio.Client
	bucket, prefix string

	// A refused upload leaves reading on, as credentials may be for reading only.
	down, refusing atomic.Bool
	warning        sync.Once
	// damaged holds the keys whose objects are to be replaced.
	damaged sync.Map
	uploads sync.WaitGroup
	slots   chan struct{}
}

// Open checks the options, and contacts nothing.
func Open(opts Options) (*Remote, error) {
	place, err := url.Parse(opts.URL)
	if err != nil || place.Scheme != "s3" || place.Host == "" || place.User != nil || place.RawQuery != "" {
		return nil, errors.New("the remote (--remote or CCAFLOW_REMOTE) must look like s3://bucket/prefix; credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint, err := url.Parse(cmp.Or(opts.Endpoint, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the remote's endpoint must look like https://host:port")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true

	r := &Remote{Options: opts, bucket: place.Host, prefix: strings.Trim(place.Path, "/"), slots: make(chan struct{}, uploadsAtOnce)}
	r.client, err = minio.New(endpoint.Host, &minio.Options{
		// No metadata service is asked. Without either of these, requests are anonymous.
		Creds:  credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{Filename: credentialsFile()}}),
		Secure: endpoint.Scheme == "https", Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Transport: transport, MaxRetries: 2,
	})
	return r, err
}

// credentialsFile must be named to minio, which otherwise also follows the config file's sign-ins.
func credentialsFile() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(cmp.Or(home, os.DevNull), ".aws", "credentials"))
}

func (r *Remote) object(key cache.Key) string { return path.Join(r.prefix, folder, key.String()) }

// Get returns a verified value.
func (r *Remote) Get(ctx context.Context, key cache.Key) ([]byte, bool) {
	if r.down.Load() {
		return nil, false
	}
	sealed, err := r.download(ctx, key)
	if err != nil {
		if !isAbsent(err) && ctx.Err() == nil {
			r.down.Store(true)
			r.warnOnce("cannot read the remote cache %s (%s); going on without it", err)
		}
		return nil, false
	}
	size := min(len(cache.Seal(key, nil)), len(sealed))
	if value := sealed[size:]; bytes.Equal(sealed[:size], cache.Seal(key, value)) {
		return value, true
	}
	r.damaged.Store(key, true)
	r.Warn(fmt.Sprintf("the remote object %s is damaged; its result will be computed again", r.object(key)))
	return nil, false
}

func (r *Remote) download(ctx context.Context, key cache.Key) ([]byte, error) {
	ctx, dog := watch(ctx, patience)
	defer dog.stop()
	body, info, _, err := minio.Core{Client: r.client}.GetObject(ctx, r.bucket, r.object(key), minio.GetObjectOptions{})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer body.Close()
	if info.Size > largestObject {
		return nil, nil
	}
	sealed, err := io.ReadAll(io.TeeReader(io.LimitReader(body, largestObject), dog))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return sealed, nil
}

// Put returns at once, and uploads the value unless the remote has it. The value must not change.
func (r *Remote) Put(ctx context.Context, key cache.Key, value []byte) {
	if r.ReadOnly || len(value) >= largestObject-len(key) {
		return
	}
	r.uploads.Go(func() {
		r.slots <- struct{}{}
		defer func() { <-r.slots }()
		if r.down.Load() || r.refusing.Load() {
			return
		}
		if err := r.upload(ctx, key, value); err != nil && ctx.Err() == nil {
			r.refusing.Store(true)
			r.warnOnce("cannot write to the remote cache %s (%s); results stay local", err)
		}
	})
}

func (r *Remote) upload(ctx context.Context, key cache.Key, value []byte) error {
	if _, replace := r.damaged.LoadAndDelete(key); !replace {
		if err := r.stat(ctx, key); !isAbsent(err) {
			return err
		}
	}
	ctx, dog := watch(ctx, storingTime)
	defer dog.stop()
	sealed := append(cache.Seal(key, value), value...)
	if _, err := r.client.PutObject(ctx, r.bucket, r.object(key), bytes.NewReader(sealed), int64(len(sealed)), minio.PutObjectOptions{Progress: dog}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (r *Remote) stat(ctx context.Context, key cache.Key) error {
	ctx, dog := watch(ctx, patience)
	defer dog.stop()
	if _, err := r.client.StatObject(ctx, r.bucket, r.object(key), minio.StatObjectOptions{}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (r *Remote) warnOnce(format string, err error) {
	r.warning.Do(func() { r.Warn(fmt.Sprintf(format, r.URL, explain(err))) })
}

// Close waits for the uploads, each of which ends early with the context of its Put.
func (r *Remote) Close() { r.uploads.Wait() }

func isAbsent(err error) bool { return minio.ToErrorResponse(err).Code == minio.NoSuchKey }

// explain gives only a server's code, since its message may quote the request and its key.
func explain(err error) string {
	if response := minio.ToErrorResponse(err); response.StatusCode != 0 {
		return fmt.Sprintf("HTTP %d, %.40s", response.StatusCode, response.Code)
	}
	return err.Error()
}
