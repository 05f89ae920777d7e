package flightserver

import (
	"context"
	"crypto/rand"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/flight/flightsql"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/chert-sql/chert/engine/internal/session"
	"github.com/chert-sql/chert/internal/arrowconv"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner"
)

const (
	maxPrepared = 1000 // Of one client.
	// Of the parameters of one call, with those that the client's other statements hold.
	maxValues     = 1_000_000
	maxValueBytes = 256 << 20
)

var errUnknownHandle = status.Error(codes.NotFound, "this session has no such prepared statement")

// prepared is only text: a statement is planned for the values that it runs with.
type prepared struct {
	sql        string
	parameters planner.Parameters
	// names has one for each value that a run needs, in the order of the text. It is empty for a ?.
	names []string
	bound atomic.Pointer[binding]
}

// binding is the values of each run.
type binding struct {
	runs          []session.Arguments
	values, bytes int64
}

// heldBesides returns the size of the bindings of the client's other statements.
func (c *client) heldBesides(p *prepared) (values, bytes int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, other := range c.prepared {
		if b := other.bound.Load(); b != nil && other != p {
			values, bytes = values+b.values, bytes+b.bytes
		}
	}
	return values, bytes
}

func (s *service) CreatePreparedStatement(ctx context.Context, request flightsql.ActionCreatePreparedStatementRequest) (reply flightsql.ActionCreatePreparedStatementResult, err error) {
	if len(request.GetTransactionId()) > 0 {
		return reply, errNoTransactions
	}
	c, p := clientOf(ctx), &prepared{sql: request.GetQuery()}
	if p.parameters, err = c.session.Parameters(p.sql); err != nil {
		return reply, statusOf(err, p.sql)
	}
	var fields []arrow.Field
	seen := map[string]bool{}
	for _, parameter := range p.parameters.All {
		if name := parameter.Name; name == "" || !seen[name] {
			seen[name], p.names = true, append(p.names, name)
			fields = append(fields, arrow.Field{Name: name, Type: arrow.Null, Nullable: true}) // It takes any type.
		}
	}
	reply.ParameterSchema = arrow.NewSchema(fields, nil)
	// A statement that fails with NULLs may yet work with its values.
	if columns, err := c.session.Columns(ctx, session.Request{SQL: p.sql, Arguments: p.nulls()}); err == nil {
		reply.DatasetSchema = arrowconv.Schema(columns)
	} else if len(p.names) == 0 {
		return reply, statusOf(err, p.sql)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.prepared) >= maxPrepared {
		return reply, status.Errorf(codes.ResourceExhausted, "this session has %d prepared statements, which is the limit; close some", maxPrepared)
	}
	reply.Handle = []byte(rand.Text())
	c.prepared[string(reply.Handle)] = p
	return reply, nil
}

func (s *service) ClosePreparedStatement(ctx context.Context, request flightsql.ActionClosePreparedStatementRequest) error {
	c, handle := clientOf(ctx), string(request.GetPreparedStatementHandle())
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.prepared[handle] == nil {
		return errUnknownHandle
	}
	delete(c.prepared, handle)
	return nil
}

func preparedOf(ctx context.Context, command flightsql.PreparedStatementQuery) (*prepared, error) {
	c := clientOf(ctx)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if p := c.prepared[string(command.GetPreparedStatementHandle())]; p != nil {
		return p, nil
	}
	return nil, errUnknownHandle
}

func (p *prepared) arguments(valueOf func(parameter int) *expr.Expr) (arguments session.Arguments) {
	for i, name := range p.names {
		if name == "" {
			arguments.Positional = append(arguments.Positional, valueOf(i))
			continue
		}
		if arguments.Named == nil {
			arguments.Named = map[string]*expr.Expr{}
		}
		arguments.Named[name] = valueOf(i)
	}
	return arguments
}

func (p *prepared) nulls() session.Arguments {
	return p.arguments(func(int) *expr.Expr { return expr.Null(types.Null) })
}

