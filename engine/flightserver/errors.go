package flightserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/scheduler"
)

const (
	// refusal is in the message of all that a client may not do. A task's error crosses the network as text, so no type could mark it.
	refusal = "this server does not allow"

	// Statuses and warnings travel in trailers, of which clients take about 8 KiB.
	longestMessage = 1500
	longestWarning = 400
	mostWarnings   = 4
	warningTrailer = "chert-warning-bin"
)

var errNoTransactions = status.Error(codes.Unimplemented, "chert has no transactions, and each statement commits by itself")

// statusOf gives an error its gRPC code. A place in it is one in sql, if that is not empty.
func statusOf(err error, sql string) error {
	if _, isStatus := err.(interface{ GRPCStatus() *status.Status }); isStatus || err == nil {
		return err
	}
	code := codes.Internal
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case errors.Is(err, context.Canceled) || errors.Is(err, scheduler.ErrCancelled):
		code = codes.Canceled
	case usererr.As(err) != nil && strings.Contains(err.Error(), refusal):
		code = codes.PermissionDenied
	case usererr.As(err) != nil:
		code = codes.InvalidArgument
	}
	return status.Error(code, usererr.Shorten(explain(err, sql), longestMessage))
}

func explain(err error, sql string) string {
	text, mistake := err.Error(), usererr.As(err)
	if mistake == nil {
		return text
	}
	if at := mistake.Span; !at.IsZero() && at.Start < len(sql) {
		before := sql[:at.Start]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		text += fmt.Sprintf(" (line %d, column %d)", strings.Count(before, "\n")+1, column)
	}
	if mistake.Hint != "" {
		text += "; hint: " + mistake.Hint
	}
	return text
}

// warnings keeps those of a statement for the next reply. It is safe for concurrent use.
type warnings struct {
	mutex sync.Mutex
	texts []string
}

func (w *warnings) add(warning *usererr.Error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.texts) < mostWarnings {
		w.texts = append(w.texts, usererr.Shorten(explain(warning, ""), longestWarning))
	}
}

func (w *warnings) send(call context.Context) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.texts) > 0 {
		_ = grpc.SetTrailer(call, metadata.MD{warningTrailer: w.texts}) // It fails only if the call is over.
		w.texts = nil
	}
}
