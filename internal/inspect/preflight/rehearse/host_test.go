package rehearse

import (
	"testing"

	"muster/internal/inspect/preflight/preflighttest"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/session"
)

// The registry and the key are missing, so only what the host has already can keep these tasks from blocking.
func TestWhatTheHostHasKeepsAMissingArtifactFromBlocking(t *testing.T) {
	server := preflighttest.NewServer(t, nil)
	programs := map[string]string{
		"bin/docker":  `case "$*" in *"image inspect -- "*/kept:1) ;; *) exit 1 ;; esac`,
		"bin/ctr":     `test "$*" != "--namespace k8s.io images list --quiet" || echo ` + server.Host + "/kept:1",
		"bin/apt-key": "echo fpr:::::::::9DC858229FC7DD38854AE2D88D81803C0EBFCD88:",
	}
	for name, script := range programs {
		programs[name] = "#!/bin/sh\n" + script + "\n"
	}
	for task, blocks := range map[string]bool{
		`community.docker.docker_container: name=c image={{ reg }}/kept:1`:                      false,
		`community.docker.docker_container: name=c image={{ reg }}/gone:1`:                      true,
		`community.docker.docker_container: name=c image={{ reg }}/kept:1 pull=y`:               true,
		`community.docker.docker_image: name={{ reg }}/kept:1 source=pull`:                      false,
		`community.docker.docker_image: name={{ reg }}/kept:1 source=pull force_source=yes`:     true,
		`muster.builtin.image: name={{ reg }}/kept:1 runtime=containerd namespace=k8s.io`:       false,
		`muster.builtin.image: name={{ reg }}/kept:1 runtime=containerd`:                        true,
		`command: docker pull {{ reg }}/kept:1`:                                                 true,
		`command: docker pull {{ reg }}/gone:1 creates=site.yml`:                                false,
		`apt_key: url={{ web }}/key id=0x8d81803c0ebfcd88`:                                      false,
		`apt_key: url={{ web }}/key id=9DC858229FC7DD38854AE2D88D81803C0EBFCD88 keyring=/k.gpg`: false,
		`apt_key: url={{ web }}/key id=ABCD1234`:                                                true,
		`apt_key: url={{ web }}/key`:                                                            true,
	} {
		t.Run("", func(t *testing.T) {
			p := preflighttest.NewProject(t, server.Host, "  - "+task)
			p.Install("community.docker.docker_container", "community.docker.docker_image")
			preflighttest.Write(t, p.Dir, programs)
			if report := reportOn(t, p); (report.Result == summary.Failed) != blocks || len(report.Artifacts) != 1 {
				t.Errorf("%s\n%s%s", task, report.Problems(), report.Conclusion())
			}
		})
	}
}

func reportOn(t *testing.T, p *preflighttest.Project) (report *summary.Report) {
	t.Helper()
	if result, err := p.With(func(s *session.Session) (err error) {
		report, err = Preflight(t.Context(), s, p.Playbooks, session.Pinning{})
		return err
	}); err != nil {
		t.Fatal(err, result.Errors)
	}
	return report
}
