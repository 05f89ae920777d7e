package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/jsontext"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/spelling"
	"github.com/chert-sql/chert/storage/internal/textfile"
)

// plan is what the readers of all files share.
type plan struct {
	Columns  []columnPlan
	Declared bool
	Corrupt  int             // As Options.Corrupt returns it.
	Told     [skipKinds]bool // Whether the user has been told that rows of each kind are skipped.
}

type columnPlan struct {
	Reading spelling.Reading
	// Traits are those of the values that the plan is made from. They are all set for a column of any text.
	Traits spelling.Traits
}

const anyText = ^spelling.Traits(0)

// student finds out what some files hold.
type student struct {
	*textfile.Study
	options *options
	times   jsontext.Times
	plan    plan
	schema  []types.Field
	tops    []top
	layouts []layout
	allText bool
}

func study(s *textfile.Study, separator string) (*fileformat.Contents, error) {
	contents, err := studyWith(s, separator, false)
	if user := usererr.As(err); user != nil && strings.Contains(user.Hint, quoteHint) && !s.Has("escape") {
		// The first quote that is escaped in Spark's way may come long after the first lines.
		s.Restart()
		if contents, again := studyWith(s, separator, true); again == nil {
			return contents, nil
		}
	}
	return contents, err
}

func studyWith(shared *textfile.Study, separator string, backslash bool) (*fileformat.Contents, error) {
	s := &student{Study: shared, options: newOptions(shared.Options), times: shared.TimesToRead(), schema: shared.Declared(shared.Request.Schema)}
	s.allText, s.plan.Declared, s.plan.Corrupt = !s.Flag("inferSchema", true) || s.Flag("allVarchar", false), s.schema != nil, -1
	s.Flag("header", true)
	if s.plan.Declared {
		s.plan.Corrupt = s.Corrupt(&s.schema)
		s.Note(checkTypes(s.schema))
	}
	if s.Err != nil {
		return nil, s.Err
	}
	if err := s.readTops(separator, backslash); err != nil {
		return nil, err
	}
	s.arrange()
	parts, err := textfile.Observe(s.Study, func(file int) textfile.Layout { return s.layouts[file].cutting() }, s.see)
	if err != nil {
		return nil, err
	}
	if err := s.decide(s.gather(parts)); err != nil {
		return nil, err
	}
	if len(s.schema) == 0 && s.Has("skipRows", "skip") {
		return nil, usererr.New("%s has no lines after those that are skipped, so its columns are unknown", s.Request.Files[0].Path)
	} else if len(s.schema) == 0 {
		return nil, usererr.New("%s is empty, so its columns are unknown", s.Request.Files[0].Path)
	}
	if !s.plan.Declared {
		s.plan.Corrupt = s.Corrupt(&s.schema)
	}
	return s.Contents(s.schema, s.plan, func(file int) any { return s.layouts[file] })
}

func checkTypes(schema []types.Field) error {
	for _, field := range schema {
		if kind := field.Type.Kind; kind == types.KindArray || kind == types.KindMap || kind == types.KindStruct {
			return usererr.New("CSV cannot hold column %q, which is %s", field.Name, field.Type).
				WithHint("to_json makes text of it, and from_json reads that")
		}
	}
	return nil
}

