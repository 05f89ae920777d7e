// Package complete says what may stand at a place in unfinished SQL: keywords, functions, tables, columns, settings or paths.
package complete

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/lexical"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/repl/internal/sqltext"
)

// Ask returns one column of a statement's rows, or nothing if that fails.
type Ask func(sql string, column int) []string

// mostGuessedTables bounds the tables whose columns are offered before there is a FROM.
const mostGuessedTables = 30

var settingSoFar = regexp.MustCompile(`(?i)^(?:re)?set\s+([\w.]*)$`)

// SQL returns what may replace text[start:cursor], the likeliest first. formats are those of files.
func SQL(text string, cursor int, ask Ask, formats []string) (start int, candidates []string) {
	s := statementAt(text, cursor)
	if s == nil {
		return cursor, nil
	}
	if match := settingSoFar.FindStringSubmatch(text[s.tokens[0].start:cursor]); match != nil {
		for _, setting := range settings.All() {
			candidates = append(candidates, setting.Key)
		}
		return cursor - len(match[1]), Matching(match[1], candidates)
	}
	current, first := s.tokens[s.at], s.at
	for s.token(first-1).key == "." && s.token(first-2).isName() {
		first -= 2
	}
	word := text[current.start:cursor]
	isFormatted := first < s.at && s.wantsTable(first) && s.tokens[first].is(formats...)
	if quote := strings.IndexAny(word, "'\"`"); quote >= 0 && (word[quote] != '`' || isFormatted) {
		closer := word[quote : quote+1]
		if current.kind != lexical.Unended {
			closer = ""
		}
		start, candidates = Path(word[quote+1:], closer)
		return current.start + quote + 1 + start, candidates
	}
	c := completion{statement: s, ask: ask, formats: formats, word: strings.TrimPrefix(word, "`"), qualifier: text[s.tokens[first].start:current.start]}
	// Keywords follow the case of the word, or before there is one that of the statement.
	model := word
	if model == "" {
		model = s.span(0, 1)
	}
	c.upper = model == strings.ToUpper(model)
	c.offerFor(first)
	return current.start, c.candidates
}

type completion struct {
	*statement
	ask        Ask
	formats    []string
	word       string
	qualifier  string // With its last dot.
	upper      bool
	candidates []string
}

// offerFor collects the candidates for a name whose first part is a token.
func (c *completion) offerFor(first int) {
	previous := c.token(first - 1)
	_, with := c.definitions()
	switch {
	case c.wantsTable(first):
		c.offerTables()
	case c.qualifier != "":
		for _, from := range c.sources() {
			c.offerNames(c.ask("DESCRIBE "+with+"SELECT "+c.qualifier+"* FROM "+from.sql, 0), "")
		}
	case first == 0:
		c.offerWords(sqltext.Statements, "")
	case previous.is("use", "schema", "database"):
		c.offerNames(c.ask("SHOW SCHEMAS", 0), "")
	case previous.key == "::", previous.key == "as" && c.token(previous.parent-1).is("cast", "try_cast"):
		c.offerWords(sqltext.Types, "")
	case previous.is("group", "order", "cluster", "distribute", "sort", "partitioned"):
		c.offerWords([]string{"by"}, "")
	case c.wantsOperand(first):
		c.offerOperands(with)
	default:
		c.offerWords(sqltext.Clauses, "")
		if c.token(0).is("create", "alter", "declare") && c.word != "" {
			c.offerWords(sqltext.Types, "")
		}
	}
}

func (s *statement) wantsOperand(at int) bool {
	previous := s.token(at - 1)
	if previous.key == "*" {
		return !s.token(at-2).is("select", "distinct", ",", ".")
	}
	return previous.kind == lexical.Symbol && !previous.is(")", "]", "|>") || previous.is("select", "distinct", "where", "by", "having",
		"qualify", "on", "and", "or", "not", "case", "when", "then", "else", "between", "like", "set", "from", "column", "return")
}

