package cli

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"muster/internal/project/config"
)

// connectionFlags say how hosts are reached, and as whom tasks run.
type connectionFlags struct {
	transport, user, privateKey string
	timeout                     int
	commonArgs, extraArgs       string

	become                   bool
	becomeMethod, becomeUser string
}

func (f *connectionFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.transport, "connection", "c", "", "`kind` of connection: ssh, local, podman, docker, buildah or chroot")
	flags.StringVarP(&f.user, "user", "u", "", "log in as this `user`")
	flags.StringVar(&f.privateKey, "private-key", "", "log in with the key in this `file`")
	alias(flags, "private-key", "key-file")
	flags.IntVarP(&f.timeout, "timeout", "T", 0, "`seconds` to wait for a connection")
	flags.StringVar(&f.commonArgs, "ssh-common-args", "", "more `arguments` for ssh, such as a ProxyJump")
	flags.StringVar(&f.extraArgs, "ssh-extra-args", "", "yet more `arguments` for ssh")
	for _, program := range []string{"scp", "sftp"} {
		flags.String(program+"-extra-args", "", "")
		cobra.CheckErr(flags.MarkDeprecated(program+"-extra-args", "it has no effect, since files travel over the ssh connection itself"))
	}
	flags.BoolVarP(&f.become, "become", "b", false, "run tasks as another user, by default root")
	flags.StringVar(&f.becomeMethod, "become-method", "", "`method` of becoming that user: sudo, su or doas")
	completeWith(command, "become-method", "sudo", "su", "doas")
	flags.StringVar(&f.becomeUser, "become-user", "", "the `user` to become")
}

func (f *connectionFlags) apply(c *config.Connections) {
	c.Transport, c.RemoteUser, c.Timeout = cmp.Or(f.transport, c.Transport), cmp.Or(f.user, c.RemoteUser), cmp.Or(f.timeout, c.Timeout)
	c.SSHCommonArgs, c.SSHExtraArgs = cmp.Or(f.commonArgs, c.SSHCommonArgs), cmp.Or(f.extraArgs, c.SSHExtraArgs)
	c.Become, c.BecomeMethod, c.BecomeUser = c.Become || f.become, cmp.Or(f.becomeMethod, c.BecomeMethod), cmp.Or(f.becomeUser, c.BecomeUser)
	if f.privateKey != "" {
		c.PrivateKeyFile = absolute(f.privateKey)
	}
}

// absolute expands a path from the command line. Without a working directory it stays relative.
func absolute(path string) string {
	path = config.ExpandPath(path)
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}
