package repl

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/chert-sql/chert/internal/lexical"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/repl/internal/complete"
	"github.com/chert-sql/chert/repl/internal/script"
)

// dotCommand is an order to the shell itself.
type dotCommand struct {
	name     string
	argument string // As .help shows it; in brackets if it may be left out.
	help     string
	choices  []string // What Tab offers for the argument.
	run      func(r *Runner, ctx context.Context, argument string) error
}

const (
	workersQuery = `SELECT executor_id, host, state, cores, used_cores, succeeded_tasks, failed_tasks, reason FROM system.executors`
	jobsQuery    = `SELECT job_id, state, size(stage_ids) AS stages, running_tasks AS running, succeeded_tasks AS done,
		round(duration_ms / 1000, 3) AS seconds, description FROM system.jobs`
)

func dotCommands() []dotCommand {
	return []dotCommand{
		{".help", "", "Show this list", nil, (*Runner).help},
		{".tables", "[PATTERN]", "List the tables and views, or those like a pattern such as sales*", nil, (*Runner).listTables},
		{".schema", "[TABLE]", "List the columns of a table, view or 'file', or of every table", nil, (*Runner).listColumns},
		{".mode", "FORMAT", "Write results as " + strings.Join(Formats(), ", "), Formats(), (*Runner).setFormat},
		toggle(".headers", "Write the names of the columns", func(r *Runner, on bool) { r.Output.NoHeader = !on }),
		{".nullvalue", "TEXT", "Write NULL as this text; '' is none", nil, (*Runner).setNull},
		{".maxrows", "N", "Show at most N rows of a table in the shell; 0 shows all", nil, (*Runner).setShownRows},
		toggle(".pager", "Show whole results in $PAGER, in place of shortened ones", func(r *Runner, on bool) { r.paging = on }),
		{".chart", "[bar|line] [QUERY]", "Draw the last result, or that of a query", chartKinds, (*Runner).chart},
		toggle(".timer", "Show how long each statement takes", func(r *Runner, on bool) { r.Timer = on }),
		toggle(".progress", "Show how far a slow statement has come", func(r *Runner, on bool) { r.Progress = on }),
		{".read", "FILE", "Run a script", nil, (*Runner).read},
		{".output", "[FILE]", "Write results to a file, or with none to the screen again", nil, (*Runner).setOutput},
		{".workers", "", "List the executors", nil, (*Runner).listWorkers},
		{".jobs", "", "List the jobs that run and have run", nil, (*Runner).listJobs},
		{".ui", "", "Start the web UI, and show its link", nil, func(r *Runner, _ context.Context, _ string) error { return r.ShowUI() }},
		{".quit", "", "Leave (also .exit and Ctrl-D)", nil, func(*Runner, context.Context, string) error { return ErrQuit }},
	}
}

func toggle(name, help string, set func(r *Runner, on bool)) dotCommand {
	return dotCommand{name, "on|off", help, []string{"on", "off"}, func(r *Runner, _ context.Context, argument string) error {
		if argument != "on" && argument != "off" {
			return usererr.New("usage: %s on|off", name)
		}
		set(r, argument == "on")
		return nil
	}}
}

func commandNames() (names []string) {
	for _, c := range dotCommands() {
		names = append(names, c.name)
	}
	return names
}

func findCommand(name string) *dotCommand {
	if name == ".exit" {
		name = ".quit"
	}
	if at := slices.Index(commandNames(), name); at >= 0 {
		return &dotCommands()[at]
	}
	return nil
}

// command runs a dot command. If that fails it reports why, and returns ErrFailed.
func (r *Runner) command(ctx context.Context, line string) error {
	if err := r.dispatch(ctx, line); err != nil {
		return r.fail(ctx, script.Statement{}, err)
	}
	return nil
}

func (r *Runner) dispatch(ctx context.Context, line string) error {
	line = strings.TrimSuffix(strings.TrimSpace(line), ";")
	name := strings.Fields(line)[0]
	c, argument := findCommand(name), strings.TrimSpace(line[len(name):])
	switch {
	case c == nil:
		return usererr.New("unknown command %s", name).WithHint(".help lists the commands").Suggest(name, commandNames())
	case !strings.HasPrefix(c.argument, "[") && (c.argument == "") != (argument == ""):
		return usererr.New("usage: %s", strings.TrimSpace(c.name+" "+c.argument))
	}
	return c.run(r, ctx, argument)
}

