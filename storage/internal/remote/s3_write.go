package remote

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
)

const (
	mostParts     = 10000
	firstPartSize = 8 << 20
	partsInFlight = 2
	// copyPartSize keeps a copy within the time-out on servers that are silent meanwhile.
	copyPartSize = 128 << 20
)

// multipart is an object on its way in parts. Nothing shows until it is finished.
type multipart struct {
	*bucket
	path, key, id string
	parts         []*minio.CompletePart
	group         *errgroup.Group
	sending       context.Context // It ends when a part fails.
}

func (b *bucket) beginParts(ctx context.Context, path string, inFlight int) (*multipart, error) {
	m := &multipart{bucket: b, path: path, key: locate(path).path}
	m.group, m.sending = errgroup.WithContext(ctx)
	m.group.SetLimit(inFlight)
	return m, b.call(ctx, path, func() (err error) {
		m.id, err = b.client.NewMultipartUpload(ctx, b.name, m.key, minio.PutObjectOptions{})
		return err
	})
}

// add sends the next part in the background, and waits only if too many are on their way.
func (m *multipart) add(send func(ctx context.Context, number int) (etag string, err error)) {
	part := &minio.CompletePart{PartNumber: len(m.parts) + 1}
	m.parts = append(m.parts, part)
	upload := func() error {
		if part.PartNumber > mostParts {
			return usererr.New("%s is too large for one object", m.path).WithHint("write a folder")
		}
		return m.call(m.sending, m.path, func() (err error) {
			part.ETag, err = send(m.sending, part.PartNumber)
			return err
		})
	}
	m.group.Go(func() error { return fileformat.Guarded(upload) })
}

// finish makes the object, or else frees the parts.
func (m *multipart) finish(ctx context.Context) error {
	err := m.group.Wait()
	if err == nil {
		err = m.complete(ctx)
	}
	if err != nil {
		_ = m.client.AbortMultipartUpload(context.WithoutCancel(ctx), m.name, m.key, m.id) // The first failure says more.
	}
	return err
}

func (m *multipart) complete(ctx context.Context) error {
	var parts []minio.CompletePart
	for _, part := range m.parts {
		parts = append(parts, *part)
	}
	err := m.call(ctx, m.path, func() error {
		_, err := m.client.CompleteMultipartUpload(ctx, m.name, m.key, m.id, parts, minio.PutObjectOptions{})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the server no longer knows the upload, which it may have completed")
	}
	return err
}

// upload writes a small object by one request, and a large one in parts.
type upload struct {
	*bucket
	ctx    context.Context
	path   string
	buffer []byte
	large  *multipart
	err    error
}

func (b *bucket) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return &upload{bucket: b, ctx: ctx, path: path}, nil
}

// partSize doubles every 2,000 parts, so that the 10,000 that S3 allows hold 484 GiB.
func (u *upload) partSize() int {
	if u.large == nil {
		return firstPartSize
	}
	return firstPartSize << (len(u.large.parts) / 2000)
}

func (u *upload) Write(data []byte) (n int, _ error) {
	for n < len(data) && u.err == nil {
		if len(u.buffer) == u.partSize() {
			u.err = u.sendPart()
			u.buffer = make([]byte, 0, u.partSize())
		}
		more := min(len(data)-n, u.partSize()-len(u.buffer))
		u.buffer, n = append(u.buffer, data[n:n+more]...), n+more
	}
	return n, u.err
}

// checksum lets the server verify a body, more cheaply than signing it would.
func checksum(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (u *upload) sendPart() error {
	if u.large == nil {
		large, err := u.beginParts(u.ctx, u.path, partsInFlight)
		if err != nil {
			return err
		}
		u.large = large
	}
	data, m := u.buffer, u.large
	m.add(func(ctx context.Context, number int) (string, error) {
		part, err := m.client.PutObjectPart(ctx, m.name, m.key, m.id, number, bytes.NewReader(data), int64(len(data)),
			minio.PutObjectPartOptions{Md5Base64: checksum(data), DisableContentSha256: true})
		return part.ETag, err
	})
	return context.Cause(m.sending)
}

func (u *upload) Close() error {
	err := u.err
	switch {
	case errors.Is(err, fs.ErrClosed):
	case u.large != nil:
		if err == nil {
			_ = u.sendPart() // finish reports a part that failed.
		}
		err = u.large.finish(u.ctx)
	case err == nil:
		err = u.call(u.ctx, u.path, func() error {
			_, err := u.client.PutObject(u.ctx, u.name, locate(u.path).path, bytes.NewReader(u.buffer), int64(len(u.buffer)),
				checksum(u.buffer), "", minio.PutObjectOptions{DisableContentSha256: true})
			return err
		})
	}
	u.buffer, u.err = nil, fs.ErrClosed
	return err
}

// Rename copies within the server. The new object shows whole or not at all.
func (b *bucket) Rename(ctx context.Context, from, to string) error {
	source, err := b.head(ctx, from)
	if err != nil {
		return err
	}
	key := locate(from).path
	if source.Size <= copyPartSize {
		err = b.call(ctx, to, func() error {
			copied, err := b.client.Client.CopyObject(ctx, minio.CopyDestOptions{Bucket: b.name, Object: locate(to).path}, minio.CopySrcOptions{Bucket: b.name, Object: key})
			if err == nil && copied.ETag == "" {
				return errors.New("the server did not confirm the copy")
			}
			return err
		})
	} else {
		err = b.copyInParts(ctx, source, to, max(copyPartSize, source.Size/mostParts+1))
	}
	if err == nil {
		_ = b.removeObject(ctx, from) // The move has taken effect, and the staging folder is removed later.
	}
	return err
}

func (b *bucket) copyInParts(ctx context.Context, source filesystem.Info, to string, partSize int64) error {
	m, err := b.beginParts(ctx, to, mostRequests)
	if err != nil {
		return err
	}
	for at := int64(0); at < source.Size; at += partSize {
		size := min(partSize, source.Size-at)
		m.add(func(ctx context.Context, number int) (string, error) {
			part, err := b.client.CopyObjectPart(ctx, b.name, locate(source.Path).path, b.name, m.key, m.id, number, at, size, nil)
			return part.ETag, err
		})
	}
	return m.finish(ctx)
}

func (b *bucket) removeObject(ctx context.Context, path string) error {
	err := b.call(ctx, path, func() error {
		return b.client.RemoveObject(ctx, b.name, locate(path).path, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Remove takes only the object, if a folder has the same name.
func (b *bucket) Remove(ctx context.Context, path string) error {
	if locate(path).path == "" {
		return usererr.New("cannot remove %s, which is a whole bucket", path)
	}
	if _, err := b.head(ctx, path); err == nil {
		return b.removeObject(ctx, path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var objects []minio.ObjectInfo
	err := b.pages(ctx, path, "", pageSize, func(page minio.ListBucketV2Result) bool {
		objects = append(objects, page.Contents...)
		return true
	})
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(mostRequests)
	for _, object := range objects {
		at := locate(path)
		at.path = object.Key
		remove := func() error { return b.removeObject(ctx, at.String()) }
		group.Go(func() error { return fileformat.Guarded(remove) })
	}
	// Executors that were killed leave their parts. Not every user may list those.
	abandoned, _ := b.client.ListMultipartUploads(ctx, b.name, prefixOf(path), "", "", "", pageSize)
	for _, upload := range abandoned.Uploads {
		_ = b.client.AbortMultipartUpload(ctx, b.name, upload.Key, upload.UploadID)
	}
	return group.Wait()
}
