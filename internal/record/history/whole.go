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

// Shown is a run with some of its results.
type Shown struct {
	Whole
	Results []Result `json:"results"`
}

// Show reads the run with the given name, and the results that pass the filter.
func (s *Store) Show(name string, filter ResultFilter) (shown Shown, err error) {
	if shown.Whole, err = s.Whole(name); err != nil {
		return shown, err
	}
	shown.Results, err = s.Results(shown.Run.ID, filter)
	return shown, err
}
