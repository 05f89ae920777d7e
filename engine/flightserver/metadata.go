package flightserver

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/flight/flightsql"
	"github.com/apache/arrow/go/v17/arrow/flight/flightsql/schema_ref"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/chert-sql/chert/engine/internal/session"
	"github.com/chert-sql/chert/internal/arrowconv"
	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

// listing is the FlightInfo of a call for metadata, whose ticket is the call itself.
func listing(descriptor *flight.FlightDescriptor, schema *arrow.Schema) (*flight.FlightInfo, error) {
	return &flight.FlightInfo{
		FlightDescriptor: descriptor, Schema: flight.SerializeSchema(schema, memory.DefaultAllocator), TotalRecords: -1, TotalBytes: -1,
		Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: descriptor.Cmd}}},
	}, nil
}

// listedRows is how many go in a record. With their columns, tables may take kilobytes each.
const listedRows = 128

// table answers DoGet with constant rows.
func table(schema *arrow.Schema, rows [][]any) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	chunks := make(chan flight.StreamChunk, len(rows)/listedRows+1)
	defer close(chunks)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	for some := range slices.Chunk(rows, listedRows) {
		for _, row := range some {
			for i, value := range row {
				appendValue(builder.Field(i), value)
			}
		}
		chunks <- flight.StreamChunk{Data: builder.NewRecord()}
	}
	return schema, chunks, nil
}

func appendValue(column array.Builder, value any) {
	switch value := value.(type) {
	case nil:
		column.AppendNull()
	case string:
		column.(*array.StringBuilder).Append(value)
	case []byte:
		column.(*array.BinaryBuilder).Append(value)
	case int:
		column.(*array.Int32Builder).Append(int32(value))
	case bool:
		column.(*array.BooleanBuilder).Append(value)
	case []string:
		list := column.(*array.ListBuilder)
		list.Append(true)
		list.ValueBuilder().(*array.StringBuilder).AppendValues(value, nil)
	default:
		panic(fmt.Sprintf("a listing cannot hold a %T", value))
	}
}

// like compiles a filter, in which % is any text and _ any character unless a backslash comes first. Nil matches everything.
func like(pattern *string) (*regexp.Regexp, error) {
	if pattern == nil {
		return regexp.Compile("")
	}
	var text strings.Builder
	for rest := []rune(*pattern); len(rest) > 0; rest = rest[1:] {
		switch {
		case rest[0] == '%':
			text.WriteString(".*")
		case rest[0] == '_':
			text.WriteString(".")
		case rest[0] == '\\' && len(rest) > 1:
			rest = rest[1:]
			fallthrough
		default:
			text.WriteString(regexp.QuoteMeta(string(rest[0])))
		}
	}
	compiled, err := regexp.Compile("(?is)^" + text.String() + "$")
	if err != nil {
		return nil, usererr.New("the filter pattern is too long")
	}
	return compiled, nil
}

// contents returns the schemas that match, in order, and their tables. Temporary views are in the schema "", as in Spark.
func contents(ctx context.Context, filter flightsql.GetDBSchemas) (schemas []string, entries []*dataset.Entry, _ error) {
	pattern, err := like(filter.GetDBSchemaFilterPattern())
	if catalog := filter.GetCatalog(); err != nil || catalog != nil && !strings.EqualFold(*catalog, session.CatalogName) {
		return nil, nil, err
	}
	if schemas, entries, err = clientOf(ctx).session.Contents(ctx); err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		if statement.IsTemporary(entry.Name.Schema) && !slices.Contains(schemas, entry.Name.Schema) {
			schemas = append(schemas, entry.Name.Schema)
		}
	}
	slices.Sort(schemas)
	return slices.DeleteFunc(schemas, func(schema string) bool { return !pattern.MatchString(schema) }),
		slices.DeleteFunc(entries, func(entry *dataset.Entry) bool { return !pattern.MatchString(entry.Name.Schema) }), nil
}

func (*service) GetFlightInfoCatalogs(_ context.Context, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, schema_ref.Catalogs)
}

func (*service) DoGetCatalogs(context.Context) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return table(schema_ref.Catalogs, [][]any{{session.CatalogName}})
}

func (*service) GetFlightInfoSchemas(_ context.Context, _ flightsql.GetDBSchemas, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, schema_ref.DBSchemas)
}

