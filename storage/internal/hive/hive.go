// Package hive turns partition values to and from folder names such as "day=2024-01-31", as Spark does.
package hive

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

const nullText = "__HIVE_DEFAULT_PARTITION__"

// Check refuses partition columns that no folder could name, or that leave nothing for the files.
func Check(schema []types.Field, partitionBy int) error {
	if partitionBy > 0 && partitionBy == len(schema) {
		return usererr.New("cannot partition by every column")
	}
	for _, field := range schema[len(schema)-partitionBy:] {
		if len(field.Type.Fields) > 0 || field.Type.Kind == types.KindStruct || field.Type.Kind == types.KindNull {
			return usererr.New("cannot partition by %s, which is %s", field.Name, field.Type)
		}
	}
	return nil
}

// Path returns the folders of one partition. No value can lead out of them.
func Path(fields []types.Field, values []types.Value, zone *time.Location) string {
	folders := make([]string, len(fields))
	for i, field := range fields {
		text := nullText
		if value := values[i]; !value.Null && (field.Type.Layout() != types.LayoutBytes || value.Str != "") {
			text = escape(format.Value(field.Type, value, zone))
		}
		if text == nullText && values[i].Str == nullText {
			text = "%5F" + text[1:]
		}
		if folders[i] = escape(field.Name) + "=" + text; folders[i][0] == '.' { // Readers would skip it.
			folders[i] = "%2E" + folders[i][1:]
		}
	}
	return strings.Join(folders, "/")
}

func escape(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

var escaped = regexp.MustCompile(`%[0-9a-fA-F]{2}`)

// unescape leaves alone a percent sign that begins no escape, which url.PathUnescape would refuse.
func unescape(text string) string {
	return escaped.ReplaceAllStringFunc(text, func(code string) string {
		c, _ := strconv.ParseUint(code[1:], 16, 8)
		return string([]byte{byte(c)})
	})
}

// Key is one folder of a partition.
type Key struct {
	Name, Text string
	Null       bool
}

// Keys returns those of the folders in a relative path that name a partition.
func Keys(folders string) (keys []Key) {
	for folder := range strings.SplitSeq(folders, "/") {
		if name, text, ok := strings.Cut(folder, "="); ok && name != "" {
			keys = append(keys, Key{Name: unescape(name), Text: unescape(text), Null: text == nullText})
		}
	}
	return keys
}

// Value reads a key as a type.
func (k Key) Value(t types.Type, zone *time.Location) (types.Value, error) {
	if k.Null || k.Text == "" && t.Layout() != types.LayoutBytes {
		return types.NullValue, nil
	}
	return format.Parse(k.Text, t, zone)
}

var (
	wholeShape     = regexp.MustCompile(`^[-+]?\d+$`)
	floatShape     = regexp.MustCompile(`^[-+]?\d{1,17}(\.\d+([eE][-+]?\d+)?)?$`)
	dateShape      = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	timestampShape = regexp.MustCompile(`^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6})?)?$`)
)

// InferType returns the first of a few types that holds all the keys of one column.
func InferType(keys []Key) types.Type {
	longest := 0
	for _, key := range keys {
		if !key.Null {
			longest = max(longest, len(strings.TrimLeft(key.Text, "+-")))
		}
	}
	candidates := []struct {
		shape *regexp.Regexp
		types.Type
	}{
		{wholeShape, types.Int}, {wholeShape, types.BigInt}, {wholeShape, types.Decimal(min(longest, types.MaxPrecision), 0)},
		{floatShape, types.Double}, {dateShape, types.Date}, {timestampShape, types.Timestamp},
	}
	for _, candidate := range candidates {
		fits := longest > 0
		for i := 0; i < len(keys) && fits; i++ {
			if !keys[i].Null && (i == 0 || keys[i] != keys[i-1]) {
				_, fits = format.TryParse(keys[i].Text, candidate.Type, time.UTC)
				fits = fits && candidate.shape.MatchString(keys[i].Text)
			}
		}
		if fits {
			return candidate.Type
		}
	}
	return types.String
}
