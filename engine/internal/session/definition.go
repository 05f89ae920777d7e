package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

// definition returns a statement that would create the entry.
func definition(entry *dataset.Entry) (string, error) {
	if statement.IsTemporary(entry.Name.Schema) {
		return "", usererr.New("SHOW CREATE TABLE needs a table or a permanent view, and %s is a temporary view", entry.Name.Name)
	}
	var columns, partitions []string
	for _, column := range entry.Columns {
		columns = append(columns, columnDefinition(column, entry.View == nil))
	}
	for _, column := range partitionColumns(entry) {
		partitions = append(partitions, quoteName(column.Name))
	}
	text := "CREATE " + strings.ToUpper(string(statement.ObjectOf(entry))) + " " +
		quoteName(entry.Name.Schema) + "." + quoteName(entry.Name.Name) + " " + indentedList(columns)
	if entry.View == nil {
		text += clause("\nUSING", cmp.Or(entry.Format, "parquet")) + clause("\nOPTIONS", propertyList(entry.Options))
	}
	if partitions != nil {
		text += "\nPARTITIONED BY (" + strings.Join(partitions, ", ") + ")"
	}
	text += clause("\nCOMMENT", quoteUnlessEmpty(entry.Comment)) + clause("\nLOCATION", quoteUnlessEmpty(entry.Location)) +
		clause("\nTBLPROPERTIES", propertyList(entry.Properties))
	if entry.View != nil {
		text += "\nAS " + entry.View.Text
	}
	return redact.Text(text) + "\n", nil
}

func columnDefinition(column dataset.Column, typed bool) string {
	text := quoteName(column.Name)
	switch {
	case !typed:
	case column.Length > 0:
		text += " " + strings.ToUpper(typeName(column))
	default:
		text += " " + typeDefinition(column.Type)
	}
	if typed && column.NotNull {
		text += " NOT NULL"
	}
	return text + clause(" DEFAULT", column.Default) + clause(" COMMENT", quoteUnlessEmpty(column.Comment))
}

func typeDefinition(t types.Type) string {
	if t.Kind != types.KindArray && t.Kind != types.KindMap && t.Kind != types.KindStruct {
		return strings.ToUpper(t.String())
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		if parts[i] = typeDefinition(field.Type); t.Kind == types.KindStruct {
			parts[i] = quoteName(field.Name) + ": " + parts[i]
		}
	}
	return strings.ToUpper(t.Kind.String()) + "<" + strings.Join(parts, ", ") + ">"
}

func clause(keyword, body string) string {
	if body == "" {
		return ""
	}
	return keyword + " " + body
}

func propertyList(values map[string]string) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		items = append(items, quote(key)+" = "+quote(redacted(key, values[key])))
	}
	return indentedList(items)
}

func indentedList(items []string) string {
	if items == nil {
		return ""
	}
	return "(\n  " + strings.Join(items, ",\n  ") + ")"
}
