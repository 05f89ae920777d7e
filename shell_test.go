package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	prompt  = "chert> "
	entered = "\x1b[?2004l" // The editor has taken a line.
)

func TestShell(t *testing.T) {
	p := startShell(t)
	p.send("CREATE TEMP VIEW penguins AS SELECT 6 AS wingspan;\r", "CREATE VIEW", prompt)
	p.send("SELECT nope;\r", "error:", "^^^^", prompt)
	p.send("SELECT nope; SELECT 1; SELECT 2;\r", "error:", "2 later statements on that line did not run", prompt)
	p.send("SELECT 'abandoned\r", "... ")
	p.send("\x03", prompt)
	p.send("SELECT * FROM range(1000);\r", "⋮", "999", "1000 rows (40 shown)", prompt)
	p.send(".chart\r", "id by row", "999 ┤", prompt)
	p.send("SELECT ascii('↵'), ascii('⇥');\r", "8629", "8677", prompt) // They also stand for a line break and a tab.

	// The first result shows that the line has been read, so that Ctrl-C is a signal.
	p.send("SELECT 40 + 1; "+endless+"\r", "41", "1 row")
	p.send("\x03", "cancelled", prompt)
	p.send("SELECT wingspan * 1000 FROM penguins;\r", "6000", prompt)
	p.send("\x04")
	p.exits(0)
}

