package wire

import "fmt"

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
	case bool:
		return &Value{Kind: &Value_Boolean{v}}, nil
	case string:
		return &Value{Kind: &Value_Text{v}}, nil
	case []int:
		return &Value{Kind: &Value_Integers{&Integers{Items: convert[int64](v)}}}, nil
	case []string:
		return &Value{Kind: &Value_Texts{&Texts{Items: v}}}, nil
	case PerView:
		items := make([]*Value, len(v))
		for i, item := range v {
			var err error
			if items[i], err = EncodeValue[PerView](item); err != nil {
				return nil, err
			}
		}
		return &Value{Kind: &Value_PerView{&Values{Items: items}}}, nil
	}
	return nil, fmt.Errorf("cannot hold a %T", value)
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
	case *Value_Texts:
		return v.Texts.GetItems()
	case *Value_PerView:
		items := make(PerView, len(v.PerView.GetItems()))
		for i, item := range v.PerView.GetItems() {
			items[i] = DecodeValue[PerView](item)
		}
		return items
	}
	return nil
}

func convert[To, From int | int64](from []From) []To {
	to := make([]To, len(from))
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}
