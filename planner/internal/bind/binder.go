// Package bind turns a syntax tree into a command and a logical plan, with Spark's
// rules for names, types and the names of result columns. Names end here.
//
// It does nothing for speed. Every subquery becomes a lateral join beneath the
// expression that uses it, and is left for the optimiser to decorrelate.
package bind

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/eval"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	_ "github.com/chert-sql/chert/internal/function/builtin" // Registers the functions.
	"github.com/chert-sql/chert/internal/lexical"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
	"github.com/chert-sql/chert/planner/internal/syntax"
)

// Statement is a bound statement.
type Statement struct {
	Command  statement.Command
	Query    *Query       // The rows that the command shows or stores, if any.
	Affected *Query       // How many rows an UPDATE, DELETE or MERGE changes.
	Parts    []*Statement // Of a MultiWrite.

	// These serve all of its queries, and those of its parts.
	IDs *expr.Columns
	Env *function.Env
}

// Query is a plan whose columns match Schema by position.
type Query struct {
	Schema []types.Field
	Plan   logical.Node
}

// Bind parses and binds one statement. Its Env has ctx, for the later steps of planning.
func Bind(ctx context.Context, session *Session, sql string) (*Statement, error) {
	b := &binder{
		session:      session,
		env:          eval.BindingEnv(session.Settings, session.Now),
		ids:          &expr.Columns{},
		views:        map[dataset.Name]*logical.Definition{},
		tables:       map[dataset.Name]dataset.Relation{},
		charWidths:   map[expr.ColumnID]int{},
		lambdaParams: logical.ColumnSet{},
		largeExtents: map[*expr.Expr]extent{},
		bounds:       bounds{heights: map[logical.Node]int{}},
		qualifiers:   map[*ast.Name]int{},
		bareCalls:    map[*ast.Name]bool{},
	}
	b.env.Ctx, b.env.Schema = ctx, cmp.Or(session.Schema, dataset.DefaultSchema)
	tree, err := syntax.Parse(sql, b.syntaxOptions())
	if err != nil {
		return nil, err
	}
	top := &source{text: sql, schema: b.env.Schema, isStatement: true}
	bound, err := b.scopeOf(top).statement(tree)
	if err == nil && b.exceeded != nil {
		err = b.exceeded
	}
	if err != nil {
		return nil, usererr.Locate(err, tree.Where())
	}
	bound.IDs, bound.Env = b.ids, b.env
	return bound, nil
}

// binder is the state of one statement.
type binder struct {
	session *Session
	env     *function.Env
	ids     *expr.Columns
	bounds

	views  map[dataset.Name]*logical.Definition // Each is bound once, however often it is used, unless it draws at random.
	tables map[dataset.Name]dataset.Relation    // One snapshot of each.

	charWidths   map[expr.ColumnID]int // The n of the columns that are CHAR(n).
	lambdaParams logical.ColumnSet
	largeExtents map[*expr.Expr]extent
	qualifiers   map[*ast.Name]int  // How many leading parts of a name turned out to be its table.
	bareCalls    map[*ast.Name]bool // The names that turned out to be functions.

	defaults map[*ast.Name]*expr.Expr // For each DEFAULT in the select list of an INSERT.

	defining   *definition // The view or function that the statement creates, if any.
	recursions int
	expansions int // Of function bodies, correlated CTEs and views that draw at random, which are bound anew for each use.
}

// source is a text that is being bound: the statement, or the body of something that it uses.
type source struct {
	text   string
	schema string // For names that have none.

	originMentioned *bool // Nil until mentionsOrigin has looked.
	questions       []int // Where each ? stands; nil until spelling has looked.

	isStatement bool // It may have parameters, which stored text may not.

	// The rest is zero for the statement itself.
	parent *source
	what   string       // Such as `view "v"`.
	site   usererr.Span // Where the statement uses it.
	// seesTemporary says whether a name may mean a temporary view. Nil means that any may.
	seesTemporary func(name string) bool
	depth         int
}

func (b *binder) syntaxOptions() syntax.Options {
	return syntax.Options{Cancelled: b.env.Ctx.Err, DoubleQuotedIdentifiers: settings.DoubleQuotedIdentifiers.Get(b.session.Settings), Identifier: b.identifier}
}

// enter returns an empty scope for stored text that is used at a node.
func (s *scope) enter(at ast.Node, what, text, schema string) (*scope, error) {
	for outer := s.source; outer != nil; outer = outer.parent {
		if outer.what == what {
			return nil, errorAt(at, "%s is defined in terms of itself", what)
		}
	}
	if s.source.depth >= limits.DefinitionNesting {
		return nil, errorAt(at, "views and functions are nested more than %d deep", limits.DefinitionNesting)
	}
	inner := &source{text: text, schema: schema, parent: s.source, what: what, site: s.span(at), depth: s.source.depth + 1}
	return s.scopeOf(inner), s.countExpansion(at, 1)
}

// explain moves an error from stored text to the place where the statement uses that text.
func (src *source) explain(err error) error {
	e := usererr.As(err)
	if e == nil {
		return err
	}
	if strings.HasPrefix(e.Msg, "in ") {
		return &usererr.Error{Span: src.site, Msg: e.Msg, Hint: e.Hint}
	}
	return &usererr.Error{Span: src.site, Msg: "in " + src.what + ": " + e.Msg, Hint: e.Hint}
}

func (b *binder) countExpansion(at ast.Node, size int) error {
	if b.expansions += size; b.expansions > limits.Expansions {
		return errorAt(at, "the statement expands to more than %d uses of functions, views and correlated CTEs", limits.Expansions)
	}
	return nil
}

// span returns where in the statement a failure of the node at run time is reported.
func (s *scope) span(n ast.Node) usererr.Span {
	if s.source.parent != nil {
		return s.source.site
	}
	return n.Where()
}

// text returns the node as it was written.
func (s *scope) text(n ast.Node) string {
	span := n.Where()
	return s.source.text[span.Start:span.End]
}

// spelling is the node's text, and the value of each ? in it.
func (s *scope) spelling(n ast.Node) string {
	if len(s.session.Positional) == 0 {
		return s.text(n)
	}
	if s.source.questions == nil {
		s.source.questions = []int{}
		for at := (lexical.Scanner{Text: s.source.text}); at.Pos < len(at.Text); at.Advance() {
			if at.Text[at.Pos] == '?' {
				s.source.questions = append(s.source.questions, at.Pos)
			}
		}
	}
	first, _ := slices.BinarySearch(s.source.questions, n.Where().Start)
	end, _ := slices.BinarySearch(s.source.questions, n.Where().End)
	spelling := []byte(s.text(n))
	for i := first; i < min(end, len(s.session.Positional)); i++ {
		spelling = fmt.Appendf(spelling, "\x00%s %#v", s.session.Positional[i].Type, s.session.Positional[i].Value)
	}
	return string(spelling)
}

func (s *scope) warn(warning *usererr.Error) {
	if s.session.Warn != nil && s.source.isStatement {
		warning.Span = s.span(ast.At{Span: warning.Span})
		s.session.Warn(warning)
	}
}

func errorAt(n ast.Node, format string, args ...any) *usererr.Error {
	return usererr.At(n.Where(), format, args...)
}

// fold returns the form in which names are compared.
func fold(name string) string { return strings.ToLower(name) }

func mapAll[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

func tryAll[T, U any](items []T, f func(T) (U, error)) ([]U, error) {
	mapped := make([]U, len(items))
	for i, item := range items {
		var err error
		if mapped[i], err = f(item); err != nil {
			return nil, err
		}
	}
	return mapped, nil
}
