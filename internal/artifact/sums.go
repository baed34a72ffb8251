package artifact

import (
	"hash"
	"strings"

	"muster/internal/host/module/fileops"
	"muster/internal/host/module/network"
)

// sums are the checksums that a file is stored with, by algorithm, other than its digest.
type sums map[string]hash.Hash

func newSums(want network.Checksum) sums {
	all := sums{}
	// get_url reports the first two.
	for _, algorithm := range []string{"sha1", "md5", want.Algorithm} {
		if algorithm != "" && algorithm != "sha256" {
			all[algorithm] = fileops.NewHash(algorithm)
		}
	}
	return all
}

func (s sums) Write(p []byte) (int, error) {
	for _, sum := range s {
		sum.Write(p)
	}
	return len(p), nil
}

// with returns the Sums of an entry that has the digest.
func (s sums) with(digest string) map[string]string {
	texts := map[string]string{"sha256": strings.TrimPrefix(digest, "sha256:")}
	for algorithm, sum := range s {
		texts[algorithm] = fileops.Hex(sum)
	}
	return texts
}
