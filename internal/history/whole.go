package history

// Whole is all of one run but its results.
type Whole struct {
	Run Run `json:"run"`
	Attachments
	Tasks []Task `json:"tasks"`
	Hosts []Host `json:"hosts"`
}

// Whole reads the run with the given name.
func (s *Store) Whole(name string) (w Whole, err error) {
	if w.Run, err = s.Run(name); err != nil {
		return w, err
	}
	if w.Attachments, err = s.Attachments(w.Run.ID); err != nil {
		return w, err
	}
	if w.Tasks, err = s.Tasks(w.Run.ID, Page{}); err != nil {
		return w, err
	}
	w.Hosts, err = s.Hosts(w.Run.ID, Page{})
	return w, err
}
