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

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func quoteName(name string) string {
	if plainName.MatchString(name) {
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
