package printing

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	group.Define("format_string(format, value, ...)", "The values in a format of Java's Formatter, such as '%-10s %,.2f'.").Alias("printf").
		Takes(function.String, function.Any.Variadic().Optional()).Returns(types.String).OnNulls().
		Prepares(func(env *function.Env, _ *expr.Expr) (function.Kernel, error) {
			p, compiled := printer{zone: env.Zone, upper: cases.Upper(language.Und)}, function.Remember(compileDirectives)
			return function.AppendRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
				if args[0].IsNull(row) {
					return nil, function.ErrNull
				}
				directives, err := compiled(args[0].Str(row))
				for i := 0; i < len(directives) && err == nil; i++ {
					dst, err = p.append(dst, &directives[i], args, row)
				}
				return dst, err
			}), nil
		})
}

// directive is one %..., or plain text if it has no verb.
type directive struct {
	text, flags      string
	verb             byte // In lower case.
	upper            bool
	argument         int // Counted from 1; 0 for none.
	width, precision int // -1 when absent.
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

// verbFlags has the flags that each verb takes, with a point if it takes a precision.
var verbFlags = map[string]string{
	"s": "-.", "S": "-.", "b": "-.", "B": "-.", "c": "-", "C": "-", "%": "-", "n": "",
	"d": "-+ 0,(", "o": "-#0", "x": "-#0", "X": "-#0",
	"f": "-#+ 0,(.", "e": "-#+ 0(.", "E": "-#+ 0(.", "g": "-+ 0,(.", "G": "-+ 0,(.", "a": "-+ ", "A": "-+ ",
}

var directivePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^%]+|%(?:(\d+)\$)?([-#+ 0,(<]*)(\d*)(?:\.(\d+))?((?s:.)?)`)
})

func compileDirectives(text string) (directives []directive, err error) {
	numeral := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n - vector.Bit(digits == "")
	}
	next, previous := 1, 0
	for _, match := range directivePattern().FindAllStringSubmatch(text, -1) {
		index, verb := match[1], match[5]
		d := directive{text: match[0], flags: strings.ReplaceAll(match[2], "<", ""), width: numeral(match[3]), precision: numeral(match[4])}
		if d.text[0] != '%' {
			directives = append(directives, d)
			continue
		}
		switch {
		case verb == "%" || verb == "n":
		case strings.Contains(match[2], "<"):
			d.argument = previous
		case index != "":
			d.argument, previous = numeral(index), numeral(index)
		default:
			d.argument, previous, next = next, next, next+1
		}
		if err := d.check(verb); err != nil {
			return nil, err
		}
		d.verb, d.upper = strings.ToLower(verb)[0], verb != strings.ToLower(verb)
		directives = append(directives, d)
	}
	return directives, nil
}

func (d *directive) check(verb string) error {
	allowed, known := verbFlags[verb]
	problem := ""
	switch {
	case verb != "" && strings.Contains("tThH", verb):
		return usererr.Unsupported(usererr.Span{}, "%"+verb+" in format_string").WithHint("date_format writes dates and times")
	case !known:
		problem = "it ends in no known conversion; write %% for a percent sign"
	case strings.Trim(d.flags, allowed) != "" || d.has('-') && d.has('0') || d.has('+') && d.has(' '):
		problem = "its flags do not suit the conversion or each other"
	case d.precision >= 0 && !strings.Contains(allowed, "."):
		problem = "the conversion takes no precision"
	case d.width < 0 && (d.has('-') || d.has('0')):
		problem = "its flags need a width"
	case max(d.width, d.precision) > limits.FormatWidth:
		problem = "it is too wide"
	case d.argument == 0 && verb != "%" && verb != "n":
		problem = "arguments are counted from 1"
	default:
		return nil
	}
	return usererr.New("invalid %q in the format: %s", d.text, problem)
}

type printer struct {
	zone  *time.Location
	upper cases.Caser
	number
}

func (p *printer) append(dst []byte, d *directive, args []*vector.Vector, row int) ([]byte, error) {
	start := len(dst)
	switch {
	case d.verb == 0:
		return append(dst, d.text...), nil
	case d.verb == 'n':
		dst = append(dst, '\n')
	case d.verb == '%':
		dst = append(dst, '%')
	case d.argument >= len(args):
		return nil, usererr.New("the format has no argument for %s", d.text)
	case d.verb == 'c' && isBadCode(args[d.argument], row):
		return nil, usererr.New("the format %s cannot write %d, which is not the code of a character", d.text, args[d.argument].Ints[row])
	default:
		var ok bool
		if dst, ok = p.appendValue(dst, d, args[d.argument], row); !ok {
			return nil, usererr.New("the format %s cannot write a value of type %s", d.text, args[d.argument].Type)
		}
	}
	if d.upper {
		dst = append(dst[:start], p.upper.Bytes(dst[start:])...)
	}
	if d.width < 0 {
		return dst, nil
	}
	missing := d.width
	for _, c := range string(dst[start:]) {
		missing -= utf16.RuneLen(c) // As Java counts.
	}
	if d.has('-') {
		return padAt(dst, len(dst), ' ', missing), nil
	}
	return padAt(dst, start, ' ', missing), nil
}

