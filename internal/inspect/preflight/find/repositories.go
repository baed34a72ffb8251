package find

import (
	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/repository"
	"muster/internal/artifact/store"
	"muster/internal/host/module"
	"muster/internal/host/module/git"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/artifacts"
)

// repository lists a git repository at a version.
func (s *search) repository(repo git.Repository, by module.Delivery) *preflight.Want {
	server, remote := repository.Server(repo.URL)
	obstacle := artifacts.RepositoryObstacle(s.task, repo.URL)
	// A command is served whatever runs the modules.
	if by == module.ByMusterIfPinned {
		obstacle = repository.Obstacle(repo.URL)
	}
	switch pinned := s.task.Artifacts.Pinned(); {
	case !remote || obstacle != "" || pinned && !s.task.Pins.Newer():
		by = module.ByHost
	case pinned:
		repo = repo.AsLocked()
	}
	w, askable := s.add(store.Git, repository.Ref(repo).Reference, repo.Unless)
	if w.Unlockable = by == module.ByHost; !askable {
		return w
	}
	w.Repo = &repo
	if s.route(w, server, by); w.Served && w.Outcome.Verdict == "" {
		w.RepoClient, _ = artifacts.RepositoryClient(s.task, w.Use) // add and route have found the same targets
	} else if remote && obstacle != "" && s.task.Pins.Newer() {
		w.Outcome = preflight.Outcome{Verdict: preflight.Missing, Reason: "not supported", Detail: "a lock file or a bundle cannot serve it, because of " + obstacle}
	}
	return w
}

// commandClone lists the repository of a `git clone`.
func (s *search) commandClone(m cmdline.Mention, unless module.Unless) {
	repo, by := *m.Repository, module.ByMusterIfPinned
	if repo.Unless = unless; m.Obstacle != "" {
		by = module.ByHost
	}
	s.repository(repo, by).Obstacle = m.Obstacle
}
