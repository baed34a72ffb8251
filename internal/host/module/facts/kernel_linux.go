package facts

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func usageOf(mount string) *usage {
	var s unix.Statfs_t
	if unix.Statfs(mount, &s) != nil {
		return nil
	}
	return &usage{
		SizeTotal: uint64(s.Frsize) * s.Blocks, SizeAvailable: uint64(s.Frsize) * s.Bavail,
		BlockSize: uint64(s.Bsize), BlockTotal: s.Blocks, BlockAvailable: s.Bavail, BlockUsed: s.Blocks - s.Bavail,
		InodeTotal: s.Files, InodeAvailable: s.Ffree, InodeUsed: s.Files - s.Ffree,
	}
}

// netlinkReply is one message: its fixed header, and its attributes by type.
type netlinkReply struct {
	header     []byte
	attributes map[uint16][]byte
}

func (r netlinkReply) address(kind uint16) netip.Addr {
	address, _ := netip.AddrFromSlice(r.attributes[kind])
	return address
}

// askKernel sends one routing query over netlink, and returns the replies of the wanted type.
func askKernel(request, want, flags uint16, body []byte) []netlinkReply {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	header := unix.NlMsghdr{Len: uint32(unix.SizeofNlMsghdr + len(body)), Type: request, Flags: unix.NLM_F_REQUEST | flags, Seq: 1}
	query, _ := binary.Append(nil, binary.NativeEndian, header)
	if unix.Sendto(fd, append(query, body...), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil {
		return nil
	}
	var replies []netlinkReply
	buffer := make([]byte, 32<<10)
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return replies
		}
		messages, _ := syscall.ParseNetlinkMessage(slices.Clone(buffer[:n]))
		for _, message := range messages {
			if message.Header.Type != want {
				return replies
			}
			reply := netlinkReply{message.Data, map[uint16][]byte{}}
			attributes, _ := syscall.ParseNetlinkRouteAttr(&message)
			for _, attribute := range attributes {
				reply.attributes[attribute.Attr.Type] = attribute.Value
			}
			replies = append(replies, reply)
		}
		if flags&unix.NLM_F_DUMP == 0 {
			return replies
		}
	}
}

// interfaceNames maps the kernel's indexes to names.
func interfaceNames() map[uint32]string {
	names := map[uint32]string{}
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		names[uint32(i.Index)] = i.Name
	}
	return names
}

func kernelAddresses(names map[uint32]string) []kernelAddress {
	scopes := map[byte]string{unix.RT_SCOPE_UNIVERSE: "global", unix.RT_SCOPE_SITE: "site", unix.RT_SCOPE_LINK: "link", unix.RT_SCOPE_HOST: "host"}
	var addresses []kernelAddress
	for _, r := range askKernel(unix.RTM_GETADDR, unix.RTM_NEWADDR, unix.NLM_F_DUMP, make([]byte, unix.SizeofIfAddrmsg)) {
		address, bits := r.address(unix.IFA_ADDRESS), int(r.header[1])
		if local := r.address(unix.IFA_LOCAL); local.IsValid() && local != address { // a point-to-point link
			if address = local; local.Is4() {
				bits = 32
			}
		}
		if !address.IsValid() {
			continue
		}
		addresses = append(addresses, kernelAddress{
			device:    names[binary.NativeEndian.Uint32(r.header[4:])],
			label:     unix.ByteSliceToString(r.attributes[unix.IFA_LABEL]),
			prefix:    netip.PrefixFrom(address, bits),
			broadcast: addressText(r.address(unix.IFA_BROADCAST)),
			scope:     scopes[r.header[3]],
			secondary: r.header[2]&unix.IFA_F_SECONDARY != 0,
		})
	}
	return addresses
}

func familyOfAddress(v4 bool) byte {
	if v4 {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

// routeTo asks which way a packet would go. Nothing leaves the host.
func routeTo(target netip.Addr, names map[uint32]string) defaultRoute {
	body, _ := binary.Append(nil, binary.NativeEndian, struct {
		unix.RtMsg
		unix.RtAttr
	}{
		unix.RtMsg{Family: familyOfAddress(target.Is4()), Dst_len: uint8(target.BitLen())},
		unix.RtAttr{Len: uint16(unix.SizeofRtAttr + target.BitLen()/8), Type: unix.RTA_DST},
	})
	for _, r := range askKernel(unix.RTM_GETROUTE, unix.RTM_NEWROUTE, 0, append(body, target.AsSlice()...)) {
		if index := r.attributes[unix.RTA_OIF]; len(index) == 4 {
			return defaultRoute{
				Interface: names[binary.NativeEndian.Uint32(index)],
				Address:   addressText(r.address(unix.RTA_PREFSRC)),
				Gateway:   addressText(r.address(unix.RTA_GATEWAY)),
			}
		}
	}
	return defaultRoute{}
}

// localRoutes lists the addresses and networks that the host takes as its own.
func localRoutes(v4 bool) []string {
	body := make([]byte, unix.SizeofRtMsg)
	body[0] = familyOfAddress(v4)
	var routes []string
	for _, r := range askKernel(unix.RTM_GETROUTE, unix.RTM_NEWROUTE, unix.NLM_F_DUMP, body) {
		prefix := netip.PrefixFrom(r.address(unix.RTA_DST), int(r.header[1]))
		if r.header[0] != body[0] || r.header[4] != unix.RT_TABLE_LOCAL || r.header[7] != unix.RTN_LOCAL || !prefix.IsValid() {
			continue
		}
		route := prefix.String()
		if prefix.IsSingleIP() {
			route = prefix.Addr().String()
		}
		if !slices.Contains(routes, route) {
			routes = append(routes, route)
		}
	}
	return routes
}

func addressText(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}
