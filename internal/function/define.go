package function

import (
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/types"
)

// Group is a heading of the reference, under which functions are defined:
//
//	const group function.Group = "Mathematics"
//	group.Define("sqrt(x)", "The square root of x.").
//		Takes(function.Double).Returns(types.Double).Runs(function.Map1(math.Sqrt)).Safe()
type Group string

// Definition fills in a registered Function. Whatever has no method here is set through the embedded fields.
type Definition struct {
	*Function
	params []Param
}

// Define registers the function whose name begins its signature.
func (g Group) Define(signature, description string) *Definition {
	name, _, _ := strings.Cut(signature, "(")
	return g.Operator(name, signature, description)
}

// Operator registers a function whose signature does not begin with its name.
func (g Group) Operator(name, signature, description string) *Definition {
	f := &Function{Name: name, Group: string(g), Signature: signature, Description: description}
	register(name, f)
	return &Definition{Function: f}
}

// Alias adds other names.
func (d *Definition) Alias(names ...string) *Definition {
	for _, name := range names {
		register(name, d.Function)
	}
	d.Aliases = append(d.Aliases, names...)
	return d
}

// Takes declares the parameters. Returns, ReturnsArg or Binds must follow.
func (d *Definition) Takes(params ...Param) *Definition { d.params = params; return d }

// Binds gives the expression for arguments that have been checked against the parameters.
func (d *Definition) Binds(bind func(env *Env, args []*expr.Expr) (*expr.Expr, error)) *Definition {
	d.Bind = func(env *Env, args []*expr.Expr) (*expr.Expr, error) {
		args, err := Args(env, d.Name, args, d.params...)
		if err != nil {
			return nil, err
		}
		return bind(env, args)
	}
	return d
}

// ReturnsBy declares a result type that depends on the checked arguments.
func (d *Definition) ReturnsBy(result func(args []*expr.Expr) types.Type) *Definition {
	return d.Binds(func(_ *Env, args []*expr.Expr) (*expr.Expr, error) {
		return expr.Call(d.Name, result(args), args...), nil
	})
}

// Returns declares the result type.
func (d *Definition) Returns(t types.Type) *Definition {
	return d.ReturnsBy(func([]*expr.Expr) types.Type { return t })
}

// ReturnsArg declares that the result has the type of an argument, counted from 0.
func (d *Definition) ReturnsArg(position int) *Definition {
	return d.ReturnsBy(func(args []*expr.Expr) types.Type { return args[position].Type })
}

// Runs sets a kernel without state, which all tasks share. Those of Map1 and its siblings are such.
func (d *Definition) Runs(kernel Kernel) *Definition {
	return d.Prepares(func(*Env, *expr.Expr) (Kernel, error) { return kernel, nil })
}

// Prepares sets the maker of a kernel that has state, or depends on the call or the environment.
func (d *Definition) Prepares(prepare func(env *Env, call *expr.Expr) (Kernel, error)) *Definition {
	d.Kernel = prepare
	return d
}

// Safe declares that no arguments make the function fail.
func (d *Definition) Safe() *Definition {
	d.NeverFails = func(*expr.Expr) bool { return true }
	return d
}

// OnNulls declares that the kernel handles NULL arguments itself.
func (d *Definition) OnNulls() *Definition { d.SeesNulls = true; return d }
