package session

import (
	"fmt"

	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/planner"
	"github.com/chert-sql/chert/storage"
)

// write stores the rows of a statement's query: all of them, or on an error none.
func (e *execution) write(verb string, planned *planner.Statement) (*result.Result, error) {
	var rows int64
	var err error
	if planned.Affected == nil {
		rows, err = e.store(planned)
	} else if rows, err = e.count(planned.Affected); rows > 0 && err == nil {
		_, err = e.store(planned)
	}
	if err != nil {
		return nil, err
	}
	return &result.Result{Status: fmt.Sprintf("%s %d", verb, rows), Affected: rows}, nil
}

// writeAll stores each part on its own, so those before a failure stay.
func (e *execution) writeAll(parts []*planner.Statement) (*result.Result, error) {
	if err := e.confirmGuesses(); err != nil {
		return nil, err
	}
	var total int64
	for i, part := range parts {
		rows, err := e.store(part)
		if i > 0 && storage.IsConflict(err) {
			// Beginning the statement again would repeat the earlier parts.
			err = usererr.New("the table of INSERT number %d changed while the statement ran; those before it are stored", i+1)
		}
		if err != nil {
			return nil, err
		}
		total += rows
	}
	return &result.Result{Status: fmt.Sprintf("INSERT %d", total), Affected: total}, nil
}

func (e *execution) count(query *planner.Query) (rows int64, err error) {
	err = e.drain(query, func(batch *vector.Batch) error {
		rows = batch.Cols[0].Value(int(batch.Selected()[0])).Int
		return nil
	})
	return rows, err
}

func (e *execution) store(planned *planner.Statement) (rows int64, err error) {
	write, err := e.catalog.BeginWrite(planned.Command, planned.Query.Schema)
	if write == nil || err != nil {
		return 0, err
	}
	defer write.Abort()
	if err := e.drain(planned.Query.WriteTo(write.Sink()), write.Add); err != nil {
		return 0, err
	}
	defer e.outdateWritten(planned.Command)
	return write.Commit()
}
