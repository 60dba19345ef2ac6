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
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/ccaflow/ccaflow/cache"
)

const (
	// folder carries the format's version.
	folder = "ccaflow-v1"
	// patience is how long a server may take to connect or to answer.
	patience = 5 * time.Second
	// transferTime bounds one object's way up or down.
	transferTime  = 10 * time.Minute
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
	// damaged holds the keys whose objects are to be replaced.
	damaged sync.Map
	uploads errgroup.Group
}

// Open checks the options, and contacts nothing.
func Open(opts Options) (*Remote, error) {
	place, err := url.Parse(opts.URL)
	if err != nil || place.Scheme != "s3" || place.Host == "" || place.User != nil {
		return nil, errors.New("--remote must look like s3://bucket/prefix; credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint, err := url.Parse(cmp.Or(opts.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.User != nil {
		return nil, errors.New("the remote's endpoint must look like https://host:port")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext, transport.DisableCompression = (&net.Dialer{Timeout: patience}).DialContext, true
	transport.TLSHandshakeTimeout, transport.ResponseHeaderTimeout = patience, time.Minute // Storing can be slow.

	r := &Remote{Options: opts, bucket: place.Host, prefix: strings.Trim(place.Path, "/")}
	r.uploads.SetLimit(4)
	r.client, err = minio.New(endpoint.Host, &minio.Options{
		// No metadata service is asked. Without either of these, requests are anonymous.
		Creds:  credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}),
		Secure: endpoint.Scheme == "https", Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Transport: transport, MaxRetries: 2,
	})
	return r, err
}

func (r *Remote) object(key cache.Key) string { return path.Join(r.prefix, folder, key.String()) }

// Get returns a verified value.
func (r *Remote) Get(ctx context.Context, key cache.Key) ([]byte, bool) {
	if r.down.Load() {
		return nil, false
	}
	sealed, err := r.download(ctx, key)
	if err != nil {
		if !isAbsent(err) && ctx.Err() == nil && !r.down.Swap(true) {
			r.Warn(fmt.Sprintf("cannot read the remote cache %s (%s); going on without it", r.URL, explain(err)))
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
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	late := time.AfterFunc(patience, cancel)
	body, info, _, err := minio.Core{Client: r.client}.GetObject(ctx, r.bucket, r.object(key), minio.GetObjectOptions{})
	if !late.Stop() {
		return nil, fmt.Errorf("no answer in %v", patience)
	}
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if info.Size > largestObject {
		return nil, nil
	}
	return io.ReadAll(io.LimitReader(body, largestObject))
}

// Put uploads a value in the background, unless the remote has it.
func (r *Remote) Put(ctx context.Context, key cache.Key, value []byte) {
	if r.ReadOnly || r.down.Load() || r.refusing.Load() || len(value) >= largestObject-len(key) {
		return
	}
	r.uploads.Go(func() error {
		if err := r.upload(ctx, key, value); err != nil && ctx.Err() == nil && !r.down.Load() && !r.refusing.Swap(true) {
			r.Warn(fmt.Sprintf("cannot write to the remote cache %s (%s); results stay local", r.URL, explain(err)))
		}
		return nil
	})
}

func (r *Remote) upload(ctx context.Context, key cache.Key, value []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	if _, replace := r.damaged.Load(key); !replace {
		brief, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if _, err := r.client.StatObject(brief, r.bucket, r.object(key), minio.StatObjectOptions{}); !isAbsent(err) {
			return err
		}
	}
	sealed := append(cache.Seal(key, value), value...)
	_, err := r.client.PutObject(ctx, r.bucket, r.object(key), bytes.NewReader(sealed), int64(len(sealed)), minio.PutObjectOptions{})
	return err
}

// Close waits for the uploads.
func (r *Remote) Close() { _ = r.uploads.Wait() } // They report their own failures.

func isAbsent(err error) bool { return minio.ToErrorResponse(err).Code == minio.NoSuchKey }

// explain gives only a server's code, since its message may quote the request and its key.
func explain(err error) string {
	if response := minio.ToErrorResponse(err); response.StatusCode != 0 {
		return fmt.Sprintf("HTTP %d, %.40s", response.StatusCode, response.Code)
	}
	return err.Error()
}
