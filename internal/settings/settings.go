// Package settings declares every setting once, with its type, default and meaning.
// Spark's key is used wherever Spark has the same setting.
package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/usererr"
)

// Values is an immutable set of overrides, by key. The nil Values has every default.
type Values map[string]string

// Definition describes a setting to users.
type Definition struct {
	Key, Default, Doc string
	// AtStart means that the setting is read once, so that SET cannot change it.
	AtStart bool

	check func(string) error
}

// Setting reads one setting as a T.
type Setting[T any] struct {
	Key      string
	fallback T
	parse    func(string) (T, error)
}

var definitions = map[string]*Definition{}

func define[T any](key, fallback string, parse func(string) (T, error), doc string) Setting[T] {
	value, err := parse(fallback)
	if err != nil {
		panic("settings: bad default for " + key + ": " + err.Error())
	}
	definitions[key] = &Definition{Key: key, Default: fallback, Doc: doc, check: func(text string) error {
		_, err := parse(text)
		return err
	}}
	return Setting[T]{Key: key, fallback: value, parse: parse}
}

func (s Setting[T]) atStart() Setting[T] {
	definitions[s.Key].AtStart = true
	return s
}

// Get returns the setting's value in v.
func (s Setting[T]) Get(v Values) T {
	text, ok := v[s.Key]
	if !ok {
		return s.fallback
	}
	value, _ := s.parse(text) // With has checked it.
	return value
}

// Has reports whether v overrides the setting.
func (s Setting[T]) Has(v Values) bool {
	_, ok := v[s.Key]
	return ok
}

// With returns v with one more override. Like Spark it keeps keys that it
// does not know, except those under "chert.", which can only be mistakes.
func (v Values) With(key, text string) (Values, error) {
	if d, ok := definitions[Canonical(key)]; ok {
		if err := d.check(text); err != nil {
			return nil, usererr.New("invalid value %q for %s: %v", text, key, err)
		}
	} else if _, ok := TaskResource(key); ok {
		if _, err := resourceAmount(text); err != nil {
			return nil, usererr.New("invalid value %q for %s: %v", text, key, err)
		}
	} else if strings.HasPrefix(key, "chert.") {
		return nil, usererr.New("unknown setting %q", key).Suggest(key, slices.Collect(maps.Keys(definitions)))
	}
	changed := Values{}
	maps.Copy(changed, v)
	changed[key] = text
	return changed, nil
}

// Lookup returns the definition of key.
func Lookup(key string) (Definition, bool) {
	if d, ok := definitions[key]; ok {
		return *d, true
	}
	return Definition{}, false
}

// All returns every definition, by key.
func All() []Definition {
	var all []Definition
	for _, key := range slices.Sorted(maps.Keys(definitions)) {
		all = append(all, *definitions[key])
	}
	return all
}
