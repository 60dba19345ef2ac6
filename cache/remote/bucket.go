package remote

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// patience is how long a server may stay silent, and storingTime how long during an upload.
	patience    = 5 * time.Second
	storingTime = time.Minute
	// attempts is the most whose pauses, 4.4 s at worst, fit within patience.
	attempts = 6
)

// bucket moves objects, in whichever region the server says that they are.
type bucket struct {
	name, host string
	options    minio.Options
	client     atomic.Pointer[minio.Client]
}

func openBucket(name string, endpoint *url.URL, creds *credentials.Credentials) (*bucket, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true
	b := &bucket{name: name, host: endpoint.Host, options: minio.Options{
		Creds: creds, Secure: endpoint.Scheme == "https", Transport: transport, MaxRetries: attempts,
	}}
	// The user's region is only a first guess at the bucket's.
	return b, b.moveTo(cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")))
}

// moveTo makes a new client, since minio never changes a region that it was given and follows no redirect.
func (b *bucket) moveTo(region string) error {
	options := b.options
	options.Region = region
	client, err := minio.New(b.host, &options)
	if err == nil {
		b.client.Store(client)
	}
	return err
}

// request sends once more if the answer names the bucket's region.
func (b *bucket) request(ctx context.Context, silence time.Duration, send func(context.Context, *minio.Client, watchdog) error) error {
	ctx, dog := watch(ctx, silence)
	defer dog.stop()
	err := send(ctx, b.client.Load(), dog)
	misdirected := []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest}
	if answer := minio.ToErrorResponse(err); answer.Region != "" && slices.Contains(misdirected, answer.StatusCode) {
		if err := b.moveTo(answer.Region); err != nil {
			return err
		}
		err = send(ctx, b.client.Load(), dog)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// download returns nothing for an object that is too large to be a result.
func (b *bucket) download(ctx context.Context, object string) (content []byte, err error) {
	err = b.request(ctx, patience, func(ctx context.Context, client *minio.Client, dog watchdog) error {
		body, info, _, err := minio.Core{Client: client}.GetObject(ctx, b.name, object, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		if info.Size <= largestObject {
			content, err = io.ReadAll(io.TeeReader(io.LimitReader(body, largestObject), dog))
		}
		return err
	})
	return content, err
}

func (b *bucket) upload(ctx context.Context, object string, content []byte) error {
	return b.request(ctx, storingTime, func(ctx context.Context, client *minio.Client, dog watchdog) error {
		_, err := client.PutObject(ctx, b.name, object, bytes.NewReader(content), int64(len(content)), minio.PutObjectOptions{Progress: dog})
		return err
	})
}

func (b *bucket) stat(ctx context.Context, object string) error {
	return b.request(ctx, patience, func(ctx context.Context, client *minio.Client, _ watchdog) error {
		_, err := client.StatObject(ctx, b.name, object, minio.StatObjectOptions{})
		return err
	})
}

func isAbsent(err error) bool { return minio.ToErrorResponse(err).Code == minio.NoSuchKey }

// isBusy reports an answer that asks the client to come back later.
func isBusy(err error) bool {
	status := minio.ToErrorResponse(err).StatusCode
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}
