// Command pack compresses agent binaries for embedding: pack FOLDER BINARY...
//
// FOLDER ends up with one gzip file for each binary and no others. A file that is up to date is left alone.
package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/base/atomicfile"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: pack FOLDER BINARY...")
	}
	if err := packAll(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func packAll(folder string, binaries []string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	leftovers, err := filepath.Glob(filepath.Join(folder, "*"))
	for _, binary := range binaries {
		target := filepath.Join(folder, filepath.Base(binary)+".gz")
		leftovers = slices.DeleteFunc(leftovers, func(path string) bool { return path == target })
		err = errors.Join(err, pack(binary, target))
	}
	for _, path := range leftovers {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

func pack(binary, target string) error {
	data, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(data))
	if packedDigest(target) == digest {
		return nil
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Comment = digest
	_, err = w.Write(data)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return atomicfile.Write(target, packed.Bytes(), atomicfile.Options{Mode: 0o644})
}

func packedDigest(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	r, err := gzip.NewReader(file)
	if err != nil {
		return ""
	}
	return r.Comment
}
