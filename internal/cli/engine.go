package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/chert-sql/chert/engine"
	"github.com/chert-sql/chert/internal/application"
	"github.com/chert-sql/chert/internal/memory"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/repl"
)

// engineFlags are those of every command that opens an engine.
type engineFlags struct {
	DB      string            `group:"Engine" name:"db" placeholder:"DIR" help:"Keep tables there. Without it they last until exit."`
	Conf    map[string]string `group:"Engine" mapsep:"none" placeholder:"KEY=VALUE" help:"Change a setting. SET -v lists them."`
	Cores   *int              `group:"Engine" placeholder:"N" help:"Tasks to run at once. The default is one for each core."`
	Memory  *size             `group:"Engine" placeholder:"SIZE" help:"The memory budget, such as 1GiB. The default is 60% of the machine's or cgroup's."`
	Temp    string            `group:"Engine" placeholder:"DIR" help:"Where temporary files go."`
	Workers []string          `group:"Engine" sep:"none" placeholder:"HOST:PORT,..." help:"Run every task on these peers, which chert worker starts."`
	Master  string            `group:"Engine" placeholder:"URL" help:"Where tasks run: local, local[N], chert://HOST:PORT or yarn."`

	UI       bool   `group:"Web UI" name:"ui" help:"Serve a live view of queries, stages and executors, and print its link."`
	UIListen string `group:"Web UI" name:"ui-listen" placeholder:"HOST:PORT" help:"Serve it there. The default is 127.0.0.1:4040, or the next free port."`
	EventLog string `group:"Web UI" placeholder:"DIR" help:"Write an event log there, for chert history."`

	clusterFlags

	uiByDefault bool // It is on without being asked for.
}

func (c *engineFlags) open() (*engine.Engine, error) {
	config, err := c.config()
	if err != nil {
		return nil, usageError{err}
	}
	memory.TuneCollector(config.Memory)
	application.Process.Progress = printProgress
	db, err := engine.Open(config)
	if errors.Is(err, engine.ErrConfig) {
		return nil, usageError{err}
	}
	return db, err
}

// startUI serves the web UI if the options say so.
func (c *engineFlags) startUI(db *engine.Engine) error {
	if !c.UI && !c.uiByDefault {
		return nil
	}
	if err := c.showUI(db); err != nil {
		return usageError{err}
	}
	return nil
}

// settleUI takes in Spark's setting for --ui. On YARN the web UI is the tracking page, and so is on unless that is false.
func (c *engineFlags) settleUI() error {
	const key = "spark.ui.enabled"
	c.UI = c.UI || c.UIListen != ""
	switch value := takeSetting(c.Conf, key); strings.ToLower(value) {
	case "":
		c.uiByDefault = c.Master == "yarn"
	case "true":
		c.uiByDefault = true
	case "false":
	default:
		return fmt.Errorf("invalid value %q for %s: expected true or false", value, key)
	}
	return nil
}

// showUI keeps the link out of a cluster-mode driver's log, which others may read. Clients get it from the cluster manager.
func (c *engineFlags) showUI(db *engine.Engine) error {
	link, err := db.ServeUI(c.UIListen)
	if err == nil && application.Process.Assigned == nil {
		printLink(link)
	}
	return err
}

func printLink(link string) { fmt.Fprintln(os.Stderr, "Web UI:", link) }

func (c *engineFlags) config() (engine.Config, error) {
	if err := c.addTo(c.conf()); err != nil {
		return engine.Config{}, err
	}
	c.Master = cmp.Or(c.Master, takeSetting(c.Conf, "spark.master"))
	if err := c.settleUI(); err != nil {
		return engine.Config{}, err
	}
	config := engine.Config{
		Database: c.DB, TempDir: c.Temp, Settings: c.Conf,
		Warn: repl.Warn,
	}
	if c.EventLog != "" {
		config.Settings[settings.EventLogDir.Key] = c.EventLog
	}
	for _, list := range c.Workers {
		if strings.TrimSpace(list) == "" {
			return config, errors.New("--workers lists no worker")
		}
		config.Workers = append(config.Workers, strings.Split(list, ",")...)
	}
	if c.Workers != nil && c.Master != "" {
		return config, errors.New("--master and --workers both say where tasks run; give one of them")
	}
	local := regexp.MustCompile(`^local(?:\[(\*|[1-9]\d{0,3})\])?$`).FindStringSubmatch(c.Master)
	if local == nil {
		config.Master = c.Master
	}
	if c.Workers != nil && c.Cores != nil {
		config.Warn(&engine.Error{Message: "--cores has no effect with --workers", Hint: "give it to chert worker"})
	} else if config.Master != "" && c.Cores != nil {
		config.Warn(&engine.Error{Message: "--cores has no effect under a cluster manager", Hint: "use --executor-cores"})
	}
	if local != nil {
		config.Cores, _ = strconv.Atoi(cmp.Or(local[1], "1")) // A star leaves 0, which means all.
	}
	if c.Cores != nil {
		if config.Cores = *c.Cores; config.Cores < 1 {
			return config, errors.New("--cores must be at least 1")
		}
	}
	var err error
	config.Memory, err = c.driverMemory()
	return config, err
}

func (c *engineFlags) driverMemory() (int64, error) {
	text, given := c.Conf[settings.DriverMemory.Key]
	switch assigned := application.Process.Assigned.GetMemory(); {
	case assigned > 0:
		return assigned, nil
	case !given:
		return memoryBudget(c.Memory)
	case c.Memory != nil:
		return 0, errors.New("--memory and --driver-memory both size the driver; give one of them")
	}
	values, err := settings.Values(nil).With(settings.DriverMemory.Key, text)
	return cmp.Or(settings.DriverMemory.Get(values), memory.DefaultLimit()), err
}

// conf returns the settings of --conf, for adding to.
func (c *engineFlags) conf() map[string]string {
	if c.Conf == nil {
		c.Conf = map[string]string{}
	}
	return c.Conf
}
