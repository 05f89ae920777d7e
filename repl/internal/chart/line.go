package chart

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/chert-sql/chert/repl/internal/render"
)

const lineHeight = 12

// canvas is a grid of Braille cells, each of which has 2 dots by 4.
type canvas [lineHeight][]rune

var dots = [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

type point struct{ x, y int }

func (c *canvas) join(from, to point) {
	steps := max(to.x-from.x, to.y-from.y, from.y-to.y)
	for step := range steps + 1 {
		x := from.x + scale(float64(step), 0, float64(steps), to.x-from.x)
		y := from.y + scale(float64(step), 0, float64(steps), to.y-from.y)
		c[y/4][x/2] |= '⠀' | dots[y%4][x%2]
	}
}

// line places numbers and times along the bottom by value, and other labels by row. A row with no value leaves a gap.
func line(labels, values *column, width int) string {
	places := labels.numbers
	if !labels.Type.IsNumeric() && !isTime(labels.Type) {
		places = rowNumbers(len(places)).numbers
	}
	first, last := extremes(places)
	least, greatest := extremes(values.numbers)
	if first < 0 || least < 0 {
		return "(nothing but NULL)\n"
	}
	margin := widest([]string{values.texts[least], values.texts[greatest]})
	room := max(2, width-margin-len(" |"))
	var c canvas
	for i := range c {
		c[i] = make([]rune, room)
	}
	order, unplaced := []int{}, 0
	for row, place := range places {
		if math.IsNaN(place) {
			unplaced++
		} else {
			order = append(order, row)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	var previous *point
	for _, row := range order {
		if math.IsNaN(values.numbers[row]) {
			previous = nil
			continue
		}
		p := &point{
			x: scale(places[row], places[first], places[last], 2*room-1),
			y: scale(values.numbers[row], values.numbers[greatest], values.numbers[least], 4*lineHeight-1),
		}
		c.join(*cmp.Or(previous, p), *p)
		previous = p
	}

	var chart strings.Builder
	for i, cells := range c {
		tick, axis := "", " │"
		if i == 0 {
			tick, axis = values.texts[greatest], " ┤"
		} else if i == lineHeight-1 && least != greatest {
			tick, axis = values.texts[least], " ┤"
		}
		chart.WriteString(padding(tick, margin) + tick + axis + strings.TrimRight(strings.ReplaceAll(string(cells), "\x00", " "), " ") + "\n")
	}
	left, right := render.Shorten(labels.texts[first], (room-1)/2), render.Shorten(labels.texts[last], (room-1)/2)
	chart.WriteString(padding("", margin) + " └" + strings.Repeat("─", room) + "\n")
	chart.WriteString(padding("", margin+2) + left + padding(left+right, room) + right + "\n")
	if unplaced > 0 {
		chart.WriteString("(" + english.Plural(unplaced, "row", "") + " with no " + render.Printable(labels.Name) + " left out)\n")
	}
	return chart.String()
}
