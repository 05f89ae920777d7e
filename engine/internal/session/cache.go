package session

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner"
)

func (e *execution) cache(c *statement.Cache) error {
	for _, option := range slices.Sorted(maps.Keys(c.Options)) {
		if value := c.Options[option]; !strings.EqualFold(option, "storageLevel") || !strings.EqualFold(value, "MEMORY_AND_DISK") {
			e.warn(usererr.New("the option %s = %s has no effect: cached rows stay in memory while there is room, and otherwise on disk", option, value))
		}
	}
	if c.View != nil {
		if err := e.create(&statement.Create{Object: statement.View, Entry: *c.View}); err != nil {
			return err
		}
	}
	added := e.shared.cache.add(e.session.ownKeyOf(c.Table))
	if c.Lazy {
		return nil
	}
	err := e.fill(c.Table)
	if err != nil && added {
		e.removeOwn(c.Table)
	}
	if err != nil && c.View != nil {
		e.session.views.drop(c.Table.Name)
	}
	return err
}

// fill has every partition of a cached table computed.
func (e *execution) fill(name dataset.Name) error {
	if _, err := e.keptRowsOf(name); err != nil {
		return withoutPlace(err)
	}
	planned, err := e.plan("SELECT count(*) FROM " + QuotedName(name))
	if err == nil {
		_, err = e.count(planned.Query)
	}
	return withoutPlace(err)
}

func (e *execution) uncache(c *statement.Uncache) (status string) {
	if c.All {
		e.shared.cache.remove(func(key cacheKey) bool { return e.session.client == nil || key.client == e.session })
		return "CLEAR CACHE"
	}
	if c.Table != nil {
		e.removeOwn(*c.Table)
	}
	return "UNCACHE TABLE"
}

func (e *execution) removeOwn(name dataset.Name) {
	key := e.session.ownKeyOf(name)
	e.shared.cache.remove(func(other cacheKey) bool { return other == key })
}

// removeFromCache is for a name that has gone. It returns the keys under which that was cached.
func (e *execution) removeFromCache(name dataset.Name) (removed []cacheKey) {
	key := e.session.keyOf(name)
	e.shared.cache.remove(func(other cacheKey) bool {
		key.client = other.client
		if other == key {
			removed = append(removed, key)
		}
		return other == key
	})
	return removed
}

// planFrom binds a statement, and notes what it was made from. It reads the table bypass, if there is one, past the cache.
func (e *execution) planFrom(from *sources, sql string, bypass *dataset.Name) (*planner.Statement, error) {
	session := e.plannerSession()
	session.Catalog = watchedCatalog{e.catalog, from}
	session.Cached = func(name dataset.Name) dataset.Relation {
		if bypass != nil && e.session.keyOf(name) == e.session.keyOf(*bypass) {
			return nil
		}
		// After an error the planner reads the table itself, and meets that error where it can say where.
		rows, _ := e.keptRowsOf(name)
		if rows == nil {
			return nil
		}
		from.addKept(rows)
		return rows
	}
	return planner.Plan(e.ctx, session, sql)
}

// keptRowsOf returns nil unless a table is cached. Its rows are checked against the statement's own
// snapshot, so that no order of writes and reads can give stale ones. The statement holds them until it ends.
func (e *execution) keptRowsOf(name dataset.Name) (*keptRows, error) {
	if rows, err := e.keptRowsUnder(e.session.ownKeyOf(name), name); rows != nil || err != nil || e.session.client == nil {
		return rows, err
	}
	// A client also reads what the engine's owner has cached, if it may read the sources.
	// In a zone of its own it would have those rows made again, and so take them from all others.
	if settings.TimeZone.Get(e.settings).String() != settings.TimeZone.Get(e.shared.settings).String() {
		return nil, nil
	}
	rows, err := e.keptRowsUnder(e.session.keyOf(name), name)
	isRefused := func(path string) bool { return e.catalog.CheckPath(path, false) != nil }
	if rows != nil && (rows.sources.system || slices.ContainsFunc(rows.sources.paths, isRefused)) {
		return nil, nil
	}
	return rows, err
}

func (e *execution) keptRowsUnder(key cacheKey, name dataset.Name) (_ *keptRows, err error) {
	if rows := e.kept[key]; rows != nil {
		return rows, nil
	}
	rows, cached := e.shared.cache.hold(key)
	if !cached {
		return nil, nil
	}
	if rows != nil && (rows.zone != e.env.Zone.String() || !rows.sources.areAsIn(e.catalog)) {
		e.shared.cache.letGo(rows)
		rows = nil
	}
	if rows == nil {
		if rows, err = e.keepRowsOf(name); err != nil {
			return nil, err
		}
		e.shared.cache.replace(key, rows)
	}
	if e.kept == nil {
		e.kept = map[cacheKey]*keptRows{}
	}
	e.kept[key] = rows
	return rows, nil
}

func (e *execution) keepRowsOf(name dataset.Name) (*keptRows, error) {
	rows := &keptRows{sources: newSources(), zone: e.env.Zone.String()}
	planned, err := e.planFrom(rows.sources, "SELECT * FROM "+QuotedName(name), &name)
	if err == nil {
		// The plan outlives the statement, so it cannot rest on a guess.
		if err = e.confirmGuesses(); errors.Is(err, errPlanAgain) {
			e.outdated = true
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	d := e.shared.driver
	if rows.Cached, err = d.Cache(e.ctx, planned.Query, e.jobOptions()); err != nil {
		return nil, err
	}
	rows.free = func() { d.Uncache(rows.Cached) }
	for used := range rows.sources.entries {
		rows.uses = append(rows.uses, e.session.keyOf(used))
	}
	return rows, nil
}

func (e *execution) letGoOfKeptRows() {
	if len(e.kept) > 0 {
		e.shared.cache.letGo(slices.Collect(maps.Values(e.kept))...)
	}
}

// withoutPlace is for an error whose place is in some other text than that of the statement that reports it.
func withoutPlace(err error) error {
	if e := usererr.As(err); e != nil {
		return &usererr.Error{Msg: e.Msg, Hint: e.Hint}
	}
	return err
}
