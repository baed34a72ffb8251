package journal

import (
	"muster/internal/run/event"
)

// The kinds of record. They are stored, so a new one goes at the end.
const (
	selectionRecord = iota + 1
	playRecord
	finishedRecord
	stepRecord
	// A task's record replaces all that the journal had of its step and host. Those of its loop, items and end follow it.
	taskRecord
	loopRecord
	itemRecord
	endRecord
	dropRecord
	fileRecord
	factsRecord
	secretRecord
)

func (e *encoder) selection(s Selection) {
	e.text(s.Limit)
	e.text(s.Slice)
	e.text(s.StartAt)
	e.texts(s.Tags)
	e.texts(s.SkipTags)
	e.texts(s.ExtraVars)
}

func (d *decoder) selection() Selection {
	return Selection{Limit: d.text(), Slice: d.text(), StartAt: d.text(), Tags: d.texts(), SkipTags: d.texts(), ExtraVars: d.texts()}
}

func (e *encoder) play(p *Play) {
	e.number(p.Number)
	e.text(p.Address)
	e.text(p.Name)
	e.text(p.Pos)
	e.texts(p.Hosts)
	e.dict(p.Answers)
	e.flags(p.Drawn)
}

func (d *decoder) play() *Play {
	p := &Play{Number: d.number(), Address: d.text(), Name: d.text(), Pos: d.text(), Hosts: d.texts(), Answers: d.dict(), finished: map[string]bool{}}
	d.flags(&p.Drawn)
	return p
}

func (e *encoder) step(s *Step) {
	e.text(s.Frame)
	e.word(uint64(s.Written))
	e.number(s.Twins)
	e.number(s.Play)
	for _, text := range [...]string{s.Name, s.Action, s.Pos} {
		e.text(text)
	}
	e.word(uint64(s.Loop))
	e.flags(s.Checks, s.Acts, s.Incidental, s.ForAll)
}

func (d *decoder) step() *Step {
	s := &Step{
		Place: Place{d.text(), Identity{Digest(d.word()), d.number()}}, Play: d.number(),
		Name: d.text(), Action: d.text(), Pos: d.text(), Loop: Digest(d.word()),
	}
	d.flags(&s.Checks, &s.Acts, &s.Incidental, &s.ForAll)
	return s
}

func (e *encoder) item(i *Item) {
	e.word(uint64(i.ID))
	e.number(i.Number)
	e.number(int(i.Status))
	e.word(uint64(i.Rendered))
	e.texts(i.Files)
	e.text(i.Machine)
	e.packed(i.Result)
	e.flags(i.Ended, i.Ignored, i.Touched, i.Uncertain)
}

func (d *decoder) item() *Item {
	i := &Item{
		ID: Digest(d.word()), Number: d.number(), Status: event.Status(d.number()), Rendered: Digest(d.word()), Files: d.texts(),
		Machine: d.text(), Result: d.packed(),
	}
	d.flags(&i.Ended, &i.Ignored, &i.Touched, &i.Uncertain)
	return i
}

func (e *encoder) ending(end *Ending) {
	e.number(int(end.Status))
	e.packed(end.Projected)
	e.number(len(end.Parts))
	for _, id := range end.Parts {
		e.word(uint64(id))
	}
	e.flags(end.Ignored, end.Rescued, end.Changed, end.Redone, end.Passed, end.Unchecked, end.Looped)
}

func (d *decoder) ending() Ending {
	end := Ending{Ended: true, Status: event.Status(d.number()), Projected: d.packed()}
	for range d.count() {
		end.Parts = append(end.Parts, Digest(d.word()))
	}
	d.flags(&end.Ignored, &end.Rescued, &end.Changed, &end.Redone, &end.Passed, &end.Unchecked, &end.Looped)
	return end
}

func (e *encoder) secret(l event.Lesson) {
	e.text(l.Text)
	e.flags(l.Password, l.Showable, l.Used)
}

func (d *decoder) secret() event.Lesson {
	l := event.Lesson{Text: d.text()}
	d.flags(&l.Password, &l.Showable, &l.Used)
	return l
}
