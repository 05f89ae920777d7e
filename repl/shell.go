package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/repl/internal/editor"
	"github.com/chert-sql/chert/repl/internal/history"
	"github.com/chert-sql/chert/repl/internal/script"
	"github.com/chert-sql/chert/repl/internal/sqltext"
)

const (
	firstPrompt      = "chert> "
	furtherPrompt    = "   ... "
	defaultShownRows = 40
)

type shell struct {
	*Runner
	editor     *editor.Editor
	history    history.File // Empty if none can be kept.
	remembered string
	buffer     *script.Buffer
	typed      []string // The lines since the last prompt for a new statement.
	interrupts chan os.Signal
}

// Shell reads statements from the terminal until the user leaves or ctx ends.
// An interrupt cancels only the statement that is running, and the rest of a paste.
func (r *Runner) Shell(ctx context.Context) (err error) {
	r.interactive = true
	defer func() { r.interactive = false }()
	s := &shell{Runner: r, buffer: &script.Buffer{}, interrupts: make(chan os.Signal, 1)}
	signal.Notify(s.interrupts, os.Interrupt)
	defer signal.Stop(s.interrupts)
	s.editor, err = editor.Open(editor.Config{
		Output: r.stderr, HistoryLimit: history.Limit, Paint: s.painter(),
		Complete: func(line string, cursor int) (int, []string) {
			return r.complete(ctx, strings.Join(append(slices.Clip(s.typed), ""), "\n"), line, cursor)
		},
	})
	if err != nil {
		return err
	}
	defer s.editor.Close()
	defer context.AfterFunc(ctx, s.editor.EndInput)()

	s.loadHistory()
	fmt.Fprintln(r.stderr, "chert: end SQL with a semicolon. .help lists the commands, and .quit leaves.")
	for {
		prompt := firstPrompt
		if len(s.typed) > 0 {
			prompt = furtherPrompt
		}
		line, err := s.editor.ReadLine(prompt)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, editor.ErrInterrupt):
			s.finishEntry()
		case errors.Is(err, io.EOF):
			if !s.buffer.Idle() {
				fmt.Fprintln(r.stderr, "warning: the last statement had no semicolon, and was not run")
			}
			return nil
		case err != nil:
			return err
		default:
			if err := s.acceptUntilInterrupt(ctx, line); err != nil {
				return err
			}
		}
	}
}

func (s *shell) painter() func(string, func(string) string) string {
	coloured := hasColour(s.stderr)
	return func(line string, show func(string) string) string {
		if !coloured || len(s.typed) == 0 && script.IsCommand(line) {
			return show(line)
		}
		return sqltext.Paint(s.buffer.Opener(), line, show)
	}
}

// acceptUntilInterrupt returns only errors that end the shell.
func (s *shell) acceptUntilInterrupt(parent context.Context, line string) error {
	ctx, cancel := context.WithCancel(parent)
	interrupted := make(chan bool)
	go func() {
		select {
		case <-s.interrupts:
			cancel()
			interrupted <- true
		case <-ctx.Done():
			interrupted <- false
		}
	}()
	err := s.accept(ctx, line)
	cancel()
	if <-interrupted && parent.Err() == nil {
		s.editor.DropPasted()
		s.finishEntry()
		if errors.Is(err, context.Canceled) {
			fmt.Fprintln(s.stderr, "cancelled")
			return nil
		}
	}
	if errors.Is(err, ErrFailed) {
		return nil
	}
	return err
}

// accept takes a line, and runs whatever it completes.
func (s *shell) accept(ctx context.Context, line string) error {
	word := strings.ToLower(strings.Trim(line, " ;"))
	if len(s.typed) == 0 && slices.Contains([]string{"exit", "quit", "help"}, word) {
		line = "." + word
	}
	s.typed = append(s.typed, line)
	if len(s.typed) == 1 && script.IsCommand(line) {
		s.finishEntry()
		return s.command(ctx, line)
	}
	s.buffer.Add(line)
	statements := s.buffer.Take(false)
	if s.buffer.Idle() {
		s.finishEntry()
	}
	for i, statement := range statements {
		if err := s.statement(ctx, statement); err != nil {
			if left := len(statements) - i - 1; left > 0 && errors.Is(err, ErrFailed) {
				fmt.Fprintf(s.stderr, "warning: %s on that line did not run\n", english.Plural(left, "later statement", ""))
			}
			return err
		}
	}
	return nil
}

// finishEntry puts what was typed into the history, and starts afresh.
func (s *shell) finishEntry() {
	entry := strings.TrimSpace(strings.Join(s.typed, "\n"))
	s.typed, s.buffer = nil, &script.Buffer{}
	if entry == "" || entry == s.remembered || len(entry) > history.LongestEntry {
		return
	}
	s.recall(entry)
	if s.history != "" {
		s.checkHistory(s.history.Add(redact.Text(entry)))
	}
}

func (s *shell) loadHistory() {
	var entries []string
	file, err := history.Default()
	if err == nil {
		s.history = file
		entries, err = file.Load()
	}
	s.checkHistory(err)
	for _, entry := range entries {
		s.recall(entry)
	}
}

func (s *shell) recall(entry string) {
	s.remembered = entry
	s.editor.Remember(entry)
}

func (s *shell) checkHistory(err error) {
	if err != nil {
		s.history = ""
		fmt.Fprintf(s.stderr, "warning: the history will not be saved: %v\n", err)
	}
}
