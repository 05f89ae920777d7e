// Package function is the registry of SQL functions and operators, with Spark's
// rules of coercion. A function's signature, description and kernel stand in one
// Function value, which a package beneath this one registers. Package builtin links them all.
package function

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// Env is what a function may depend on besides its arguments.
type Env struct {
	Ctx       context.Context // Work that has no bound on its length gives up when this ends.
	Settings  settings.Values
	Zone      *time.Location
	Now       int64  // When the statement began, in microseconds since the epoch.
	Partition int    // Of the running task.
	Schema    string // The session's current one. It is set while binding.
	Seeds     int    // How often NewSeed was called.

	// Fold computes an expression that reads no column. It is set while binding, for
	// arguments that must be constant; ok is false if the expression is not.
	Fold func(e *expr.Expr) (value types.Value, ok bool, err error)
}

// NewEnv returns the environment of a statement that began at now.
func NewEnv(values settings.Values, now int64) *Env {
	return &Env{Ctx: context.Background(), Settings: values, Zone: settings.TimeZone.Get(values), Now: now}
}

// NewSeed is for binding what draws at random and was given no seed. The seed goes into the plan, so that a task that is run again draws the same values.
func (env *Env) NewSeed() int64 {
	env.Seeds++
	return rand.Int64()
}

// Class says where a function may be used.
type Class uint8

// The classes.
const (
	Scalar    Class = iota
	Aggregate       // Also usable with OVER.
	Window          // Only with OVER. The window operator computes it.
	Generator       // Gives rows. The generate operator computes it.
)

// Function is all there is to know about one function.
type Function struct {
	Name        string // Lower case. One that begins with "$" is for plans only, and hidden from users.
	Aliases     []string
	Class       Class
	Group       string // The heading under which the reference lists it.
	Signature   string // As users read it: "substring(str, pos[, len])".
	Description string // One line.

	// Bind checks and coerces the arguments, and returns a call of this function or any
	// equivalent expression. An aggregate may return scalar calls over other aggregates,
	// as avg does over sum and count. A generator's call has a struct type, a field for each column.
	Bind func(env *Env, args []*expr.Expr) (*expr.Expr, error)
	// ArgNames are the names by which the arguments may be given, in any order. ArgDefaults has literals for those that may be left out.
	ArgNames    []string
	ArgDefaults map[string]*expr.Expr
	// WithinGroup, for an aggregate that takes WITHIN GROUP (ORDER BY ...), is Bind for a call that has the clause.
	WithinGroup func(env *Env, args []*expr.Expr, order []expr.SortKey, distinct bool) (*expr.Expr, error)
	// LambdaParams, for a higher-order function, gives the types of the count parameters
	// of the lambda at position, from the arguments before it.
	LambdaParams func(args []*expr.Expr, position, count int) ([]types.Type, error)

	// Each of these makes the state of one call in one task. A function that Bind rewrites away has none.
	Kernel      func(env *Env, call *expr.Expr) (Kernel, error)
	HigherOrder func(env *Env, call *expr.Expr, lambdas []Lambda) (Kernel, error)
	Accumulator func(env *Env, call *expr.Expr) (Accumulator, error)
	// Selector is an optional shortcut for a boolean function used as a filter. It may return nil.
	Selector func(env *Env, call *expr.Expr) Selector

	// SeesNulls means that the kernel is given rows with NULL arguments. Otherwise it
	// never sees one, and those rows give NULL (or, in an aggregate, are skipped).
	SeesNulls bool
	// Strict means that any NULL argument gives NULL although the kernel sees them, for speed.
	Strict bool
	// Volatile means that equal arguments may give different results.
	Volatile bool
	// NeverFails reports that no row can make the call fail, so it may run on rows
	// that another condition would have removed. Nil means that it may fail.
	NeverFails func(call *expr.Expr) bool
}

// Kernel computes a call for out.Len rows, at least one. The arguments are flat and of
// that length (nil for a lambda); out has been Reset. The result may share their memory.
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// Selector writes to out those of rows for which a call is true, and returns them.
// The arguments are flat and indexed by row; none is NULL in those rows.
// out is as long as rows, and may be the same memory.
type Selector func(out, rows []int32, args []*vector.Vector) []int32

// Lambda computes a lambda's body for vectors of parameters. Entry i belongs to row
// rows[i] of the kernel's arguments. The result is flat, and valid until the next call.
type Lambda func(params []*vector.Vector, rows []int32) (*vector.Vector, error)

var registry = map[string]*Function{}

// register runs only from init, so the registry needs no lock.
func register(name string, f *Function) {
	if registry[name] != nil {
		panic("function: " + name + " is registered twice")
	}
	registry[name] = f
}

// Lookup returns the function with a lower-case name or alias, or nil.
func Lookup(name string) *Function { return registry[name] }

// Names returns the names and aliases that users can call, sorted.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), func(name string) bool { return name[0] == '$' })
}