func TestNoticesAreShownOnce(t *testing.T) {
	p := startShell(t)
	if err := os.WriteFile(filepath.Join(p.command.Dir, "n.csv"), []byte("A title\n\na,secondary\n1,2\n3,4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.send("FROM 'n.csv' WHERE seconda\t", "secondary") // Tab opens the file too, and tells nothing.
	p.send(" > 0;\r", "the table begins here", "2 rows", prompt)
	p.send("FROM 'n.csv' LIMIT 1;\r", entered)
	if shown := p.await(prompt); strings.Contains(shown, "warning") {
		t.Errorf("the second statement showed %q", shown)
	}
}

func TestHistory(t *testing.T) {
	file := filepath.Join(t.TempDir(), "private", "history")
	p := startShell(t, "CHERT_HISTORY="+file)
	p.send("/* mine */ SET fs.s3a.secret.key = 'a;hunter2';\r", entered+"SET", prompt)
	p.send(`FROM read_csv('none.csv', password => "hunter2");`+"\r", "error:", prompt)
	p.send("SELECT 'needle', 70 + 7;\r", "77", prompt)
	p.send("SELECT 1200 -- a comment\r", "... ")
	p.send("+ 34;\r", "1234", prompt)
	p.send("\x04")
	p.exits(0)

	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history is %v, %v; want a private file", info, err)
	}
	if saved, _ := os.ReadFile(file); strings.Contains(string(saved), "hunter2") || !strings.Contains(string(saved), "secret.key") {
		t.Errorf("the history is %s", saved)
	}
	p = startShell(t, "CHERT_HISTORY="+file)
	p.send("\x1b[A\r", "1234", prompt) // The up arrow recalls both lines.
	p.send("\x12NEEDLE\r", "77", prompt)
	p.send(".quit\r")
	p.exits(0)
}

func TestTabCompletes(t *testing.T) {
	p := startShell(t)
	p.send("COPY (SELECT 5 AS `wing span`, 6 AS weight, 7 AS width) TO 'birds.csv';\r", entered+"COPY", prompt)
	p.send("SELECT b. + 100 FROM 'bi\t", "'birds.csv'")
	p.send(" b;\x01"+strings.Repeat("\x06", len("SELECT b."))+"\t", "`wing span`  weight")
	p.send("\t", "b.`wing span` +")
	p.send("\t", "b.weight +")
	p.send("\r", "106", prompt)
	p.send("FROM 'birds.csv'\r", "... ")
	p.send("|> SELECT 10 * WID\t", "width")
	p.send(";\r", "70", prompt)
	p.send(".mo\t", ".mode")
	p.send(" vert\t", ".mode vertical")
}

func TestColour(t *testing.T) {
	p := startShell(t, "NO_COLOR=")
	p.send("select 'two\r", "\x1b[32mselect\x1b[0m \x1b[33m'two\x1b[0m\r\n", "... ")
	p.send("select' from\r", "\x1b[33mselect'\x1b[0m \x1b[32mfrom\x1b[0m\r\n")

	p = startShell(t, "NO_COLOR=1")
	p.send("select 1; select nope;\r")
	if shown := p.await("^^^^"); strings.Contains(shown, "\x1b[0m") {
		t.Errorf("there is colour in %q", shown)
	}
}

func TestPasteLosesNothing(t *testing.T) {
	const rows, longLine = 5000, 50_000
	var script strings.Builder
	fmt.Fprintf(&script, "SELECT\tlength('%s') + 1;\r\nSELECT\tcount(*), sum(n), sum(instr(s, chr(9))) * 3 FROM VALUES\r\n", strings.Repeat("é", longLine))
	for n := 1; n < rows; n++ {
		fmt.Fprintf(&script, "\t(%d,\t'a\t;'),\r\n", n)
	}
	fmt.Fprintf(&script, "\t(%d, 'a\t') t(n, s);\r\n.mode csv\r\nSELECT 'unfin", rows)

	for name, keys := range map[string]string{"marked": "\x1b[200~" + script.String() + "\x1b[201~", "unmarked": script.String()} {
		t.Run(name, func(t *testing.T) {
			p := startShell(t)
			go fmt.Fprint(p.input, keys) // The shell may echo before all is written.
			p.await(fmt.Sprint(" ", longLine+1, " │"))
			echo := p.await(fmt.Sprint(" ", rows*(rows+1)/2, " │"))
			if len(echo) > 20*script.Len() {
				t.Errorf("%d bytes were drawn for a paste of %d", len(echo), script.Len())
			}
			p.send("", fmt.Sprint(" ", rows*2*3, " │"), "unfin")
			p.send("' || 'ished';\r", "\r\nunfinished\r\n")
		})
	}
}

func TestInterruptDropsTheRestOfAPaste(t *testing.T) {
	p := startShell(t)
	p.send("\x1b[200~"+endless+"\nSELECT 'dropped';\n\x1b[201~", "stage 1/")
	p.send("\x03", "cancelled", prompt)
	p.send("SELECT 40 + 2;\r")
	if shown := p.await("42"); strings.Contains(shown, "dropped") {
		t.Errorf("the paste went on: %q", shown)
	}
}

func TestPager(t *testing.T) {
	p := startShell(t, "CHERT_PAGER=grep -c .")
	p.send(".pager on\r", "\r\n", prompt)
	p.send("SELECT * FROM range(1000);\r", "1005\r\n", prompt) // Every row, two lines of header and three rules.

	p = startShell(t, `CHERT_PAGER=echo waiting; key=$(head -c 1 /dev/tty); echo "got $key"`)
	p.send(".pager on\r", "\r\n", prompt)
	p.send("SELECT * FROM range(1000000);\r", "waiting")
	p.send("q", "got q")
	if shown := p.await(prompt); strings.Contains(shown, "error") {
		t.Errorf("leaving the pager early gave %q", shown)
	}
}

func TestProgressIsOnlyForTerminals(t *testing.T) {
	// The others begin first, so their time to show progress has passed once the last has shown some for a while.
	silent := []*process{
		startAtTerminal(t, nil, "sh", "-c", `chert --cores 1 -e "SELECT 40 + 2; $0" | cat`, endless),
		startAtTerminal(t, nil, "chert", "--cores", "1", "--no-progress", "-e", "SELECT 40 + 2;"+endless),
	}
	for _, p := range silent {
		p.await("42")
	}
	p := startAtTerminal(t, nil, "chert", "--cores", "1", "-e", endless)
	p.send("", "stage 1/", "tasks ", " rows ", "\r", "\r", "\r", "\r")
	for _, p := range silent {
		p.send("\x03")
		if shown := p.await("interrupted"); strings.Contains(shown, "tasks") {
			t.Errorf("%v showed %q", p.command.Args, shown)
		}
	}
	p.send("\x03", "\r\x1b[Kinterrupted")
	p.exits(exitInterrupted)
}
