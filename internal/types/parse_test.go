package types

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		" LONG ":                       "bigint",
		"numeric":                      "decimal(10,0)",
		"Map<String,Array<Dec(5,2)>>":  "map<string,array<decimal(5,2)>>",
		"struct<>":                     "struct<>",
		"interval day to minute":       "interval day to minute",
		"timestamp without time zone":  "timestamp_ntz",
		"date date":                    "struct<date:date>",
		"array</* a /* b */ c */ int>": "array<int>",
		"a INT NOT NULL COMMENT 'it\\'s', -- why\n `b``c`: VARCHAR(3)": "struct<a:int,b`c:string>",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "expected",
		"strng":                `unknown type "strng"`,
		"a int, b strng":       `unknown type "strng"`,
		"array<int":            `expected ">"`,
		"decimal(2, 3)":        "cannot exceed",
		"a int b int":          "expected a comma",
		"interval year to day": "smaller unit",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
