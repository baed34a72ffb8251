package transport

import (
	"regexp"
	"slices"
	"strings"
)

// Progress is how far a login got. ssh's last words do not tell: they change between releases, -q silences them,
// and they are the same for a server that hangs up before a login and during one. So ssh runs with -v,
// which it passes on to the ssh of a ProxyJump, and its steps are counted.
type Progress struct {
	// Said is what ssh would have said without -v.
	Said string

	// The steps of every ssh that told of them.
	connected, proxied, greeted, admitted int
	// told is false for a program in ssh's place that ignores -v.
	told bool
	// proxy is the command through which the host was sought, and host and port are those last logged in to.
	proxy, host, port string
	// notice is what a server wrote in place of its greeting.
	notice string
}

var (
	verboseFlag = regexp.MustCompile(`(^|\s)-v+(\s|$)`)
	debugLine   = regexp.MustCompile(`debug[123]: (.*)`)
	verboseLine = regexp.MustCompile(`^(OpenSSH_\S+.*, |Authenticated (to|using) |Transferred: sent |Bytes per second: |Killed by signal )`)
	proxyStep   = regexp.MustCompile(`^Executing proxy (?:dialer )?command: (.*)`)
	loginStep   = regexp.MustCompile(`^Authenticating to (\S+):(\d+) as `)
	noticeStep  = regexp.MustCompile(`banner line 0: (.*)`)
	// hangUp names the peer, which is UNKNOWN behind a proxy.
	hangUp = regexp.MustCompile(`Connection (?:closed|reset) by (\S+)`)
)

// verbose reports whether the user has asked for ssh's steps, and so is to see them.
func (s Settings) verbose() bool { return verboseFlag.MatchString(s.arguments()) }

// Progress reads what a command from Login has written.
func (s Settings) Progress(transcript string) Progress {
	p := Progress{Said: transcript}
	if s.Connection != SSH {
		return p
	}
	var said []string
	for line := range strings.SplitSeq(strings.ToValidUTF8(transcript, "?"), "\n") {
		if strings.Contains(line, "Authenticated to ") {
			p.admitted++
		}
		if step := debugLine.FindStringSubmatch(line); step != nil {
			p.note(step[1])
			// What the host printed may lack its newline.
			if line = strings.TrimSuffix(line, step[0]); line == "" {
				continue
			}
		}
		if !verboseLine.MatchString(line) {
			said = append(said, line)
		}
	}
	if !s.verbose() {
		p.Said = strings.TrimSpace(strings.Join(said, "\n"))
	}
	return p
}

func (p *Progress) note(step string) {
	p.told = true
	if strings.HasPrefix(step, "Connection established") {
		p.connected++
	} else if strings.HasPrefix(step, "Remote protocol version") {
		p.greeted++
	} else if found := proxyStep.FindStringSubmatch(step); found != nil {
		if p.proxied++; p.proxy == "" {
			p.proxy = found[1]
		}
	} else if found := loginStep.FindStringSubmatch(step); found != nil {
		p.host, p.port = found[1], found[2]
	} else if found := noticeStep.FindStringSubmatch(step); found != nil {
		p.notice = found[1]
	}
}

// ending says whether a failed login may have met no more than a busy server.
type ending int

const (
	// conclusive is a host that is down, or a server that has seen the credentials.
	conclusive ending = iota
	// turnedAway is a server that hung up before its greeting, as sshd does beyond MaxStartups.
	turnedAway
	// proxyCutOff is a ProxyCommand whose server hung up on it, most likely before its greeting.
	proxyCutOff
	// proxyEnded is a ProxyCommand that gave no reason: a busy bastion, a wrong key for it and a host that is down look alike.
	proxyEnded
)

func (p Progress) ending() ending {
	peers := hangUp.FindAllStringSubmatch(p.Said, -1)
	switch {
	case Denied(p.Said) || containsAny(p.Said, "open failed", "connect to host", "Could not resolve", "timed out", "Connection refused", "No route to host"):
		return conclusive
	case !p.told && peers != nil:
		return turnedAway
	case p.greeted > p.admitted || p.greeted >= p.connected+p.proxied:
		return conclusive
	case p.connected > 0:
		return turnedAway
	case slices.ContainsFunc(peers, func(peer []string) bool { return peer[1] != "UNKNOWN" && peer[1] != "remote" }):
		return proxyCutOff
	}
	return proxyEnded
}

// Explained returns Said, and what the steps add to it.
func (p Progress) Explained() string {
	text := p.Said
	if p.notice != "" {
		text += "\nThe server said: " + p.notice
	}
	switch {
	case !p.told:
	case p.ending() == turnedAway:
		text += "\nThe server hung up before the login. sshd does so when too many logins are pending (MaxStartups)," +
			" and for a while after failed ones from the same address (PerSourcePenalties): see its log."
	case p.ending() == proxyEnded:
		text += "\nThe proxy command ended before the host answered. If it is ssh -q, leave out the -q to see why."
	}
	return strings.TrimSpace(text)
}

// way returns a pattern for the proxy commands that lead to other hosts as this login's did.
func (p Progress) way(alias string) string {
	own := regexp.MustCompile(`\b(` + regexp.QuoteMeta(p.host) + `|` + regexp.QuoteMeta(strings.ToValidUTF8(alias, "")) + `|` + p.port + `)\b`)
	common := own.Split(p.proxy, -1)
	for i, part := range common {
		common[i] = regexp.QuoteMeta(part)
	}
	return "^" + strings.Join(common, `\S+`) + "$"
}

// TiredOfWaiting reports whether ssh's error may mean no more than that the login took too long.
func TiredOfWaiting(said string) bool {
	return !Denied(said) && containsAny(said, "Connection closed", "Connection reset", "Broken pipe", "timed out during banner", "agent: timed out")
}

// Denied reports whether ssh's error is one that trying again would not mend, and might lock an account.
func Denied(said string) bool {
	return containsAny(said, "Permission denied", "Too many authentication failures", "Host key verification failed")
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
