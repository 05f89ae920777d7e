package printing

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	defineReader := func(name, description string, mismatch func(s, picture string) error) {
		group.Define(name+"(str, picture)", description).Takes(function.String, function.String.Const()).
			Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
				if args[1].Value.Null {
					return expr.Null(types.Decimal(10, 0)), nil
				}
				p, err := compilePicture(args[1].Value.Str)
				return expr.Call(name, p.decimal, args...), err
			}).
			Prepares(func(_ *function.Env, call *expr.Expr) (function.Kernel, error) {
				p, err := compilePicture(call.Args[1].Value.Str)
				return function.Try2(func(s, text string) (decimal.Int128, error) {
					if value, ok := p.read(s); ok {
						return value, nil
					}
					return decimal.Int128{}, mismatch(s, text)
				}), err
			})
	}
	defineReader("to_number", "The decimal in str, which has the form of a picture such as 'S$9,990.00'.", func(s, picture string) error {
		return usererr.New("%.100q does not match the format %q", s, picture).WithHint("try_to_number gives NULL instead")
	})
	defineReader("try_to_number", "to_number, but NULL if str does not match.", func(_, _ string) error { return function.ErrNull })

	group.Define("to_char(value, format)", "A number by a picture of to_number, a date or timestamp by a pattern, or a binary in 'hex', 'base64' or 'utf-8'.").
		Alias("to_varchar").Takes(function.Any, function.String).Binds(bindToChar).Safe().
		Prepares(func(_ *function.Env, call *expr.Expr) (function.Kernel, error) {
			var n number
			p, err := compilePicture(call.Args[1].Value.Str)
			return function.AppendRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
				n.load(args[0], row)
				return p.append(dst, &n), nil
			}), err
		})
}

func bindToChar(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	value := args[0]
	if function.IsDatetime(value.Type) {
		return function.Bind(env, "date_format", args...)
	}
	args, err := function.Args(env, "to_char", args, function.OneOf(function.Numeric, function.Binary), function.String.Const())
	switch {
	case err != nil || args[1].Value.Null:
		return expr.Null(types.String), err
	case value.Type.Kind == types.KindBinary && (args[1].Value.Str == "hex" || args[1].Value.Str == "base64"):
		return function.Bind(env, args[1].Value.Str, value)
	case value.Type.Kind == types.KindBinary && args[1].Value.Str == "utf-8":
		return function.Bind(env, "decode", args...)
	case value.Type.Kind == types.KindBinary:
		return nil, usererr.New("the format of a binary in to_char must be 'hex', 'base64' or 'utf-8', not %q", args[1].Value.Str)
	case !value.Type.IsIntegral():
		value = function.Coerce(value, function.ImplicitDecimal(value.Type))
	}
	_, err = compilePicture(args[1].Value.Str)
	return expr.Call("to_char", types.String, value, args[1]), err
}

// picture is the form of a number, as in S$9,990.00.
type picture struct {
	leading, trailing string // S, MI or nothing; the trailing one may be PR.
	dollar, point     bool
	groups            []string // Of the digits before the point. One that starts with 0 is always full.
	decimal           types.Type

	digits []byte
	sizes  []int
}

var picturePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(MI|S)?(\$)?([09]+(?:[,G][09]+)*)?([.D])?([09]*)(PR|MI|S)?$`)
})

func compilePicture(text string) (*picture, error) {
	p := &picture{}
	match := picturePattern().FindStringSubmatch(strings.ToUpper(text))
	if match == nil || match[3]+match[5] == "" || match[1] != "" && match[1] == match[6] {
		return p, usererr.New("invalid number format %q", text).
			WithHint("it has the form [MI|S][$]digits[.digits][PR|MI|S], with 0 or 9 for a digit and commas between thousands")
	}
	p.leading, p.dollar, p.point, p.trailing = match[1], match[2] != "", match[4] != "", match[6]
	p.groups = strings.FieldsFunc(match[3], func(c rune) bool { return c == ',' || c == 'G' })
	p.decimal = types.Decimal(len(strings.Join(p.groups, ""))+len(match[5]), len(match[5]))
	if p.decimal.Precision > types.MaxPrecision {
		return p, usererr.New("the number format %q has more than %d digits", text, types.MaxPrecision)
	}
	return p, nil
}

func (p *picture) read(s string) (_ decimal.Int128, ok bool) {
	take := func(sign string) (found bool) {
		s, found = strings.CutPrefix(s, sign)
		return found
	}
	minus := func(form string) bool {
		return form == "S" && !take("+") && take("-") || form == "MI" && take("-")
	}
	bracketed := p.trailing == "PR" && take("<")
	negative := minus(p.leading)
	if p.dollar && !take("$") {
		return decimal.Int128{}, false
	}
	if p.digits, ok = p.digits[:0], true; len(p.groups) > 0 {
		s = p.scanDigits(s)
		ok = p.fitsGroups()
	}
	whole := len(p.digits)
	if p.point && take(".") && p.decimal.Scale > 0 {
		s = p.scanDigits(s)
		ok = ok && len(p.sizes) == 1 && p.sizes[0] <= p.decimal.Scale
	}
	negative = negative != minus(p.trailing) != bracketed
	if !ok || bracketed && !take(">") || s != "" || len(p.digits) == 0 {
		return decimal.Int128{}, false
	}
	if p.digits = slices.Insert(p.digits, whole, '.'); negative {
		p.digits = slices.Insert(p.digits, 0, '-')
	}
	value, err := decimal.Parse(string(p.digits), p.decimal.Scale)
	return value, err == nil
}

// scanDigits adds the digits at the start of s, and notes the sizes of their groups. It skips white space.
func (p *picture) scanDigits(s string) (rest string) {
	for p.sizes = append(p.sizes[:0], 0); s != ""; s = s[1:] {
		switch c := s[0]; {
		case c >= '0' && c <= '9':
			p.digits = append(p.digits, c)
			p.sizes[len(p.sizes)-1]++
		case c == ',':
			p.sizes = append(p.sizes, 0)
		case c != ' ' && (c < '\t' || c > '\r'):
			return s
		}
	}
	return ""
}

func (p *picture) fitsGroups() bool {
	missing := len(p.groups) - len(p.sizes)
	for i, digits := range p.groups {
		size := 0
		if i >= missing {
			size = p.sizes[i-missing]
		}
		if size > len(digits) || size < len(digits) && digits[0] == '0' {
			return false
		}
	}
	return missing >= 0
}

// append writes a number that does not fit, on either side of the point, with # for each digit.
func (p *picture) append(dst []byte, n *number) []byte {
	start, left := len(dst), p.decimal.Precision-p.decimal.Scale
	overflows := n.point > left || n.places() > p.decimal.Scale
	digit := func(i int) byte {
		if overflows {
			return '#'
		}
		return n.digit(i)
	}
	if p.trailing == "PR" && n.negative {
		dst = append(dst, '<')
	}
	if dst = appendSign(dst, p.leading, n.negative); p.dollar {
		dst = append(dst, '$')
	}
	// Blanks go before a sign, so that it touches the number.
	blank := func() {
		dst = slices.Insert(dst, start+len(bytes.TrimRight(dst[start:], "+-<")), ' ')
	}
	for i, digits := range p.groups {
		if i > 0 && dst[len(dst)-1]-'0' <= 9 {
			dst = append(dst, ',')
		} else if i > 0 {
			blank()
		}
		for range len(digits) {
			if left > n.point && digits[0] == '9' && !overflows {
				blank()
			} else {
				dst = append(dst, digit(n.point-left))
			}
			left--
		}
	}
	if p.point && len(dst) > start && dst[len(dst)-1] == ' ' {
		dst[len(dst)-1] = '0'
	}
	if p.decimal.Scale > 0 {
		dst = append(dst, '.')
	} else if p.point {
		dst = append(dst, ' ')
	}
	for i := range p.decimal.Scale {
		dst = append(dst, digit(n.point+i))
	}
	end := start + len(bytes.TrimRight(dst[start:], " "))
	var sign [2]byte
	return slices.Insert(dst, end, appendSign(sign[:0], p.trailing, n.negative)...)
}

func appendSign(dst []byte, form string, negative bool) []byte {
	switch {
	case form == "":
		return dst
	case form == "PR" && negative:
		return append(dst, '>')
	case form == "PR":
		return append(dst, "  "...)
	case negative:
		return append(dst, '-')
	case form == "S":
		return append(dst, '+')
	}
	return append(dst, ' ')
}
