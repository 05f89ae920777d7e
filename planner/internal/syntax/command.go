package syntax

import (
	"fmt"
	"strings"

	"github.com/chert-sql/chert/internal/calendar"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// command reads the statements that concern the session and not the data.
func (r *reader) command() ast.Statement {
	switch {
	case r.take("EXPLAIN"):
		explain := &ast.Explain{Analyze: !r.takeAny("EXTENDED", "FORMATTED", "COST", "LOGICAL") && r.ahead(1).key != "TABLE" && r.take("ANALYZE")}
		if r.at("CODEGEN") {
			r.refuseForm(1)
		}
		explain.Statement = r.statement()
		return explain
	case r.take("SET"):
		return r.set()
	case r.take("EXECUTE", "IMMEDIATE"):
		return r.execute()
	case r.take("COMMENT", "ON", "TABLE"):
		alter := &ast.Alter{Object: statement.Table, Name: r.name(), Comment: new("")}
		if r.expect("IS"); !r.take("NULL") {
			*alter.Comment = r.str()
		}
		return alter
	case r.take("DECLARE"):
		return r.declare()
	case r.take("MSCK", "REPAIR", "TABLE"), r.take("REPAIR", "TABLE"):
		repair := &ast.Refresh{Table: r.name()}
		if r.takeAny("ADD", "DROP", "SYNC") {
			r.expect("PARTITIONS")
		}
		return repair
	case r.take("RESET"):
		return &ast.Reset{Key: r.settingKey()}
	case r.take("USE"):
		if r.isName(1) && !r.takeSchemaWord() && r.at("CATALOG") {
			r.refuseForm(1)
		}
		return &ast.Use{Schema: r.name()}
	case r.take("SHOW"):
		return r.show()
	case r.takeAny("DESCRIBE", "DESC"):
		return r.describeStatement()
	case r.take("SUMMARIZE"):
		return &ast.Summarize{Query: r.queryOrTable()}
	case r.take("CACHE"):
		return r.cache()
	case r.take("UNCACHE", "TABLE"):
		return &ast.Uncache{IfExists: r.ifExists(), Table: r.name()}
	case r.take("CLEAR", "CACHE"):
		return &ast.Uncache{}
	case r.take("REFRESH", "TABLE"):
		return &ast.Refresh{Table: r.name()}
	}
	return r.schedulerCommand()
}

func (r *reader) schedulerCommand() ast.Statement {
	switch {
	case r.take("CANCEL"):
		return r.cancel()
	case r.take("ADD", "WORKER"):
		return &ast.Worker{Address: r.str()}
	case r.take("REMOVE", "WORKER"):
		return &ast.Worker{Remove: true, Address: r.str()}
	case r.take("SUBMIT"):
		submit := &ast.Submit{Name: r.ident()}
		r.expect("AS")
		start := r.pos
		submit.Statement = r.statement()
		submit.Text = r.text(r.since(start).Span)
		return submit
	case r.take("AWAIT"):
		return &ast.Await{Name: r.ident()}
	}
	r.unknownStatement()
	return nil
}

func (r *reader) cancel() ast.Statement {
	switch {
	case r.take("ALL"):
		r.take("JOBS")
		return &ast.Cancel{}
	case r.take("JOB", "GROUP"), r.take("GROUP"):
		return &ast.Cancel{Kind: statement.CancelGroup, Name: r.identOrString().Text}
	case r.take("JOB", "TAG"), r.take("TAG"):
		return &ast.Cancel{Kind: statement.CancelTag, Name: r.identOrString().Text}
	case r.take("JOB"):
		return &ast.Cancel{Kind: statement.CancelJob, ID: r.integer()}
	case r.take("STAGE"):
		return &ast.Cancel{Kind: statement.CancelStage, ID: r.integer()}
	}
	r.expected("JOB, STAGE, GROUP, TAG or ALL")
	return nil
}

func (r *reader) cache() ast.Statement {
	cache := &ast.Cache{Lazy: r.take("LAZY")}
	r.expect("TABLE")
	if cache.Table = r.name(); r.take("OPTIONS") {
		cache.Options = r.options()
	}
	if r.take("AS") || r.startsQuery(0) {
		cache.Query, cache.Text = r.readQuery()
	}
	return cache
}

// queryOrTable reads a query, or a table, file or table function as SELECT * from it.
func (r *reader) queryOrTable() *ast.Query {
	if r.startsQuery(0) {
		query, _ := r.readQuery()
		return query
	}
	return selectAll(r.source(r.pos, false))
}

func (r *reader) atEnd() bool { return r.peek().kind == endToken || r.at(";") }

func (r *reader) set() ast.Statement {
	switch start := r.pos; {
	case r.take("-", "V"):
		return &ast.Set{Verbose: true}
	case r.take("TIME", "ZONE"):
		return &ast.Set{Key: ast.Ident{At: r.since(start), Text: "spark.sql.session.timeZone"}, Value: r.zone(), HasValue: true}
	case r.atVariables(0):
		r.next()
		return r.setVariables()
	case r.peek().is("CATALOG", "ROLE") && r.isName(1):
		r.refuseForm(1)
	}
	set := &ast.Set{Key: r.settingKey()}
	if set.HasValue = set.Key.Text != "" && r.takeAny("=", "TO"); !set.HasValue || r.atEnd() {
		return set
	}
	start, first := r.pos, r.peek()
	for !r.atEnd() {
		r.next()
	}
	switch set.Value = r.text(r.since(start).Span); {
	case r.pos > start+1:
	case first.kind == stringToken:
		set.Value = unquote(set.Value)
	case first.kind == quotedToken:
		r.pos = start
		set.Value = r.ident().Text
	case first.kind == unendedToken:
		r.fail(unended(r.sql, *first))
	}
	return set
}

// settingKey reads a run of tokens with no space between them, as in hivevar:my-name.
func (r *reader) settingKey() ast.Ident {
	if r.atEnd() || r.at("=") {
		return ast.Ident{}
	}
	if kind := r.peek().kind; kind == quotedToken || kind == stringToken {
		return r.identOrString()
	}
	start := r.pos
	for last := r.next(); !r.atEnd() && !r.at("=") && r.peek().Start == last.End; {
		last = r.next()
	}
	return ast.Ident{At: r.since(start), Text: r.text(r.since(start).Span)}
}

func (r *reader) zone() string {
	if r.take("LOCAL") {
		return "LOCAL"
	}
	if !r.at("INTERVAL") {
		return r.str()
	}
	start := r.pos
	t, offset := r.interval()
	sign, seconds := "+", offset.Int/calendar.Second
	if seconds < 0 {
		sign, seconds = "-", -seconds
	}
	if t.Kind != types.KindDayTime || seconds > 18*3600 || offset.Int%calendar.Second != 0 {
		r.fail(usererr.At(r.since(start).Span, "the offset of a time zone is whole seconds, within 18 hours"))
	}
	return strings.TrimSuffix(fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60), ":00")
}