// show writes the rows of a statement that the user did not type.
func (r *Runner) show(ctx context.Context, sql string) error {
	return r.execute(ctx, script.Statement{Text: sql}, r.write)
}

func (r *Runner) listJobs(ctx context.Context, _ string) error { return r.show(ctx, jobsQuery) }

// listWorkers waits, as a query does, for a cluster manager to grant the first executors.
func (r *Runner) listWorkers(ctx context.Context, _ string) error {
	known, err := r.column(ctx, workersQuery, 0)
	if err == nil && len(known) == 0 {
		_, err = r.column(ctx, "SELECT /* wait for an executor */ * FROM range(1)", 0)
	}
	if err != nil {
		return err
	}
	return r.show(ctx, workersQuery)
}

func (r *Runner) listTables(ctx context.Context, pattern string) error {
	pattern = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "%", "*").Replace(cmp.Or(unquote(pattern), "*"))
	return r.show(ctx, "SHOW TABLES LIKE '"+pattern+"'")
}

func (r *Runner) listColumns(ctx context.Context, table string) error {
	if table != "" {
		return r.show(ctx, "DESCRIBE "+table)
	}
	tables, err := r.column(ctx, "SHOW TABLES", 1)
	if err != nil {
		return err
	}
	var rows [][]types.Value
	for _, table := range tables {
		describe := "DESCRIBE SELECT * FROM " + lexical.Quote(table)
		names, errNames := r.column(ctx, describe, 0)
		kinds, errKinds := r.column(ctx, describe, 1)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := cmp.Or(errNames, errKinds); err != nil { // One broken view must not hide the rest.
			printReport(r.stderr, "warning", Report("warning", fmt.Errorf("%s: %w", table, err)))
		}
		for i := range min(len(names), len(kinds)) {
			rows = append(rows, []types.Value{types.StringValue(table), types.StringValue(names[i]), types.StringValue(kinds[i])})
		}
	}
	schema := []types.Field{{Name: "table", Type: types.String}, {Name: "column", Type: types.String}, {Name: "type", Type: types.String}}
	return r.write(result.Of(schema, rows), func() {})
}

func (r *Runner) help(context.Context, string) error {
	var text strings.Builder
	for _, c := range dotCommands() {
		fmt.Fprintf(&text, "%-26s %s\n", c.name+" "+c.argument, c.help)
	}
	text.WriteString("\nEnd SQL with a semicolon. Tab completes, Ctrl-R searches the history, Ctrl-C cancels.\n")
	_, err := fmt.Fprint(r.stdout, text.String())
	return err
}

func (r *Runner) setFormat(_ context.Context, format string) error {
	if !slices.Contains(Formats(), format) {
		return usererr.New("unknown format %q", format).WithHint("the formats are %s", strings.Join(Formats(), ", "))
	}
	r.Output.Format = format
	return nil
}

func (r *Runner) setShownRows(_ context.Context, argument string) error {
	rows, err := strconv.Atoi(argument)
	if err != nil || rows < 0 {
		return usererr.New("%q is not a number of rows", argument)
	}
	r.shownRows = rows
	return nil
}

func (r *Runner) setNull(_ context.Context, text string) error {
	r.Output.Null = new(unquote(text))
	return nil
}

func (r *Runner) read(ctx context.Context, path string) error {
	if r.depth == limits.ScriptNesting {
		return usererr.New("scripts read one another over %d deep", limits.ScriptNesting)
	}
	r.depth++
	defer func() { r.depth-- }()
	return r.runFile(ctx, localPath(path))
}

func (r *Runner) setOutput(_ context.Context, path string) error {
	if path == "" {
		return r.redirect(nil)
	}
	file, err := os.Create(localPath(path))
	if err != nil {
		return err
	}
	return r.redirect(file)
}

func (r *Runner) redirect(file *os.File) (err error) {
	if r.redirected != nil {
		err = r.redirected.Close()
	}
	r.redirected = file
	return err
}

func localPath(argument string) string { return complete.ExpandHome(unquote(argument)) }

func unquote(path string) string {
	if n := len(path); n >= 2 && path[0] == path[n-1] && (path[0] == '\'' || path[0] == '"') {
		return path[1 : n-1]
	}
	return path
}
