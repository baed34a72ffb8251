package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/base/diag"
	"muster/internal/project/config"
	"muster/internal/record/history"
	"muster/internal/record/web"
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Show the recorded runs in a browser",
		Long: "Show the recorded runs in a browser, read-only, with a JSON API under /api/v1.\n\n" +
			"Every request needs a token: MUSTER_SERVE_TOKEN, or else a new one, which is part of the link that is printed.",
		Args: cobra.NoArgs,
	}
	address := command.Flags().String("listen", "127.0.0.1:8470", "`address` to listen on; port 0 picks a free one")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.withHistory(func(store *history.Store, _ *config.Config) error {
			store.LetGoWhenIdle()
			return a.serve(command.Context(), store, *address)
		})
	}
	return command
}

func (a *app) serve(ctx context.Context, store *history.Store, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return &diag.Error{Err: err, Help: "Choose another address with --listen HOST:PORT."}
	}
	defer listener.Close()
	link, token := entrance(listener.Addr().(*net.TCPAddr), os.Getenv("MUSTER_SERVE_TOKEN"))
	greeting := fmt.Sprintf("Serving the history at %s\n", link)
	if link.RawQuery == "" {
		greeting += "Add ?token= and the value of MUSTER_SERVE_TOKEN to the link.\n"
	}
	if err := a.Print(greeting); err != nil {
		return err
	}
	server := &http.Server{Handler: web.Handler(store, token), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// entrance returns the address to open, and the token that guards it. Only a token made here is shown.
func entrance(bound *net.TCPAddr, chosenToken string) (link *url.URL, token string) {
	link = &url.URL{Scheme: "http", Host: bound.String(), Path: "/"}
	if name, err := os.Hostname(); err == nil && bound.IP.IsUnspecified() {
		link.Host = net.JoinHostPort(name, fmt.Sprint(bound.Port))
	}
	if chosenToken != "" {
		return link, chosenToken
	}
	token = rand.Text()
	link.RawQuery = "token=" + token
	return link, token
}
