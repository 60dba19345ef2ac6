package sdk

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Type is a parameter's type.
type Type string

// The parameter types, with the Go type of their values.
const (
	Int       Type = "integer"          // int
	Float     Type = "number"           // float64
	Bool      Type = "boolean"          // bool
	String    Type = "text"             // string
	IntList   Type = "list of integers" // []int
	FloatList Type = "list of numbers"  // []float64
	// Any is whatever the workflow has: one of the above, or an []any or map[string]any whose numbers are float64.
	Any Type = "any"
	// Confounds names columns of the samples table. The runner regresses them
	// out of every view before the estimator sees it.
	Confounds Type = "list of columns" // []string
	// Links says which views are linked: by pairs of names, each with an optional weight, or by a matrix. [LinkMatrix] reads it.
	Links Type = "links between views" // []any
)

// Basis says that a parameter counts basis functions, such as a kernel's landmarks or a spline's knots. The runner
// then allows memory for square matrices with a row for each function, though no view adds more than it has samples.
type Basis string

// The ways in which an [Int] parameter can count basis functions.
const (
	BasisPerView    Basis = "per view"
	BasisPerFeature Basis = "per feature"
)

// Param declares one parameter.
type Param struct {
	Name string
	// Title, if set, spells the name out for a report's methods, as in "learning rate".
	Title string
	Type  Type
	Help  string
	// Default may be nil: the parameter is then unset unless it is given, and
	// Help should say what that means.
	Default        any
	DefaultsToSeed bool
	Required       bool
	// PerView allows one value for each view. Lists cannot be per-view.
	PerView bool
	// PerDimension lets a view's value be a [PerDimension], which [Params.Dimension] takes apart. It needs PerView.
	PerDimension bool
	// Range limits a number, or each number of a list.
	Range Range
	// Choices limit a String, and match in any letter case. For a Float they are words that may stand in place of a number.
	Choices []string
	// Excludes names a parameter that must keep its default in any view where this one does not. The protocol
	// does not carry it, so a plugin's Fit calls [Spec.CheckViews].
	Excludes string
	// Basis is set if the value counts basis functions, and so decides the memory that a fit takes.
	Basis Basis
}

// Resolve checks a value as a user wrote it, nil standing for the default.
// For a per-view parameter it takes one value or an []any with one for each
// view, and returns a [PerView]. Its errors read on from the parameter's name.
func (p Param) Resolve(value any, views int) (any, error) {
	if !p.PerView {
		return p.Check(value)
	}
	var list []any
	switch v := value.(type) {
	case []any:
		list = v
	case PerView:
		list = v
	default:
		list = slices.Repeat([]any{value}, views)
	}
	if len(list) != views {
		return nil, fmt.Errorf("has %d values for %d views; give one value, or one for each view", len(list), views)
	}
	resolved := make(PerView, views)
	for i, item := range list {
		var err error
		if resolved[i], err = p.Check(item); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

// Check is [Param.Resolve] for a single view's value.
func (p Param) Check(value any) (any, error) {
	if value == nil {
		if p.Required {
			return nil, errors.New("is required")
		}
		if p.Default == nil {
			return nil, nil
		}
		value = p.Default
	}
	if p.PerDimension {
		return p.checkDimensions(value)
	}
	switch p.Type {
	case Int:
		return p.checkInt(value)
	case Float:
		return p.checkFloatOrWord(value)
	case Links:
		return checkLinks(value)
	case Bool:
		if b, ok := value.(bool); ok {
			return b, nil
		}
		return nil, mustBe("true or false", value)
	case String:
		return p.checkString(value)
	case IntList:
		return checkList(value, p.checkInt)
	case FloatList:
		return checkList(value, p.checkFloat)
	case Any:
		return value, nil
	case Confounds:
		columns, err := checkList(value, p.checkString)
		if err == nil && len(columns) == 0 {
			return nil, errors.New("must name at least one column")
		}
		return columns, err
	}
	return nil, fmt.Errorf("is declared with the unknown type %q", p.Type)
}

// checkDimensions takes one value, or a list of them.
func (p Param) checkDimensions(value any) (any, error) {
	p.PerDimension = false
	if list, ok := value.(PerDimension); ok {
		value = []any(list)
	}
	if _, isList := value.([]any); !isList {
		return p.Check(value)
	}
	list, err := checkList(value, p.Check)
	return PerDimension(list), err
}

func (p Param) checkInt(value any) (int, error) {
	n, ok := value.(int)
	// 1e3 is a whole number, although YAML reads it as a float.
	if x, isFloat := value.(float64); isFloat && x == math.Trunc(x) && math.Abs(x) < 1<<53 {
		n, ok = int(x), true
	}
	if !ok {
		return 0, mustBe("an integer", value)
	}
	if !p.Range.Contains(float64(n)) {
		return 0, mustBe(p.Range.String(), value)
	}
	return n, nil
}

func (p Param) checkFloat(value any) (float64, error) {
	x, ok := value.(float64)
	if n, isInt := value.(int); isInt {
		x, ok = float64(n), true
	}
	if !ok || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, mustBe("a number", value)
	}
	if !p.Range.Contains(x) {
		return 0, mustBe(p.Range.String(), value)
	}
	return x, nil
}

func (p Param) checkFloatOrWord(value any) (any, error) {
	if _, isText := value.(string); !isText || len(p.Choices) == 0 {
		return p.checkFloat(value)
	}
	word, err := p.checkString(value)
	if err != nil {
		return nil, mustBe("a number or "+strings.Join(p.Choices, " or "), value)
	}
	return word, nil
}

func (p Param) checkString(value any) (string, error) {
	s, ok := value.(string)
	if len(p.Choices) == 0 {
		if !ok {
			return "", mustBe("text", value)
		}
		return s, nil
	}
	for _, choice := range p.Choices {
		if ok && strings.EqualFold(s, choice) {
			return choice, nil
		}
	}
	return "", mustBe("one of "+strings.Join(p.Choices, ", "), value)
}

// checkList takes a lone item as a list of one.
func checkList[T any](value any, check func(any) (T, error)) ([]T, error) {
	var items []any
	switch v := value.(type) {
	case []any:
		items = v
	case []T:
		for _, item := range v {
			items = append(items, item)
		}
	default:
		items = []any{value}
	}
	list := make([]T, len(items))
	for i, item := range items {
		var err error
		if list[i], err = check(item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func mustBe(want string, got any) error {
	switch v := got.(type) {
	case string:
		got = strconv.Quote(v)
	case []any:
		got = "a list"
	case nil:
		got = "empty"
	}
	return fmt.Errorf("must be %s, not %v", want, got)
}
