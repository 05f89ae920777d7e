package syntax

import (
	"strings"

	"github.com/chert-sql/chert/planner/internal/ast"
)

func (r *reader) directory() *ast.Copy {
	directory := &ast.Copy{Directory: true}
	if r.peek().kind == stringToken {
		directory.Path = r.str()
	}
	for hasOptions := false; ; {
		switch {
		case directory.Format == "" && (r.take("USING") || r.take("STORED", "AS")):
			directory.Format = r.format()
		case r.takeOnce(&hasOptions, "OPTIONS"):
			for _, option := range r.options() {
				if strings.EqualFold(option.Key, "path") && directory.Path == "" {
					directory.Path = option.Value
				} else {
					directory.Options = append(directory.Options, option)
				}
			}
		case r.take("PARTITIONED", "BY"):
			directory.PartitionBy = append(directory.PartitionBy, bracketed(r, r.ident)...)
		case r.at("ROW", "FORMAT"):
			r.refuse("Hive's ROW FORMAT")
		case directory.Path == "":
			r.expected("the directory's path")
			return directory
		default:
			return directory
		}
	}
}

func (r *reader) format() string { return strings.ToLower(strings.Join(r.name().Parts, ".")) }

func (r *reader) copy() ast.Statement {
	r.expect("COPY")
	statement := &ast.Copy{}
	if r.at("INTO") {
		r.refuse("COPY INTO")
	}
	if r.take("(") {
		statement.Query, _ = r.readQuery()
		r.expect(")")
	} else {
		statement.Query = selectAll(r.table())
	}
	if r.at("FROM") {
		r.refuse("COPY ... FROM")
	}
	r.expect("TO")
	if statement.Path = r.str(); !r.take("WITH") && !r.take("OPTIONS") && !r.at("(") {
		return statement
	}
	r.expect("(")
	for more, hasFormat := true, false; more; more = r.take(",") {
		switch {
		case r.takeOnce(&hasFormat, "FORMAT"):
			r.takeAny("=", "=>")
			statement.Format = strings.ToLower(r.optionValue())
		case r.take("PARTITION_BY"), r.take("PARTITION", "BY"), r.take("PARTITIONED", "BY"):
			r.takeAny("=", "=>")
			statement.PartitionBy = append(statement.PartitionBy, oneOrBracketed(r, r.identOrString)...)
		default:
			statement.Options = append(statement.Options, r.option())
		}
	}
	r.expect(")")
	r.consistent(statement.Options)
	return statement
}
