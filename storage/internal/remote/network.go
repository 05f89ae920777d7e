package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
)

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 5 * time.Second
)

// retry makes a request until it succeeds, fails for good or has used up its attempts.
func (c config) retry(ctx context.Context, request func() error) error {
	for attempt, pause := 1, firstPause; ctx.Err() == nil; attempt, pause = attempt+1, min(2*pause, longestPause) {
		switch err := request(); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
		case usererr.As(err) != nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
			return err
		case attempt >= c.Attempts:
			return fmt.Errorf("%w (gave up after attempt %d)", err, attempt)
		}
		select {
		case <-time.After(pause + rand.N(pause/2)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// interruptible stops waiting for a call that takes no context. A time-out ends the call itself.
func interruptible[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		done <- fileformat.Guarded(func() (err error) {
			value, err = call()
			return err
		})
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// impatientConn fails once nothing has moved for a while, so that a slow transfer may take any time and a dead one may not.
type impatientConn struct {
	net.Conn
	timeout time.Duration
}

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // It fails only if the read will.
	return c.Conn.Read(data)
}

func (c impatientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(data)
}

func (c config) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: c.Timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, c.Timeout}, nil
}

// transport speaks HTTP/1.1, whose separate connections carry parallel ranges faster than the streams of one.
func (c config) transport() (*http.Transport, error) {
	t := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: c.dial, MaxIdleConnsPerHost: 64, IdleConnTimeout: c.Timeout / 2,
		DisableCompression: true, // Ranges count the stored bytes.
	}
	if len(c.Trusted) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(c.Trusted) {
			return nil, usererr.New("the file that %s or AWS_CA_BUNDLE names holds no PEM certificate", settings.RemoteCAFile.Key)
		}
		t.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	atLastRelease(t.CloseIdleConnections)
	return t, nil
}

// requestFailure words a request that got no answer. net/http's own errors quote the whole URL.
func requestFailure(path string, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil || usererr.As(err) != nil:
		return err
	case untrusted:
		return usererr.New("cannot reach %s: %v", path, err).WithHint("to trust a private certificate authority, set %s", settings.RemoteCAFile.Key)
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return usererr.New("cannot reach %s: the server does not speak HTTPS", path).WithHint("begin its address with http://")
	case lookup != nil && lookup.IsNotFound:
		return usererr.New("cannot reach %s: there is no host %s", path, lookup.Name)
	}
	return errors.New(redact.Text(err.Error()))
}

// passing reports whether an HTTP status may differ the next time.
func passing(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}