// read returns the values of a run for each row. Without any columns, that is one run with no values.
func (p *prepared) read(ctx context.Context, records flight.MessageReader) (*binding, error) {
	schema := records.Schema()
	if schema == nil || schema.NumFields() == 0 {
		return &binding{runs: make([]session.Arguments, 1)}, nil
	}
	fields, err := arrowconv.Fields(schema.Fields())
	if err != nil {
		return nil, err
	}
	columns, err := p.match(fields)
	if err != nil {
		return nil, err
	}
	const remedy = "send them in parts or as a bulk ingest, and close the statements that are done"
	heldValues, heldBytes := clientOf(ctx).heldBesides(p)
	bound := &binding{}
	for records.Next() {
		if bound.values += min(records.Record().NumRows(), maxValues+1) * int64(len(fields)); heldValues+bound.values > maxValues {
			return nil, status.Errorf(codes.ResourceExhausted, "the session's parameters have over %d values; %s", maxValues, remedy)
		}
		b, err := arrowconv.Batch(records.Record(), result.TypesOf(fields))
		if err != nil {
			return nil, usererr.New("cannot read the parameters: %v", err)
		}
		if bound.bytes += b.Size(); heldBytes+bound.bytes > maxValueBytes {
			return nil, status.Errorf(codes.ResourceExhausted, "the session's parameters take over %d MiB; %s", maxValueBytes>>20, remedy)
		}
		for row := range b.Len {
			bound.runs = append(bound.runs, p.arguments(func(i int) *expr.Expr { return expr.Literal(fields[columns[i]].Type, b.Cols[columns[i]].Value(row)) }))
		}
	}
	if err := records.Err(); err != nil {
		return nil, err
	}
	return bound, nil
}

// match returns the column of each parameter: by name if any column has a parameter's, and otherwise by position.
func (p *prepared) match(fields []types.Field) (columns []int, _ error) {
	if len(fields) != len(p.names) {
		return nil, usererr.New("the statement has %d parameters, and %d values were given", len(p.names), len(fields))
	}
	var given []string
	for _, field := range fields {
		given = append(given, field.Name)
	}
	byName := !slices.Contains(p.names, "") && slices.ContainsFunc(given, func(name string) bool { return slices.Contains(p.names, name) })
	for column, name := range p.names {
		if byName {
			if column = slices.Index(given, name); column < 0 {
				return nil, usererr.New("no value was given for the parameter :%s", name).Suggest(name, given)
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (s *service) DoPutPreparedStatementQuery(ctx context.Context, command flightsql.PreparedStatementQuery, records flight.MessageReader, _ flight.MetadataWriter) ([]byte, error) {
	p, err := preparedOf(ctx, command)
	if err != nil {
		return nil, err
	}
	bound, err := p.read(ctx, records)
	p.bound.Store(bound) // After an error, the old values must not stand in for these.
	return command.GetPreparedStatementHandle(), err
}

func (s *service) GetFlightInfoPreparedStatement(ctx context.Context, command flightsql.PreparedStatementQuery, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	p, err := preparedOf(ctx, command)
	if err != nil {
		return nil, err
	}
	if bound := p.bound.Load(); bound != nil {
		return s.start(ctx, descriptor, batch{p.sql, p.parameters, bound.runs})
	}
	return s.start(ctx, descriptor, once(p.sql))
}

func (s *service) GetSchemaPreparedStatement(ctx context.Context, command flightsql.PreparedStatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	p, err := preparedOf(ctx, command)
	if err != nil {
		return nil, err
	}
	request := session.Request{SQL: p.sql, Arguments: p.nulls()}
	if bound := p.bound.Load(); bound != nil && len(bound.runs) > 0 {
		request.Arguments = bound.runs[0]
	}
	return schemaOf(ctx, request)
}

func (s *service) DoPutPreparedStatementUpdate(ctx context.Context, command flightsql.PreparedStatementUpdate, records flight.MessageReader) (int64, error) {
	p, err := preparedOf(ctx, command)
	if err != nil {
		return 0, err
	}
	bound, err := p.read(ctx, records)
	if err != nil {
		return 0, err
	}
	return batch{p.sql, p.parameters, bound.runs}.update(ctx)
}
