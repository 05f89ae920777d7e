package csv

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/spelling"
	"github.com/chert-sql/chert/storage/internal/textfile"
)

const (
	headBytes = 64 << 10
	headRows  = 100
	// mostTitleRows is how far down a header is looked for.
	mostTitleRows = 30
)

// sparkName matches the files that Spark writes, which put a backslash before a quote.
var sparkName = regexp.MustCompile(`^part-\d+-.*[-.]c\d{3}\.`)

// partName matches those and chert's own, whose commas are no decimal marks unless an option said so.
var partName = regexp.MustCompile(`^part-\d+-`)

// line is one of the first records of a file.
type line struct {
	written     string // Without any byte order mark.
	texts       []string
	start, next int64
	filled      int  // How many fields are not blank.
	afterGap    bool // Whether an empty row stands before it.
	flawed      bool
	bare        bool // Whether any field has no quotes.
	padded      bool // Whether a space begins every bare field after a separator.
	spaced      bool // Whether one begins any.
}

// head is the first records of a file in some dialect, without the empty ones.
type head struct {
	dialect
	lines []line
	width int    // The usual number of fields.
	usual int    // How many lines have it.
	rival string // Another separator that fits as well, if there is one and nothing tells them apart.
}

func readHead(d dialect, in *textfile.Input) head {
	h := head{dialect: d}
	var r record
	counts, gap := map[int]int{}, false
	for at := in.At; at < len(in.Data) && len(h.lines) < headRows; at = r.next {
		if d.parse(&r, in.Data, at, in.Last); r.next < 0 {
			break
		}
		if r.blank(in.Data) || r.onlySeparators() {
			gap = true
			continue
		}
		l := line{start: in.Offset(at), next: in.Offset(r.next), afterGap: gap, flawed: r.flaw != sound, padded: len(r.cells) > 1}
		l.written = strings.TrimPrefix(string(in.Data[at:r.end]), byteOrderMark)
		for i, c := range r.cells {
			text := string(d.appendText(nil, in.Data, c))
			l.texts, l.filled = append(l.texts, text), l.filled+vector.Bit(spelling.Trim(text) != "")
			l.bare = l.bare || c.end&quotedFlag == 0
			l.padded = l.padded && (i == 0 || text == "" || c.end&quotedFlag != 0 || strings.HasPrefix(text, " "))
			l.spaced = l.spaced || i > 0 && c.end&quotedFlag == 0 && strings.HasPrefix(text, " ")
		}
		h.lines, gap = append(h.lines, l), false
		if width := len(l.texts); !l.flawed {
			if counts[width]++; counts[width] > h.usual || counts[width] == h.usual && h.width == 1 {
				h.width, h.usual = width, counts[width]
			}
		}
	}
	return h
}

// score is higher for a dialect in which more rows agree on having several fields.
func (h *head) score() int {
	if h.width < 2 {
		return 0
	}
	// A first row that agrees is what tells a semicolon from the commas of decimals.
	return 2*h.usual + vector.Bit(len(h.lines[0].texts) == h.width)
}

func (h *head) flaws() (n int) {
	for _, l := range h.lines {
		n += vector.Bit(l.flawed)
	}
	return n
}

// withSeparator reads the head in the likeliest dialect that has a separator.
func (o *options) withSeparator(separator string, in *textfile.Input, backslash bool) head {
	d := o.dialect
	if d.Separator = separator; backslash && !o.Has("escape") {
		d.Escape = '\\'
	}
	h := readHead(d, in)
	if !o.Has("ignoreLeadingWhiteSpace") && separator != " " {
		several := slices.DeleteFunc(slices.Clone(h.lines), func(l line) bool { return len(l.texts) < 2 })
		if len(several) > 0 && several[0].padded && several[0].spaced {
			// Quotes were not heeded after the spaces, so a row that has any proves nothing.
			if d.TrimLeft = !slices.ContainsFunc(several, func(l line) bool {
				return !l.padded && !slices.ContainsFunc(l.texts, func(text string) bool { return strings.HasPrefix(text, ` "`) })
			}); d.TrimLeft {
				h = readHead(d, in)
			}
		}
	}
	if !o.Has("escape") && h.flaws() > 0 && bytes.Contains(in.Data, []byte{'\\', d.Quote}) {
		d.Escape ^= '\\'
		if other := readHead(d, in); other.flaws() < h.flaws() {
			return other
		}
	}
	return h
}

// sniff finds the dialect of a file, after passing the lines that the user or the file says to.
func (o *options) sniff(in *textfile.Input, usual string, backslash bool) (h head, err error) {
	skip, err := o.Given.Count("skip", 0, 0)
	if err == nil {
		skip, err = o.Given.Count("skipRows", 0, skip)
	}
	for more := true; skip > 0 && more && err == nil; {
		if _, next := textfile.LineEnd(in.Data[in.At:], in.Last); next > 0 {
			in.At, skip = in.At+next, skip-1
		} else {
			more, err = in.Extend()
		}
	}
	// The commas of decimals can make a file with semicolons look like one with commas, but not the reverse.
	separators := []string{"\t", ";", ",", "|"}
	if end, next := textfile.LineEnd(in.Data[in.At:], in.Last); next > 0 {
		if named, ok := strings.CutPrefix(strings.Trim(string(in.Data[in.At:][:end]), `"`), "sep="); ok && len(named) == 1 {
			in.At, separators, usual = in.At+next, nil, named
		}
	}
	if o.Separator != "" {
		separators, usual = nil, o.Separator
	}
	backslash = backslash || sparkName.MatchString(path.Base(in.Path))
	for more := true; more && err == nil; more, err = in.Extend() {
		h = o.likeliest(in, usual, separators, backslash)
		if len(h.lines) > 1 || in.Last {
			break
		}
	}
	if err == nil && len(h.lines) > 0 && strings.Count(strings.Join(h.lines[0].texts, ""), "\x00") > 1 {
		err = usererr.New("%s has NUL bytes in its first line, so it is not UTF-8 text", in.Path).
			WithHint("if it is text, name its encoding, such as encoding => 'UTF-16LE'")
	}
	if err == nil && h.width > limits.Columns {
		err = usererr.New("%s has over %d columns", in.Path, limits.Columns)
	}
	return h, err
}

func (o *options) likeliest(in *textfile.Input, usual string, separators []string, backslash bool) head {
	best, isPart := o.withSeparator(usual, in, backslash), partName.MatchString(path.Base(in.Path))
	isPart = isPart && o.Text(".", "decimalSeparator") == "."
	scores := map[string]int{usual: best.score()}
	for _, separator := range separators {
		if separator == usual || !bytes.Contains(in.Data[in.At:], []byte(separator)) {
			continue
		}
		h := o.withSeparator(separator, in, backslash)
		scores[separator] = h.score()
		if h.score() > best.score() || h.score() == best.score() && h.score() > 0 && best.Separator == "," && separator != "|" && !isPart {
			best = h
		}
	}
	// One column whose values all have a comma, under a name that has none, is still one column.
	if best.Separator != usual && len(best.lines[0].texts) == 1 && best.width == 2 && !best.lines[min(1, len(best.lines)-1)].afterGap &&
		best.usual < len(best.lines)-1 {
		return o.withSeparator(usual, in, backslash)
	}
	// A name that ends in .tsv speaks for tabs, and a decimal comma against commas.
	if best.score() == 0 || best.Separator == usual && usual != "," {
		return best
	}
	for _, separator := range separators {
		if separator != best.Separator && scores[separator] == best.score() && separator != o.Text("", "decimalSeparator") {
			best.rival = separator
		}
	}
	return best
}
