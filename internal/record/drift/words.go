package drift

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// words are the telling parts of a name. What a package holds is not known before it is fetched,
// but its services, accounts, programs and folders are nearly always named after it.
type words []string

var (
	letters = regexp.MustCompile(`[a-z]+`)
	// version is what follows the name in a requirement, an RPM's full name, or the name of a package's file.
	version = regexp.MustCompile(`([=<>~_ :\[]|-\d).*`)
	// shipped are the folders that packages put files in.
	shipped = regexp.MustCompile(`^/(etc|opt|run|srv|s?bin|lib(64)?|usr(/local)?(/(s?bin|lib(64|exec)?|share))?|var(/(lib|log|run|cache|spool))?)/`)
)

// packageName returns "" for a shared library, which brings nothing that a task names.
func packageName(name string) string {
	name = version.ReplaceAllString(path.Base(name), "")
	if strings.HasPrefix(name, "lib") && strings.ContainsAny(name, "0123456789") && !strings.Contains(name, "-mod-") {
		return ""
	}
	return name
}

func wordsOf(name string) words {
	return slices.DeleteFunc(letters.FindAllString(strings.ToLower(name), -1), func(word string) bool {
		switch word {
		case "server", "client", "daemon", "common", "core", "data", "bin", "utils", "tools", "dev", "devel", "conf", "config", "default", "system", "ctl":
			return true
		}
		return len(word) < 2
	})
}

// bring reports whether packages with these words are likely to bring what is needed.
func (w words) bring(need module.Thing) bool {
	if len(w) == 0 {
		return false
	}
	switch need.Kind {
	case module.Service:
		unit, _, _ := strings.Cut(need.Name, "@")
		return w.cover(unitKind.ReplaceAllString(unit, ""))
	case module.User, module.Group, module.Program:
		return w.cover(need.Name)
	case module.File, module.Folder:
		folder := shipped.FindString(need.Name)
		return folder != "" && slices.ContainsFunc(strings.Split(need.Name[len(folder):], "/"), func(part string) bool {
			return w.cover(strings.TrimSuffix(part, path.Ext(part)))
		})
	}
	return false
}

var unitKind = regexp.MustCompile(`\.(service|socket|timer|target|path)$`)

// cover reports whether each word of a name is one of w.
func (w words) cover(name string) bool {
	own := wordsOf(name)
	return len(own) > 0 && !slices.ContainsFunc(own, func(word string) bool {
		return !slices.ContainsFunc(w, func(ours string) bool { return isKin(word, ours) })
	})
}

// isKin goes by the usual ways, as with chronyd and chrony, sshd and openssh, postgres and postgresql, or libvirtd and libvirt.
func isKin(word, ofPackage string) bool {
	for _, word := range [...]string{word, strings.TrimSuffix(word, "d"), strings.TrimSuffix(word, "ctl")} {
		if rest, starts := strings.CutPrefix(ofPackage, word); starts && (rest == "" || len(word) > 3 && len(rest) < 3) || ofPackage == "open"+word {
			return true
		}
	}
	return false
}
