package repl

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/chert-sql/chert/engine"
)

// interrupter interrupts a run at its first message.
type interrupter struct {
	strings.Builder
	cancel context.CancelFunc
}

func (w *interrupter) Write(message []byte) (int, error) {
	w.cancel()
	return w.Builder.Write(message)
}

func TestInterruptEndsSchema(t *testing.T) {
	db, err := engine.Open(engine.Config{Cores: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout strings.Builder
	stderr := &interrupter{cancel: cancel}
	err = New(db.NewSession(), Options{Output: Output{Format: "csv"}}, &stdout, stderr).RunAll(ctx, []Input{{Text: `
		CREATE TABLE gone (n INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone; CREATE TABLE sound (n INT);
		.schema`}})
	if !errors.Is(err, context.Canceled) || stdout.Len() > 0 || strings.Count(stderr.String(), "warning") != 1 {
		t.Errorf("got %v, the list %q, and the messages %q", err, stdout.String(), stderr.String())
	}
}
