package rpmkey

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
)

// key names an OpenPGP key or subkey, in upper case.
type key struct {
	id, fingerprint string
	isSubkey        bool
}

// isCalled takes a fingerprint, an ID or the end of an ID.
func (k key) isCalled(name string) bool {
	return name == k.fingerprint || strings.HasSuffix(k.id, name)
}

const armorStart, armorEnd = "-----BEGIN PGP PUBLIC KEY BLOCK-----", "-----END PGP PUBLIC KEY BLOCK-----"

// keysIn lists the keys in armored or binary data, as RFC 9580 names them. It judges no signature: rpm does, at an import.
func keysIn(data string) (keys []key) {
	blocks := strings.Split(data, armorStart)
	if len(blocks) == 1 {
		return keysInPackets([]byte(data))
	}
	for _, block := range blocks[1:] {
		if body, _, ends := strings.Cut(block, armorEnd); ends {
			keys = append(keys, keysInPackets(dearmor(body))...)
		}
	}
	return keys
}

func dearmor(body string) []byte {
	var encoded strings.Builder
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		isHeader, isChecksum := strings.Contains(line, ":"), len(line) == 5 && line[0] == '='
		if !isHeader && !isChecksum {
			encoded.WriteString(line)
		}
	}
	packets, err := base64.StdEncoding.DecodeString(encoded.String())
	if err != nil {
		return nil
	}
	return packets
}

const publicKeyTag, publicSubkeyTag = 6, 14

func keysInPackets(data []byte) (keys []key) {
	for {
		tag, body, rest, ok := nextPacket(data)
		if !ok {
			return keys
		}
		if tag == publicKeyTag || tag == publicSubkeyTag {
			if k, known := keyOf(body); known {
				k.isSubkey = tag == publicSubkeyTag
				keys = append(keys, k)
			}
		}
		data = rest
	}
}

// nextPacket fails for a packet that is cut short, or is of open length, as no part of a key is.
func nextPacket(data []byte) (tag byte, body, rest []byte, ok bool) {
	if len(data) < 2 || data[0]&0x80 == 0 {
		return 0, nil, nil, false
	}
	// The length is the number in data[from:to], plus offset.
	var from, to int
	var offset int64
	switch tag = data[0] & 0x3f; {
	case data[0]&0x40 == 0 && tag&3 != 3:
		tag, from, to = tag>>2, 1, 1+1<<(tag&3)
	case data[0]&0x40 == 0, 224 <= data[1] && data[1] < 255:
		return 0, nil, nil, false
	case data[1] < 192:
		from, to = 1, 2
	case data[1] < 224:
		from, to, offset = 1, 3, 192-192<<8
	default:
		from, to = 2, 6
	}
	var length int64
	for _, b := range data[from:min(to, len(data))] {
		length = length<<8 | int64(b)
	}
	end := int64(to) + length + offset
	if to > len(data) || end > int64(len(data)) {
		return 0, nil, nil, false
	}
	return tag, data[to:end], data[end:], true
}

func keyOf(body []byte) (k key, known bool) {
	switch {
	case len(body) > 0 && body[0] == 4:
		k.fingerprint = fmt.Sprintf("%X", sha1.Sum(append(binary.BigEndian.AppendUint16([]byte{0x99}, uint16(len(body))), body...)))
		k.id = k.fingerprint[24:]
	case len(body) > 0 && body[0] == 6:
		k.fingerprint = fmt.Sprintf("%X", sha256.Sum256(append(binary.BigEndian.AppendUint32([]byte{0x9b}, uint32(len(body))), body...)))
		k.id = k.fingerprint[:16]
	}
	return k, k.id != ""
}
