package text

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	group.Define("length(str)", "The number of characters in a string, or of bytes in a binary.").Alias("len", "char_length", "character_length").
		Takes(function.Text).Returns(types.Int).Safe().Prepares(wholeASCII(counting))
	group.Define("octet_length(str)", "The number of bytes.").Takes(function.Text).Returns(types.Int).Safe().Runs(function.Map1(bytes.count))
	group.Define("bit_length(str)", "The number of bits.").Takes(function.Text).Returns(types.Int).Safe().
		Runs(function.Map1(func(s string) int64 { return int64(int32(8 * len(s))) }))
	group.Define("ascii(str)", "The code point of the first character, or 0.").Takes(function.String).Returns(types.Int).Safe().
		Runs(function.Map1(func(s string) int64 {
			c, size := utf8.DecodeRuneInString(s)
			return int64(c) * int64(min(size, 1))
		}))

	test := func(signature, description string, holds function.Kernel) {
		group.Define(signature, description).Takes(function.Text, function.Text).Returns(types.Boolean).Safe().Runs(holds)
	}
	test("contains(str, part)", "Whether part occurs in str.", contains)
	test("startswith(str, part)", "Whether str begins with part.", function.Map2(strings.HasPrefix))
	test("endswith(str, part)", "Whether str ends with part.", function.Map2(strings.HasSuffix))

	group.Define("instr(str, part)", "The position of part in str, counted from 1, or 0.").Takes(function.String, function.String).
		Returns(types.Int).Safe().Runs(function.Map2(func(s, part string) int64 { return locate(part, s, 1) }))
	group.Define("locate(part, str[, pos])", "The position of part in str at or after pos, or 0.").Alias("position").
		Takes(function.String, function.String, function.Int.Default(function.IntLiteral(1))).Returns(types.Int).Safe().OnNulls().
		Runs(function.Rows(func(args []*vector.Vector, row int) (int64, error) {
			switch {
			case args[2].IsNull(row):
				return 0, nil
			case args[0].IsNull(row) || args[1].IsNull(row):
				return 0, function.ErrNull
			}
			return locate(args[0].Str(row), args[1].Str(row), args[2].Ints[row]), nil
		}))
	group.Define("find_in_set(str, list)", "The position of str among the items that commas separate in list, or 0.").
		Takes(function.String, function.String).Returns(types.Int).Safe().Runs(function.Map2(findInSet))
	group.Define("levenshtein(a, b[, limit])", "The fewest edits that turn a into b, or -1 if that is over limit.").
		Takes(function.String, function.String, function.Int.Optional()).Returns(types.Int).Safe().Runs(function.Rows(editDistance))
}

func counting(u unit) function.Kernel {
	if u == characters {
		return function.Map1(u.count)
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		for row, s := range args[0].Spans[:out.Len] {
			out.Ints[row] = int64(s.Len())
		}
		return nil
	}
}

func contains(out *vector.Vector, args []*vector.Vector) error {
	if !args[1].Const {
		return function.Map2(strings.Contains)(out, args)
	}
	searcher := args[0].Searcher(args[1].Str(0))
	for row, s := range args[0].Spans[:out.Len] {
		out.Bools[row] = searcher.Index(int(s.Start), int(s.End)) >= 0
	}
	return nil
}

func locate(part, s string, pos int64) int64 {
	if pos < 1 {
		return 0
	} else if part == "" {
		return 1
	}
	rest := s[characters.skip(s, pos-1):]
	at := strings.Index(rest, part)
	if at < 0 {
		return 0
	}
	return pos + characters.count(rest[:at])
}

func findInSet(s, list string) (position int64) {
	for item := range strings.SplitSeq(list, ",") {
		if position++; item == s {
			return position
		}
	}
	return 0
}

func editDistance(args []*vector.Vector, row int) (int64, error) {
	distance := int64(levenshtein.ComputeDistance(args[0].Str(row), args[1].Str(row)))
	if len(args) == 3 && distance > args[2].Ints[row] {
		return -1, nil
	}
	return distance, nil
}