func (*service) DoGetDBSchemas(ctx context.Context, filter flightsql.GetDBSchemas) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	schemas, _, err := contents(ctx, filter)
	if err != nil {
		return nil, nil, err
	}
	var rows [][]any
	for _, schema := range schemas {
		rows = append(rows, []any{session.CatalogName, schema})
	}
	return table(schema_ref.DBSchemas, rows)
}

func (*service) GetFlightInfoTableTypes(_ context.Context, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, schema_ref.TableTypes)
}

func (*service) DoGetTableTypes(context.Context) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return table(schema_ref.TableTypes, [][]any{{"TABLE"}, {"VIEW"}})
}

func tablesSchema(filter flightsql.GetTables) *arrow.Schema {
	if filter.GetIncludeSchema() {
		return schema_ref.TablesWithIncludedSchema
	}
	return schema_ref.Tables
}

func (*service) GetFlightInfoTables(_ context.Context, filter flightsql.GetTables, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, tablesSchema(filter))
}

func (*service) DoGetTables(ctx context.Context, filter flightsql.GetTables) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	pattern, errPattern := like(filter.GetTableNameFilterPattern())
	_, entries, err := contents(ctx, filter)
	if err = cmp.Or(errPattern, err); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(entries, func(a, b *dataset.Entry) int {
		return cmp.Or(cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	var rows [][]any
	for _, entry := range entries {
		kind, kinds := "TABLE", filter.GetTableTypes()
		if statement.ObjectOf(entry) == statement.View {
			kind = "VIEW"
		}
		wanted := len(kinds) == 0 || slices.ContainsFunc(kinds, func(other string) bool { return strings.EqualFold(kind, other) })
		if !wanted || !pattern.MatchString(entry.Name.Name) {
			continue
		}
		row := []any{session.CatalogName, entry.Name.Schema, entry.Name.Name, kind}
		if filter.GetIncludeSchema() {
			row = append(row, flight.SerializeSchema(columnsOf(entry), memory.DefaultAllocator))
		}
		rows = append(rows, row)
	}
	return table(tablesSchema(filter), rows)
}

// remarksKey is newer than this version of Arrow.
const remarksKey = "ARROW:FLIGHT:SQL:REMARKS"

func columnsOf(entry *dataset.Entry) *arrow.Schema {
	var fields []arrow.Field
	for _, column := range entry.Columns {
		facts := map[string]string{
			flightsql.CatalogNameKey: session.CatalogName, flightsql.SchemaNameKey: entry.Name.Schema, flightsql.TableNameKey: entry.Name.Name,
			flightsql.TypeNameKey: strings.ToUpper(column.Type.Kind.String()),
		}
		if column.Type.Kind == types.KindDecimal {
			facts[flightsql.PrecisionKey], facts[flightsql.ScaleKey] = fmt.Sprint(column.Type.Precision), fmt.Sprint(column.Type.Scale)
		} else if column.Length > 0 {
			facts[flightsql.PrecisionKey] = fmt.Sprint(column.Length)
		}
		if column.Comment != "" {
			facts[remarksKey] = column.Comment
		}
		fields = append(fields, arrow.Field{Name: column.Name, Type: arrowconv.Type(column.Type), Nullable: !column.NotNull, Metadata: arrow.MetadataFrom(facts)})
	}
	return arrow.NewSchema(fields, nil)
}

// Tables have no keys, so the calls below list none.

func (*service) GetFlightInfoPrimaryKeys(_ context.Context, _ flightsql.TableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, schema_ref.PrimaryKeys)
}

func (*service) DoGetPrimaryKeys(context.Context, flightsql.TableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return table(schema_ref.PrimaryKeys, nil)
}

func (*service) GetFlightInfoImportedKeys(_ context.Context, _ flightsql.TableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, schema_ref.ImportedKeys)
}

func (*service) DoGetImportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return table(schema_ref.ImportedKeys, nil)
}

func (*service) GetFlightInfoExportedKeys(_ context.Context, _ flightsql.TableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, schema_ref.ExportedKeys)
}

func (*service) DoGetExportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return table(schema_ref.ExportedKeys, nil)
}

func (*service) GetFlightInfoCrossReference(_ context.Context, _ flightsql.CrossTableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(descriptor, schema_ref.CrossReference)
}

func (*service) DoGetCrossReference(context.Context, flightsql.CrossTableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return table(schema_ref.CrossReference, nil)
}
