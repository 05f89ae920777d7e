package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/usererr"
)

// fixedSettings are Spark's, with the one value that chert always behaves as having.
var fixedSettings = map[string]string{
	"spark.sql.ansi.enabled":            "true",
	"spark.sql.caseSensitive":           "false",
	"spark.sql.crossJoin.enabled":       "true",
	"spark.sql.legacy.timeParserPolicy": "CORRECTED",
	"spark.sql.storeAssignmentPolicy":   "ANSI",
}

// WithSetting returns values with one more setting, and warns of one of Spark's that has no effect here.
func WithSetting(values settings.Values, key, value string, warn func(*usererr.Error)) (settings.Values, error) {
	_, known := settings.Lookup(settings.Canonical(key))
	if _, isResource := settings.TaskResource(key); isResource || settings.ForHDFS(key) || settings.ForYARN(key) {
		known = true
	}
	if fixed, ok := fixedSettings[key]; ok && !known {
		if !strings.EqualFold(value, fixed) {
			warn(usererr.New("the setting %s has no effect: chert always behaves as if it were %s", key, fixed))
			value = fixed
		}
	} else if !known && strings.HasPrefix(settings.Canonical(key), "spark.") {
		var keys []string
		for _, definition := range settings.All() {
			keys = append(keys, definition.Key)
		}
		warn(usererr.New("the setting %s has no effect in chert", key).Suggest(key, keys))
	}
	return values.With(key, value)
}

// Setting returns the value of a setting, and whether it has one.
func (s *Session) Setting(key string) (string, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return settingIn(s.settings, key)
}

func settingIn(values settings.Values, key string) (string, bool) {
	if value, ok := values[key]; ok {
		return value, true
	}
	if definition, ok := settings.Lookup(key); ok {
		return definition.Default, true
	}
	value, ok := fixedSettings[key]
	return value, ok
}

func shownSetting(values settings.Values, key string) string {
	value, ok := settingIn(values, key)
	if !ok {
		return "<undefined>"
	}
	return redacted(key, value)
}

// redacted hides the value of a setting, option or property whose key suggests a credential.
func redacted(key, value string) string {
	if value != "" && redact.IsSecret(key) {
		return "*********(redacted)"
	}
	return redact.Text(value)
}

func (e *execution) set(c *statement.Set) (*result.Result, error) {
	rows := newListing("key", "value")
	switch {
	case c.Verbose:
		rows = newListing("key", "value", "meaning")
		for _, definition := range settings.All() {
			if e.session.maySet(definition.Key) {
				rows.add(definition.Key, shownSetting(e.settings, definition.Key), definition.Doc)
			}
		}
	case c.Key == "":
		for _, key := range slices.Sorted(maps.Keys(e.settings)) {
			if e.session.maySet(key) {
				rows.add(key, shownSetting(e.settings, key))
			}
		}
	case !c.HasValue:
		rows.add(c.Key, shownSetting(e.settings, c.Key))
	default:
		return e.assign(c.Key, c.Value)
	}
	return rows.result(), nil
}

func (e *execution) assign(key, value string) (*result.Result, error) {
	if err := checkChangeable(key); err != nil {
		return nil, err
	}
	changed, err := WithSetting(nil, key, value, e.warn)
	if err != nil {
		return nil, err
	}
	e.session.changeSettings(func(values settings.Values) { maps.Copy(values, changed) })
	rows := newListing("key", "value")
	rows.add(key, shownSetting(changed, key))
	outcome := rows.result()
	outcome.Status = "SET"
	return outcome, nil
}

// reset goes back to what the session began with.
func (e *execution) reset(c *statement.Reset) error {
	if err := checkChangeable(c.Key); err != nil {
		return err
	}
	e.session.changeSettings(func(values settings.Values) {
		maps.DeleteFunc(values, func(key, _ string) bool { return c.Key == "" || key == c.Key })
		for key, value := range e.shared.settings {
			if c.Key == "" || key == c.Key {
				values[key] = value
			}
		}
	})
	return nil
}

// changeSettings edits a copy, since running statements hold the old values.
func (s *Session) changeSettings(edit func(settings.Values)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	values := settings.Values{}
	maps.Copy(values, s.settings)
	edit(values)
	s.settings = values
}

func checkChangeable(key string) error {
	if definition, _ := settings.Lookup(key); definition.AtStart {
		return usererr.New("%s cannot change once chert has started", key).WithHint("pass --conf %s=VALUE", key)
	}
	return nil
}
