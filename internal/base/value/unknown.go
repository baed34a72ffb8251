package value

// OtherKeys is the key under which a dict that is only partly known holds the Unknown for every key that it lacks.
const OtherKeys = "(other keys)"

// UnknownRest returns what a partly known dict holds under OtherKeys.
func UnknownRest(v Value) (Unknown, bool) {
	dict, _ := v.(*Dict)
	rest, _ := dict.Get(OtherKeys)
	unknown, open := rest.(Unknown)
	return unknown, open
}

// FindUnknown returns the first Unknown in a finished value.
func FindUnknown(v Value) (Unknown, bool) {
	switch v := v.(type) {
	case Unknown:
		return v, true
	case *List:
		for _, item := range v.Items() {
			if unknown, found := FindUnknown(item); found {
				return unknown, true
			}
		}
	case *Dict:
		for _, item := range v.All() {
			if unknown, found := FindUnknown(item); found {
				return unknown, true
			}
		}
	}
	return Unknown{}, false
}
