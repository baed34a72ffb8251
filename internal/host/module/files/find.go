package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pypath"
)

type findArgs struct {
	Paths     []module.Path             `arg:"paths,required" alias:"name,path"`
	Patterns  []string                  `arg:"patterns" default:"" alias:"pattern"`
	Excludes  []string                  `arg:"excludes" alias:"exclude"`
	UseRegex  bool                      `arg:"use_regex" default:"false"`
	Contains  module.Opt[module.Regexp] `arg:"contains"`
	WholeFile bool                      `arg:"read_whole_file" default:"false"`
	Encoding  string                    `arg:"encoding"`
	FileType  string                    `arg:"file_type" default:"file" oneof:"any,directory,file,link"`
	Age       module.Opt[string]        `arg:"age"`
	AgeStamp  string                    `arg:"age_stamp" default:"mtime" oneof:"atime,ctime,mtime"`
	Size      module.Opt[string]        `arg:"size"`
	Mode      value.Value               `arg:"mode"`
	ExactMode bool                      `arg:"exact_mode" default:"true"`
	Recurse   bool                      `arg:"recurse" default:"false"`
	Depth     int                       `arg:"depth"`
	Hidden    bool                      `arg:"hidden" default:"false"`
	Follow    bool                      `arg:"follow" default:"false"`
	Limit     module.Opt[int]           `arg:"limit"`
	Checksum  bool                      `arg:"get_checksum" default:"false"`
	Algorithm string                    `arg:"checksum_algorithm" default:"sha1" oneof:"md5,sha1,sha224,sha256,sha384,sha512" alias:"checksum,checksum_algo"`
}

type findResult struct {
	Files    []*value.Dict `key:"files"`
	Msg      string        `key:"msg"`
	Matched  int           `key:"matched"`
	Examined int           `key:"examined"`
	Skipped  *value.Dict   `key:"skipped_paths"`
}

func (a findArgs) Files() fileuse.Use {
	return fileuse.Use{Kind: fileuse.Look, Lists: fileuse.Paths(a.Paths...)}
}

// Find is ansible.builtin.find.
func Find() *module.Module {
	return fileops.Define("ansible.builtin.find", planFind).LooksAhead().OnlyReads().Stoppable()
}

func planFind(ctx context.Context, o *fileops.Ops, a findArgs) (module.Plan, error) {
	wanted, err := newCriteria(o, a)
	if err != nil {
		return module.Plan{}, err
	}
	if a.Limit.Set && a.Limit.Value <= 0 {
		return module.Plan{}, fmt.Errorf("limit cannot be %d (use None for unlimited)", a.Limit.Value)
	}
	s := search{o: o, args: a, wanted: wanted, findResult: findResult{Msg: "All paths examined", Skipped: value.NewDict()}}
	for _, top := range a.Paths {
		if path := o.Locate(top); !fileops.IsDir(path) {
			s.skip(string(top), fmt.Errorf("'%s' is not a directory", top))
		} else if err := s.visit(ctx, path, 1); err != nil {
			s.skip(string(top), err)
		}
	}
	if s.Matched = len(s.Files); s.warned {
		s.Msg = "Not all paths examined, check warnings for details"
	} else if s.full() {
		s.Msg = "Limit of matches reached"
	}
	return module.Report(s.findResult), ctx.Err()
}

type search struct {
	findResult
	o      *fileops.Ops
	args   findArgs
	wanted *criteria
	warned bool
}

func (s *search) full() bool { return s.args.Limit.Set && len(s.Files) >= s.args.Limit.Value }

func (s *search) skip(path string, err error) {
	s.Skipped.Set(path, value.String(fileops.OSError(err)))
	s.o.Warn("Skipped '%s' path due to this access issue: %s\n", path, fileops.OSError(err))
	s.warned = true
}

// visit searches dir, whose entries are depth levels down.
func (s *search) visit(ctx context.Context, dir string, depth int) error {
	if s.full() || ctx.Err() != nil {
		return nil
	}
	dirs, files, err := s.o.ReadDir(dir)
	if errors.Is(err, os.ErrPermission) || errors.Is(err, os.ErrNotExist) {
		s.Skipped.Set(dir, value.String(fileops.OSError(err)))
		return nil
	} else if err != nil {
		return err
	}
	// Ansible counts the first level that is too deep as examined.
	if s.Examined += len(dirs) + len(files); s.args.Depth != 0 && depth > s.args.Depth {
		return nil
	}
	for _, child := range slices.Concat(files, dirs) {
		if err := s.consider(ctx, dir, child); err != nil || s.full() {
			return err
		}
	}
	for _, child := range dirs {
		if s.args.Recurse && (child.IsDir() || s.args.Follow) {
			if err := s.visit(ctx, pypath.Join(dir, child.Name()), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) consider(ctx context.Context, dir string, child fs.DirEntry) error {
	if ok, err := s.wanted.admitsEntry(child); !ok || err != nil {
		return err
	}
	path := filepath.Join(dir, child.Name())
	info, err := fileops.Lstat(path)
	if err != nil {
		s.skip(path, err)
		return nil
	}
	if ok, err := s.wanted.admitsFile(path, &info); !ok || err != nil {
		return err
	}
	user, _ := s.o.UserByID(ctx, info.Uid)
	group, _ := s.o.GroupByID(ctx, info.Gid)
	found := describe(s.o, value.NewDictSize(32).Set("path", value.String(path)), &info)
	found.Set("gr_name", value.String(group.Name)).Set("pw_name", value.String(user.Name))
	if s.args.Checksum && info.IsRegular() {
		sum, err := s.o.Digest(ctx, path, s.args.Algorithm)
		if err != nil {
			return err
		}
		found.Set("checksum", value.String(sum))
	}
	s.Files = append(s.Files, found)
	return nil
}