func (s *student) readTops(separator string, backslash bool) error {
	declared := slices.Clone(s.schema)
	if s.plan.Corrupt >= 0 {
		declared = slices.Delete(declared, s.plan.Corrupt, s.plan.Corrupt+1)
	}
	typed := !s.allText
	if s.plan.Declared {
		typed = slices.ContainsFunc(declared, func(f types.Field) bool { return f.Type.Kind != types.KindString })
	}
	s.tops = make([]top, len(s.Request.Files))
	err := s.Heads(headBytes, func(file int, in *textfile.Input) (err error) {
		// Each file has options of its own, since reading one notes its mistakes.
		own, shared, t := *s.options, *s.Options, &s.tops[file]
		own.Options = &shared
		if t.head, err = own.sniff(in, separator, backslash); err == nil {
			t.skip = in.Offset(in.At)
			e := &examiner{&own, newJudge(s.times), declared}
			e.examine(t)
			e.noteHabits(t, typed)
			t.lines = slices.Clone(t.lines[:min(t.title+1, len(t.lines))])
		}
		return err
	})
	if err != nil {
		return err
	}
	settleHeaders(s.tops)
	if file := slices.IndexFunc(s.tops, func(t top) bool { return t.rival != "" }); file >= 0 {
		t := &s.tops[file]
		s.Notice("%s: %q is taken for the separator, though %q fits as well; the option sep settles it", s.Request.Files[file].Path, t.Separator, t.rival)
	}
	if file := slices.IndexFunc(s.tops, func(t top) bool { return t.title > 0 }); file >= 0 {
		t := &s.tops[file]
		s.Notice("%s: the table begins here, and the lines above it, such as %s, are skipped; the option skipRows says how many to skip",
			s.Place(file, t.lines[t.title].start), textfile.Excerpt(t.lines[0].texts[0]))
	}
	if file := slices.IndexFunc(s.tops, func(t top) bool { return t.doubt }); file >= 0 {
		taken := "the columns' names"
		if s.tops[file].verdict == isData {
			taken = "data"
		}
		s.Notice("%s: the first row is taken for %s; header => true or false settles it", s.Request.Files[file].Path, taken)
	}
	return nil
}

// arrange matches the fields of each file to columns: by name where it can, and otherwise by position.
func (s *student) arrange() {
	positions := map[string]int{}
	var inOrder []int
	for i, field := range s.schema {
		if i != s.plan.Corrupt {
			positions[strings.ToLower(field.Name)], inOrder = i, append(inOrder, i)
		}
	}
	find := func(name string) int {
		at, known := positions[strings.ToLower(name)]
		if !known && s.plan.Declared {
			return -1
		} else if !known {
			at, positions[strings.ToLower(name)] = len(s.schema), len(s.schema)
			s.schema, inOrder = append(s.schema, types.Field{Name: name, Type: types.String}), append(inOrder, at)
		}
		return at
	}
	s.layouts = make([]layout, len(s.tops))
	for file := range s.tops {
		t, l := &s.tops[file], &s.layouts[file]
		header := t.first()
		l.QuotedNulls = t.quotesAll && s.Has(nullNames...)
		if l.dialect, l.Skip = t.dialect, t.skip; t.title > 0 {
			l.Skip = t.lines[t.title].start
		}
		if t.verdict != isHeader {
			continue
		}
		l.Skip, l.Least, l.Header = t.lines[t.title].next, len(named(header)), t.sureHeader
		if !s.plan.Declared || namesMatch(header, s.schema) || s.namesAll(header, inOrder) {
			for _, name := range columnNames(header) {
				l.Columns = append(l.Columns, find(name))
			}
		}
	}
	for file := range s.tops {
		t, l := &s.tops[file], &s.layouts[file]
		if l.Columns == nil {
			l.Least = len(inOrder)
			if !s.plan.Declared && len(t.lines) > 0 {
				l.Least = max(t.width, 1)
				for n := len(inOrder); len(inOrder) < l.Least; n++ {
					find(fmt.Sprint("_c", n))
				}
			}
			l.Columns = slices.Clone(inOrder[:l.Least])
		}
		l.Used, l.Fields = len(l.Columns), max(len(l.Columns), t.width, 1)
	}
}

// namesAll reports whether a header has every one of some columns.
func (s *student) namesAll(header []string, columns []int) bool {
	return !slices.ContainsFunc(columns, func(at int) bool {
		return !slices.ContainsFunc(header, func(name string) bool { return sameName(name, s.schema[at].Name) })
	})
}
