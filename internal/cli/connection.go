package cli

import (
	"github.com/spf13/cobra"

	"muster/internal/session"
)

func registerConnection(command *cobra.Command, c *session.Connection) {
	flags := command.Flags()
	flags.StringVarP(&c.Transport, "connection", "c", "", "`kind` of connection: ssh, local, podman, docker, buildah or chroot")
	flags.StringVarP(&c.User, "user", "u", "", "log in as this `user`")
	flags.StringVar(&c.PrivateKey, "private-key", "", "log in with the key in this `file`")
	alias(flags, "private-key", "key-file")
	flags.IntVarP(&c.Timeout, "timeout", "T", 0, "`seconds` to wait for a connection")
	flags.StringVar(&c.SSHCommonArgs, "ssh-common-args", "", "more `arguments` for ssh, such as a ProxyJump")
	flags.StringVar(&c.SSHExtraArgs, "ssh-extra-args", "", "yet more `arguments` for ssh")
	for _, program := range []string{"scp", "sftp"} {
		registerPointless(flags, program+"-extra-args", "", "files travel over the ssh connection itself")
	}
	flags.BoolVarP(&c.Become, "become", "b", false, "run tasks as another user, by default root")
	flags.StringVar(&c.BecomeMethod, "become-method", "", "`method` of becoming that user: sudo, su or doas")
	completeWith(command, "become-method", "sudo", "su", "doas")
	flags.StringVar(&c.BecomeUser, "become-user", "", "the `user` to become")
}