func (c *completion) offerTables() {
	if c.qualifier != "" {
		schema := strings.TrimSuffix(strings.TrimSpace(c.qualifier), ".")
		temporary := c.ask("SHOW TABLES IN "+schema, 2)
		for i, name := range c.ask("SHOW TABLES IN "+schema, 1) {
			if i < len(temporary) && temporary[i] == "false" || schema == "global_temp" {
				c.offerNames([]string{name}, "")
			}
		}
		return
	}
	defined, _ := c.definitions()
	c.offerNames(append(defined, c.ask("SHOW TABLES", 1)...), "")
	if c.word == "" && len(c.candidates) > 0 {
		return
	}
	c.offerNames(append(c.ask("SHOW SCHEMAS", 0), "system"), ".")
	if c.token(c.at-1).is("from", "join", ",") {
		functions := []string{"range", "explode", "read_files"}
		for _, format := range c.formats {
			functions = append(functions, "read_"+format)
		}
		c.offerWords(functions, "(")
	}
}

func (c *completion) offerOperands(with string) {
	sources := c.sources()
	if len(sources) == 0 && c.word != "" {
		tables := c.ask("SHOW TABLES", 1)
		for _, table := range tables[:min(len(tables), mostGuessedTables)] {
			sources = append(sources, source{sql: quoted(table)})
		}
	}
	for _, from := range sources {
		c.offerNames(c.ask("DESCRIBE "+with+"SELECT * FROM "+from.sql, 0), "")
	}
	if c.clause(c.at) != "where" {
		c.offerNames(c.outputNames(), "")
	}
	if c.word == "" {
		return
	}
	for _, from := range sources {
		c.offerNames([]string{from.name}, ".")
	}
	c.offerWords(sqltext.Operands, "")
	if c.token(c.at - 1).is("not") {
		c.offerWords([]string{"in", "like", "between"}, "")
	}
	c.offerWords(slices.DeleteFunc(c.ask("SHOW FUNCTIONS", 0), func(name string) bool {
		return slices.Contains(sqltext.Operands, name) || !isBare(name)
	}), "(")
}

func (c *completion) offerNames(names []string, suffix string) {
	for _, name := range Matching(c.word, names) {
		c.offer(quoted(name) + suffix)
	}
}

func (c *completion) offerWords(words []string, suffix string) {
	for _, word := range Matching(c.word, words) {
		if c.upper {
			word = strings.ToUpper(word)
		}
		c.offer(word + suffix)
	}
}

func (c *completion) offer(candidate string) {
	if !slices.Contains(c.candidates, candidate) {
		c.candidates = append(c.candidates, candidate)
	}
}

func isBare(name string) bool {
	s := lexical.Scanner{Text: name}
	return s.Advance() == lexical.Word && s.Pos == len(name)
}

func quoted(name string) string {
	if isBare(name) {
		return name
	}
	return lexical.Quote(name)
}

// Matching returns the names that begin with a word, in any case.
func Matching(word string, names []string) []string {
	word = strings.ToLower(word)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == "" || !strings.HasPrefix(strings.ToLower(name), word)
	})
}

// ExpandHome replaces the ~ that begins a path with the home directory.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// Path returns the local files and folders that may replace path[start:]. closer, a quote or nothing, follows a file's name.
func Path(path, closer string) (start int, candidates []string) {
	folder, word := filepath.Split(path)
	folder = ExpandHome(folder)
	entries, _ := os.ReadDir(filepath.Clean(folder)) // What cannot be listed offers nothing.
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, word) || word == "" && name[0] == '.' {
			continue
		}
		info, err := os.Stat(filepath.Join(folder, name))
		if closer == "'" || closer == `"` {
			name = strings.NewReplacer(`\`, `\\`, closer, `\`+closer).Replace(name)
		}
		if err == nil && info.IsDir() {
			candidates = append(candidates, name+"/")
		} else {
			candidates = append(candidates, name+closer)
		}
	}
	return len(path) - len(word), candidates
}
