package session

import (
	"regexp"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
)

// QuotedName spells a name for SQL text.
func QuotedName(name dataset.Name) string {
	if name.Schema == statement.Temporary {
		return backquoted(name.Name)
	}
	return backquoted(name.Schema) + "." + backquoted(name.Name)
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// A list of columns that began with one of these would be read as a query.
	beginsQuery = regexp.MustCompile(`(?i)^(from|select|table|values|with)$`)
)

func quoteName(name string) string {
	if plainName.MatchString(name) && !beginsQuery.MatchString(name) {
		return name
	}
	return backquoted(name)
}

func backquoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}

func quoteUnlessEmpty(text string) string {
	if text == "" {
		return ""
	}
	return quote(text)
}
