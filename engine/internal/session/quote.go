package session

import (
	"regexp"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/lexical"
	"github.com/chert-sql/chert/internal/statement"
)

// QuotedName spells a name for SQL text.
func QuotedName(name dataset.Name) string {
	if name.Schema == statement.Temporary {
		return lexical.Quote(name.Name)
	}
	return lexical.Quote(name.Schema) + "." + lexical.Quote(name.Name)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func quoteName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return lexical.Quote(name)
}

func quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}

func quoteUnlessEmpty(text string) string {
	if text == "" {
		return ""
	}
	return quote(text)
}
