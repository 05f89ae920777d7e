package monitor

import (
	"strings"

	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/usererr"
)

// The most bytes that are kept of a text.
const (
	maxMessage = 2000
	maxSQL     = 32_000
	maxPlan    = 64_000
)

// shown is text as the page and the log may have it. Credentials go first, since one that is cut in two would not be found.
func shown(text string, limit int) string {
	return strings.Clone(usererr.Shorten(redact.Text(text), limit)) // It may be a slice of a long script.
}

// shownSettings has values only for chert's own keys, since any other may hold a credential under any name.
func shownSettings(values settings.Values) map[string]string {
	all := map[string]string{}
	for key, value := range values {
		_, known := settings.Lookup(key)
		if _, isResource := settings.TaskResource(key); !known && !isResource || redact.IsSecret(key) {
			value = "***"
		}
		all[key] = shown(value, maxMessage)
	}
	return all
}
