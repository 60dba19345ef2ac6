package wire

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// PerDimension is sdk.PerDimension.
type PerDimension []any

// WholeFloat is a free-form value such as 1.0. Python tells it from 1, and so must the JSON of messages and cache keys.
type WholeFloat float64

// MarshalJSON keeps the decimal point.
func (f WholeFloat) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'f', 1, 64), nil
}

// EncodeValue converts a resolved parameter value. PerView is sdk.PerView,
// which this package cannot import.
func EncodeValue[PerView ~[]any](value any) (*Value, error) {
	switch v := value.(type) {
	case nil:
		return &Value{}, nil
	case int:
		return &Value{Kind: &Value_Integer{int64(v)}}, nil
	case float64:
		return &Value{Kind: &Value_Number{v}}, nil
	case WholeFloat:
		return &Value{Kind: &Value_Number{float64(v)}}, nil
	case bool:
		return &Value{Kind: &Value_Boolean{v}}, nil
	case string:
		return &Value{Kind: &Value_Text{v}}, nil
	case []int:
		return &Value{Kind: &Value_Integers{&Integers{Items: convert[int64](v)}}}, nil
	case []float64:
		return &Value{Kind: &Value_Numbers{&Numbers{Items: v}}}, nil
	case []any, map[string]any:
		text, err := json.Marshal(v)
		return &Value{Kind: &Value_Json{string(text)}}, err
	case []string:
		return &Value{Kind: &Value_Texts{&Texts{Items: v}}}, nil
	case PerDimension:
		items, err := encodeValues[PerView](v)
		return &Value{Kind: &Value_PerDimension{items}}, err
	case PerView:
		items, err := encodeValues[PerView](v)
		return &Value{Kind: &Value_PerView{items}}, err
	}
	return nil, fmt.Errorf("cannot hold a %T", value)
}

func encodeValues[PerView ~[]any](list []any) (values *Values, err error) {
	values = &Values{Items: make([]*Value, len(list))}
	for i := 0; i < len(list) && err == nil; i++ {
		values.Items[i], err = EncodeValue[PerView](list[i])
	}
	return values, err
}

// DecodeValue is the inverse of [EncodeValue].
func DecodeValue[PerView ~[]any](value *Value) any {
	switch v := value.GetKind().(type) {
	case *Value_Integer:
		return int(v.Integer)
	case *Value_Number:
		return v.Number
	case *Value_Boolean:
		return v.Boolean
	case *Value_Text:
		return v.Text
	case *Value_Integers:
		return convert[int](v.Integers.GetItems())
	case *Value_Numbers:
		return v.Numbers.GetItems()
	case *Value_Json:
		var nested any
		_ = json.Unmarshal([]byte(v.Json), &nested) // What is not JSON counts as unset.
		return nested
	case *Value_Texts:
		return v.Texts.GetItems()
	case *Value_PerView:
		return PerView(decodeValues[PerView](v.PerView))
	case *Value_PerDimension:
		return PerDimension(decodeValues[PerView](v.PerDimension))
	}
	return nil
}

func decodeValues[PerView ~[]any](values *Values) []any {
	list := make([]any, len(values.GetItems()))
	for i, item := range values.GetItems() {
		list[i] = DecodeValue[PerView](item)
	}
	return list
}

func convert[To, From int | int64](from []From) []To {
	to := make([]To, len(from))
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}
