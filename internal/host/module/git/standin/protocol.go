package standin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/host/module/git/snapshot"
)

// capabilities are of the protocol's first version, which every git speaks.
const capabilities = "multi_ack multi_ack_detailed thin-pack side-band side-band-64k ofs-delta shallow deepen-since deepen-not " +
	"deepen-relative no-progress include-tag allow-tip-sha1-in-want allow-reachable-sha1-in-want"

const flush = "0000"

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+len(flush), text) }

// readPacket returns "" for a flush.
func readPacket(from io.Reader) (string, error) {
	head := make([]byte, len(flush))
	if _, err := io.ReadFull(from, head); err != nil || string(head) == flush {
		return "", err
	}
	length, err := strconv.ParseUint(string(head), 16, 16)
	if err != nil || int(length) <= len(head) {
		return "", errors.New("that is not git's protocol")
	}
	body := make([]byte, int(length)-len(head))
	_, err = io.ReadFull(from, body)
	return string(body), err
}

// readPackets reads up to a flush.
func readPackets(from io.Reader) (packets []string, _ error) {
	for {
		text, err := readPacket(from)
		if err != nil || text == "" {
			return packets, err
		}
		packets = append(packets, text)
	}
}

func (s *Server) answer(ctx context.Context, conn net.Conn) {
	request, _ := readPacket(conn) // what cannot be read names no remote
	request, _, _ = strings.Cut(request, "\x00")
	s.mu.Lock()
	at := slices.IndexFunc(s.remotes, func(r *remote) bool { return strings.TrimSuffix(request, "/") == "git-upload-pack "+r.path })
	if at < 0 {
		s.mu.Unlock()
		_, _ = io.WriteString(conn, packet("ERR the lock file or the bundle does not list this repository"))
		return
	}
	r := s.remotes[at]
	s.mu.Unlock()
	if r.advertise(conn) != nil {
		return
	}
	var said bytes.Buffer
	packets, err := readPackets(io.TeeReader(conn, &said))
	var wants []string
	for _, text := range packets {
		if words := strings.Fields(text); len(words) > 1 && words[0] == "want" && snapshot.IsID(words[1]) {
			wants = append(wants, words[1])
		}
	}
	if err != nil || wants == nil {
		return
	}
	if err = r.provide(ctx, s.Options, wants); err == nil {
		err = r.upload(ctx, io.MultiReader(&said, conn), conn)
	}
	if err != nil && ctx.Err() == nil {
		s.mu.Lock()
		s.failure = fmt.Errorf("cannot deliver %s: %w", shown(r.URL), err)
		s.mu.Unlock()
	}
}

func (r *remote) advertise(to io.Writer) error {
	// HEAD comes first, and what a tag points to straight after the tag.
	refs := slices.SortedFunc(maps.Keys(r.Refs), func(a, b string) int {
		return strings.Compare(strings.Replace(a, "^", "\x00", 1), strings.Replace(b, "^", "\x00", 1))
	})
	first := "\x00" + capabilities
	if r.Head != "" && r.Refs[snapshot.Head] != "" {
		first += " symref=HEAD:" + r.Head
	}
	out := bufio.NewWriter(to)
	for _, ref := range refs {
		if format := snapshot.Format(r.Refs[ref]); first != "" && format != "sha1" {
			first += " object-format=" + format
		}
		fmt.Fprint(out, packet(r.Refs[ref]+" "+ref+first+"\n"))
		first = ""
	}
	for _, commit := range r.Shallow {
		fmt.Fprint(out, packet("shallow "+commit+"\n"))
	}
	fmt.Fprint(out, flush)
	return out.Flush()
}

// upload leaves the rest of the exchange to the host's own git, less its list of refs.
func (r *remote) upload(ctx context.Context, from io.Reader, to io.Writer) error {
	// With a pipe of the system's, nothing waits for the client to hang up.
	input, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	go func() {
		defer feed.Close()
		_, _ = io.Copy(feed, from) // either side reports a broken exchange
	}()
	output, sink := io.Pipe()
	relayed := make(chan struct{})
	go func() {
		defer close(relayed)
		defer output.Close()
		if _, err := readPackets(output); err == nil {
			_, _ = io.Copy(to, output)
		}
	}()
	command := r.scratch.Command("upload-pack", r.scratch.Dir)
	command.Env = append(command.Env, "GIT_PROTOCOL=")
	command.Stdin, command.Stdout, command.StreamOnly = input, sink, true
	_, err = r.scratch.Host.Run(ctx, command)
	sink.Close()
	<-relayed
	return err
}
