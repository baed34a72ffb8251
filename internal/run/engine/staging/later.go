package staging

// This file is for a run_once task that has run in an earlier play or command, and does not run again.

// Admit gives hosts a part in what a task has written for another, if they only rode on it so far.
func (l *Ledger) Admit(pos, like string, hosts []Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.writes {
		for _, h := range hosts {
			if w.task.Pos == pos && w.hosts[like] && w.riders[h.Name] && !w.hosts[h.Name] {
				delete(w.riders, h.Name)
				w.hosts[h.Name] = true
				l.joined[h.Name]++
			}
		}
	}
}

// Adopt enters files of the controller that a task has made for a host in an earlier command. Of the other hosts, those of
// another architecture are not sent them if they are particular to one, and otherwise only not the programs among them.
func (l *Ledger) Adopt(task Task, madeFor Host, others []Host, paths []string, particular bool) {
	j := &Run{Job: Job{Task: task, Once: true, Hosts: []Host{madeFor}, Riders: others}, ledger: l, excluded: map[string]bool{}}
	j.excludeForeigners()
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &span{write: l.enter(j, "", "", madeFor.CPU), outputs: paths}
	if !particular {
		s.builder = madeFor.CPU
	}
	l.spans = append(l.spans, s)
}

// Locate gives a path of the controller the spelling that the ledger uses. Relative ones start at dir.
func Locate(dir, path string) string { return realPath(dir, path) }

// IsBroad reports whether naming this folder says nothing about which files are meant.
func IsBroad(path, playbookDir string) bool { return isBroad(path, playbookDir) }

// Within reports whether a path is root, or lies below it.
func Within(root, path string) bool { return within(root, path) }
