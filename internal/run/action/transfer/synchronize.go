package transfer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/transport"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/rsync"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

// Synchronize is the action of ansible.posix.synchronize.
func Synchronize() action.Action {
	return action.Action{Traits: action.Like(rsync.Synchronize()), Run: runSynchronize}
}

// synchronizer runs rsync on the controller or the delegate, with the task's host as its peer.
type synchronizer struct {
	Src  string `arg:"src"`
	Dest string `arg:"dest"`
	rsync.Connection
}

func runSynchronize(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var s synchronizer
	if err := module.BindKnown(t.Args, &s); err != nil {
		return nil, err
	}
	if s.Src == "" || s.Dest == "" {
		return nil, module.Failf("synchronize requires both src and dest parameters are set")
	}
	acting, err := t.Target()
	if err != nil {
		return nil, err
	}
	peer, err := t.TargetOf(t.Host)
	if err != nil {
		return nil, err
	}
	sameHost := t.DelegateTo == t.Host || t.DelegateTo != "" && t.DelegateTo == peer.Host || peer.IsLocal() && acting.IsLocal()
	if t.ForcePython || !sameHost && peer.Connection != transport.SSH {
		t.UsedPython = "rsync has to reach the host by other means than ssh, or --modules=python is set"
		return t.Python.RunAction(ctx, t, t.Action)
	}
	request := &module.Request{Module: rsync.Name, CalledAs: t.CalledAs, Args: t.Args, Env: t.Env, Check: t.Check, Diff: t.Diff, NoLog: t.NoLog}
	if !sameHost {
		if acting.Become = (remote.Become{}); t.DelegateTo == "" {
			acting = remote.LocalTarget()
		}
		if err := s.connect(request, peer, acting.IsLocal()); err != nil {
			return nil, err
		}
	}
	if acting.IsLocal() {
		playbookDir, _, err := t.Eval.Variable("playbook_dir")
		if err != nil {
			return nil, err
		}
		s.Src, s.Dest = localPath(t, value.Text(playbookDir), s.Src), localPath(t, value.Text(playbookDir), s.Dest)
		if t.Args.Text("mode") != "pull" {
			t.Uses(s.Src)
		}
	}
	request.Args.Set("src", value.String(s.Src)).Set("dest", value.String(s.Dest))
	return runRsync(ctx, t, acting, request)
}

func runRsync(ctx context.Context, t *action.Task, target remote.Target, request *module.Request) (*value.Dict, error) {
	if program, found, err := t.Eval.Variable("ansible_rsync_path"); err != nil {
		return nil, err
	} else if found {
		request.Args.Set("_local_rsync_path", program)
	}
	var err error
	if request.Log, err = t.HostLog(t.CalledAs, request.Args); err != nil {
		return nil, err
	}
	session, err := t.Pool.Session(ctx, target)
	if err != nil {
		return nil, err
	}
	response, err := session.Call(ctx, request)
	if err != nil {
		return nil, err
	}
	t.ModuleFailed = response.Result.Flag("failed")
	return response.Result, nil
}

// connect puts the peer in front of its path, and gives rsync the command that logs in there.
func (s *synchronizer) connect(request *module.Request, peer remote.Target, fromController bool) error {
	settings := peer.Settings
	if !fromController {
		// The controller's programs and jump hosts are not the delegate's.
		settings = transport.Settings{Connection: transport.SSH, Program: "ssh", Host: peer.Host, Port: peer.Port, PrivateKeyFile: peer.PrivateKeyFile, Timeout: peer.Timeout}
		if s.UseSSHArgs {
			settings.SSHArgs, settings.CommonArgs, settings.ExtraArgs = peer.SSHArgs, peer.CommonArgs, peer.ExtraArgs
		}
	}
	settings.User, settings.Port, settings.PrivateKeyFile = "", cmp.Or(s.Port, settings.Port), cmp.Or(s.PrivateKey, settings.PrivateKeyFile)
	settings.SkipHostKeyCheck = settings.SkipHostKeyCheck && !s.VerifyHost
	commands, err := settings.Commands(!s.Multiplexing)
	if err != nil {
		return err
	}
	shell, env := commands.RemoteShell()
	shell = append(shell, module.When(!s.VerifyHost, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null")...)
	far := &s.Dest
	if s.Mode == "pull" {
		far = &s.Src
	}
	if !strings.HasPrefix(s.Src, "rsync://") && !strings.HasPrefix(s.Dest, "rsync://") {
		request.Args.Set("_rsh", value.String(shellwords.Join(shell)))
		request.Env = append(env, request.Env...)
	}
	if !s.SetRemoteUser {
		peer.User = ""
	}
	*far = onHost(peer.User, peer.Host, *far)
	if peer.Become.Method == "sudo" && request.Args.Text("rsync_path") == "" {
		request.Args.Set("rsync_path", value.String(shellwords.Join([]string{"sudo", "-u", cmp.Or(peer.Become.User, "root"), "rsync"})))
	}
	return nil
}

// namesHost follows rsync, for which a colon ends a host's name only if no slash comes before it.
func namesHost(path string) bool {
	before, _, colon := strings.Cut(path, ":")
	return colon && !strings.Contains(before, "/")
}

func onHost(user, host, path string) string {
	if strings.HasPrefix(path, "rsync://") {
		return path
	}
	if !namesHost(path) {
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		}
		path = host + ":" + path
	}
	if named, _, _ := strings.Cut(path, ":"); user != "" && !strings.Contains(named, "@") {
		return user + "@" + path
	}
	return path
}

// localPath finds a relative path in the role or beside the playbook, which is also the place for what is not there yet.
// The result is tidied, and so loses the "/./" that rsync --relative looks for, unless it is in the nearest files folder.
func localPath(t *action.Task, playbookDir, path string) string {
	if namesHost(path) || strings.HasPrefix(path, "/") {
		return path
	}
	base := cmp.Or(t.RolePath, playbookDir)
	if asWritten := base + "/files/" + path; fileops.Exists(asWritten) {
		return asWritten
	}
	folders := slices.Concat([]string{base + "/files/"}, module.When(t.RolePath != "", base+"/tasks/"),
		[]string{"files/", base + "/", playbookDir + "/files/", playbookDir + "/"})
	if strings.HasPrefix(t.Config.Expand(path), "/") {
		folders = []string{""}
	}
	var found string
	for _, folder := range folders {
		if found = t.Config.Absolute(folder + path); fileops.Exists(found) {
			break
		}
	}
	// To rsync, a final slash means the folder's content.
	if strings.HasSuffix(path, "/") {
		return strings.TrimSuffix(found, "/") + "/"
	}
	return found
}
