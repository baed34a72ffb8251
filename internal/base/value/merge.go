package value

// Merge returns base with over laid on it, descending where both hold a dict. Neither is changed.
func Merge(base, over *Dict) *Dict {
	out := base.Copy()
	for key, v := range over.All() {
		old, _ := out.GetKey(key)
		oldDict, wasDict := old.(*Dict)
		if dict, isDict := v.(*Dict); isDict && wasDict {
			v = Merge(oldDict, dict)
		}
		out.SetKey(key, v)
	}
	return out
}
