// Command serve publishes installed collections on a stand-in for Galaxy, for test/lab/bench-galaxy.
//
//	serve [-delay 0s] ADDRESS FOLDER...
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"muster/test/galaxy/hub"
)

func main() {
	delay := flag.Duration("delay", 0, "how long each answer takes to start")
	flag.Parse()
	h := hub.New()
	h.Before = func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(*delay)
		return false
	}
	files := 0
	for _, dir := range flag.Args()[1:] {
		c, err := read(os.DirFS(dir))
		if err != nil {
			log.Fatal(dir, ": ", err)
		}
		h.Publish(c)
		files += len(c.Files)
	}
	listener, err := net.Listen("tcp", flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d collections with %d files\n", flag.NArg()-1, files)
	log.Fatal(http.Serve(listener, h))
}

func read(dir fs.FS) (hub.Collection, error) {
	var manifest struct {
		Info struct {
			Namespace, Name, Version string
			Dependencies             map[string]string
		} `json:"collection_info"`
	}
	files := hub.Files{}
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || name == "FILES.json" || strings.Contains(name, "__pycache__") {
			return err
		}
		text, err := fs.ReadFile(dir, name)
		if name == "MANIFEST.json" {
			return json.Unmarshal(text, &manifest)
		}
		files[name] = string(text)
		return err
	})
	info := manifest.Info
	return hub.Collection{Name: info.Namespace + "." + info.Name, Version: info.Version, Dependencies: info.Dependencies, Files: files}, err
}
