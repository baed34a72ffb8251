package commands

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"muster/test/testenv"
)

// mountSmall puts a small file system at dir, which only this goroutine and its child processes see.
func mountSmall(t *testing.T, dir, options string) {
	testenv.NeedRoot(t)
	runtime.LockOSThread() // for good, so that the thread ends with the test
	err := syscall.Unshare(syscall.CLONE_NEWNS)
	testenv.Need(t, err == nil, "a mount namespace cannot be made")
	if err := errors.Join(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""), os.MkdirAll(dir, 0o700),
		syscall.Mount("small", dir, "tmpfs", 0, "mode=700,"+options)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
}

// smallDisk is a project whose history and temporary files are on a disk of 4 MB.
func smallDisk(t *testing.T) *project {
	p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks(`    - debug: {msg: "{{ word * 20000 }}"}`)})
	mountSmall(t, filepath.Join(p.dir, "disk"), "size=4m")
	p.env = append(p.env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=disk/history", "MUSTER_HISTORY_DAYS=0", "TMPDIR="+filepath.Join(p.dir, "disk"))
	return p
}

// fill leaves so many bytes free.
func (p *project) fill(left int64) {
	file, err := os.CreateTemp(filepath.Join(p.dir, "disk"), "filler")
	if err != nil {
		p.t.Fatal(err)
	}
	defer file.Close()
	size, err := file.Write(make([]byte, 5<<20))
	if !errors.Is(err, syscall.ENOSPC) || file.Truncate(int64(size)-left) != nil {
		p.t.Fatal("the disk is not full: ", err)
	}
}

func (p *project) free() int64 {
	var info syscall.Statfs_t
	_ = syscall.Statfs(filepath.Join(p.dir, "disk"), &info)
	return int64(info.Bavail) * info.Bsize
}

// serve starts `muster serve`, and returns a function that gets a page.
func (p *project) serve() func(path string) result {
	cmd := p.command("serve", "--listen=127.0.0.1:0")
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) })
	greeting, _ := bufio.NewReader(out).ReadString('\n')
	site, token, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(greeting), "Serving the history at "), "/?token=")
	return func(path string) result {
		request, _ := http.NewRequest(http.MethodGet, site+path, nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			p.t.Fatal(greeting, err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return result{p.t, response.StatusCode, string(body)}
	}
}

func TestAFullDiskIsListedAndPruned(t *testing.T) {
	t.Parallel()
	for name, left := range map[string]int64{"full": 0, "room only to open it": 60 << 10} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := smallDisk(t)
			for _, word := range []string{"oldest-", "middle-", "newest-"} {
				p.play("-e", "word="+word).exits(0)
			}
			p.fill(left)
			p.play("-e", "word=unrecorded-").exits(0).says("not fully recorded", "history.db", "disk is full", "runs prune")
			p.run("runs", "show", "1", "--details").exits(0).says("oldest-oldest-")
			p.run("runs", "prune", "1", "2").exits(0).says("Deleted 2 runs")
			if p.free() < 200<<10 || strings.Contains(p.read("disk/history/history.db"), "oldest-") {
				t.Errorf("%d bytes are free, or a run is not erased", p.free())
			}
			p.run("runs", "show", "3", "--details").exits(0).says("newest-newest-")
			p.play("-e", "word=a").exits(0).omits("WARNING")
			p.run("runs", "show", "2").exits(1)
		})
	}
}

func TestAFullDiskIsServed(t *testing.T) {
	t.Parallel()
	p := smallDisk(t)
	p.play("-e", "word=oldest-").exits(0)
	p.fill(0)
	get := p.serve()
	get("/runs/1").exits(http.StatusOK).says("site.yml")
	p.run("runs", "prune", "--keep=0").exits(0)
	get("/runs/1").exits(http.StatusNotFound)
	p.play("-e", "word=a").exits(0).omits("WARNING")
	get("/runs/2").exits(http.StatusOK)
}

// What a killed run has recorded is only in the log, which there is no room to move into the database.
func TestAKilledRunSurvivesAPruneOnAFullDisk(t *testing.T) {
	t.Parallel()
	p := smallDisk(t)
	p.play("-e", "word=oldest-").exits(0)
	p.write("site.yml", p.read("site.yml")+"    - {name: Hold, shell: 'while [ -e site.yml ]; do sleep 0.05; done'}\n")
	r := p.start("-e", "word=killed-")
	p.awaitRun(func(s shownRun) bool { return len(s.MidTask) == 1 && s.MidTask[0].TaskName == "Hold" })
	r.signal(syscall.SIGKILL)
	r.wait()
	if err := os.Remove(filepath.Join(p.dir, "disk/history/history.db-shm")); err != nil {
		t.Fatal(err)
	}
	p.fill(0)
	p.run("runs", "list", "--status=interrupted", "hold").exits(0).says("2", "interrupted")
	p.run("runs", "prune", "--keep=1").exits(0).says("Deleted 1 run")
	p.run("runs", "show", "--details").exits(0).says("interrupted", "IN MID-TASK", "killed-killed-")
}

func TestAnOlderHistoryOnAFullDisk(t *testing.T) {
	t.Parallel()
	p := smallDisk(t)
	if err := os.CopyFS(filepath.Join(p.dir, "disk/history"), os.DirFS("testdata/formats-3/split/history")); err != nil {
		t.Fatal(err)
	}
	p.fill(0)
	p.finds("inner", 2, 1)
	p.run("runs", "prune", "1").exits(0)
	p.finds("inner", 2)
}

func TestAFullDiskWithNoRoomElsewhere(t *testing.T) {
	t.Parallel()
	p := smallDisk(t)
	p.play("-e", "word=oldest-").exits(0)
	p.fill(0)
	mountSmall(t, "/dev/shm", "size=4k")
	p.run("runs", "list").exits(0).says("site.yml")
	p.run("runs", "prune", "1").exits(1).says("history.db", "disk is full", "set TMPDIR")
	p.env = append(p.env, "TMPDIR="+t.TempDir())
	p.run("runs", "prune", "1").exits(0)
}