func isBadCode(v *vector.Vector, row int) bool {
	return v.Type.IsIntegral() && !v.IsNull(row) && uint64(v.Ints[row]) > utf8.MaxRune
}

func padAt(dst []byte, at int, filler byte, count int) []byte {
	if count <= 0 {
		return dst
	}
	dst = slices.Grow(dst, count)[:len(dst)+count]
	copy(dst[at+count:], dst[at:])
	for i := range count {
		dst[at+i] = filler
	}
	return dst
}

func (p *printer) appendValue(dst []byte, d *directive, v *vector.Vector, row int) (_ []byte, ok bool) {
	start, t := len(dst), v.Type
	// Spark hands Java a date, a timestamp or an interval as the integer that it is stored as.
	isInteger := t.Layout() == types.LayoutInt && t.Kind != types.KindDecimal
	switch {
	case d.verb == 'b':
		dst = strconv.AppendBool(dst, !v.IsNull(row) && (t.Kind != types.KindBoolean || v.Bools[row]))
	case v.IsNull(row):
		dst = append(dst, "null"...)
	case d.verb == 's' && isInteger:
		dst = strconv.AppendInt(dst, v.Ints[row], 10)
	case d.verb == 's':
		dst = format.Append(dst, v, row, p.zone)
	case d.verb == 'c' && isInteger:
		return utf8.AppendRune(dst, rune(v.Ints[row])), t.Kind <= types.KindInt
	case (d.verb == 'x' || d.verb == 'o') && isInteger:
		return appendUnsigned(dst, d, v.Ints[row], t), true
	case d.verb == 'd' && isInteger, strings.IndexByte("fega", d.verb) >= 0 && t.IsNumeric() && !isInteger:
		p.load(v, row)
		return p.appendNumber(dst, d), d.verb != 'a' || t.IsFloating()
	default:
		return nil, false
	}
	if d.precision >= 0 {
		end := start
		for range d.precision {
			_, size := utf8.DecodeRune(dst[end:])
			end += size
		}
		dst = dst[:end]
	}
	return dst, true
}

func appendUnsigned(dst []byte, d *directive, n int64, t types.Type) []byte {
	start, base, prefix, unsigned := len(dst), 16, "0x", uint64(n)
	if t.Kind <= types.KindInt {
		unsigned &= 1<<(8<<(t.Kind-types.KindTinyInt)) - 1
	}
	if d.verb == 'o' {
		base, prefix = 8, "0"
	}
	if d.has('#') {
		dst = append(dst, prefix...)
	}
	digits := len(dst)
	if dst = strconv.AppendUint(dst, unsigned, base); d.has('0') {
		return padAt(dst, digits, '0', d.width-(len(dst)-start))
	}
	return dst
}

func (p *printer) appendNumber(dst []byte, d *directive) []byte {
	start, bracketed := len(dst), p.negative && d.has('(')
	switch {
	case math.IsNaN(p.float):
		return append(dst, "NaN"...)
	case bracketed:
		dst = append(dst, '(')
	case p.negative:
		dst = append(dst, '-')
	case d.has('+'):
		dst = append(dst, '+')
	case d.has(' '):
		dst = append(dst, ' ')
	}
	digits := len(dst)
	if dst = p.appendMagnitude(dst, d); bracketed {
		dst = append(dst, ')')
	}
	if d.has('0') && p.isFinite() {
		return padAt(dst, digits, '0', d.width-(len(dst)-start))
	}
	return dst
}

// appendMagnitude rounds as Java does: half up, from the shortest digits of a float.
func (p *printer) appendMagnitude(dst []byte, d *directive) []byte {
	places, scientific := d.precision, d.verb == 'e'
	if places < 0 {
		places = 6 * vector.Bit(d.verb != 'd')
	}
	switch {
	case !p.isFinite():
		return append(dst, "Infinity"...)
	case d.verb == 'a':
		mantissa, power, _ := strings.Cut(strconv.FormatFloat(math.Abs(p.float), 'x', -1, 64), "p")
		if dst = append(dst, mantissa...); !strings.Contains(mantissa, ".") {
			dst = append(dst, ".0"...)
		}
		exponent, _ := strconv.ParseInt(power, 10, 64)
		return strconv.AppendInt(append(dst, 'p'), exponent, 10)
	case d.verb == 'g':
		significant := max(places, 1)
		p.roundHalfUp(significant)
		if scientific, places = p.point < -3 || p.point > significant, significant-1; !scientific && len(p.digits) > 0 {
			places = significant - p.point
		}
	}
	if !scientific {
		p.roundHalfUp(p.point + places)
		return p.appendFraction(p.appendWhole(dst, 1, 3*vector.Bit(d.has(','))), places, d.has('#'))
	}
	p.roundHalfUp(places + 1)
	exponent, sign := p.point-min(len(p.digits), 1), "e+"
	if p.point = 1; exponent < 0 {
		exponent, sign = -exponent, "e-"
	}
	dst = p.appendFraction(p.appendWhole(dst, 1, 0), places, d.has('#'))
	return format.AppendPadded(append(dst, sign...), int64(exponent), 2)
}
