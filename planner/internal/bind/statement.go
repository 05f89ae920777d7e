package bind

import (
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/planner/internal/ast"
)

func (s *scope) statement(node ast.Statement) (*Statement, error) {
	switch n := node.(type) {
	case *ast.Query:
		return rowsOf(s.query(n))
	case *ast.Summarize:
		return rowsOf(s.summarize(n))
	case *ast.Explain:
		return s.explain(n)
	case *ast.CreateTable:
		return s.createTable(n)
	case *ast.CreateView:
		return s.createView(n)
	case *ast.CreateFunction:
		return s.createFunction(n)
	case *ast.Insert:
		return s.insert(n)
	case *ast.MultiInsert:
		parts, err := tryAll(n.Inserts, s.statement)
		return &Statement{Command: &statement.MultiWrite{}, Parts: parts}, err
	case *ast.Update:
		return s.update(n)
	case *ast.Delete:
		return s.delete(n)
	case *ast.Merge:
		return s.merge(n)
	case *ast.Copy:
		return s.copy(n)
	case *ast.Execute:
		return s.execute(n)
	case *ast.Declare:
		return s.declare(n)
	case *ast.SetVariables:
		return s.setVariables(n)
	case *ast.Cache:
		return s.cache(n)
	}
	command, err := s.command(node)
	return &Statement{Command: command}, err
}

func rowsOf(rel *relation, err error) (*Statement, error) {
	if err != nil {
		return nil, err
	}
	return &Statement{Command: &statement.Query{}, Query: rel.query()}, nil
}

func (s *scope) explain(n *ast.Explain) (*Statement, error) {
	bound, err := s.statement(n.Statement)
	if err != nil {
		return nil, err
	}
	if _, again := bound.Command.(*statement.Explain); again || bound.Query == nil {
		return nil, errorAt(n.Statement, "EXPLAIN needs a statement that runs a query")
	}
	bound.Command = &statement.Explain{Analyze: n.Analyze, Command: bound.Command}
	return bound, nil
}
