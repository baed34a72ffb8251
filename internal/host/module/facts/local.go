package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
	"muster/internal/py/configparser"
)

// collectLocal reads each NAME.fact in fact_path. One that fails holds the reason in place of its data.
func collectLocal(p *probe) {
	local := value.NewDict()
	for _, file := range p.list(p.factPath) {
		name, ok := strings.CutSuffix(file, ".fact")
		if !ok || file[0] == '.' {
			continue
		}
		fact, err := p.localFact(filepath.Join(p.factPath, file))
		if err != nil {
			fact = value.String(err.Error())
			p.host.Warn("%v", err)
		}
		local.Set(name, fact)
	}
	p.set("local", local)
}

func (p *probe) localFact(path string) (value.Value, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("Could not stat fact (%s): %s", path, fileops.OSError(err))
	}
	var text string
	if info.Mode()&0o100 == 0 {
		text = p.read(path)
	} else if out, err := p.host.Exec(p.ctx, path); err != nil {
		return nil, fmt.Errorf("Could not execute fact script (%s): %w", path, err)
	} else if text = out.Stdout; out.RC != 0 {
		return nil, fmt.Errorf("Failure executing fact script (%s), rc: %d, err: %s", path, out.RC, out.Stderr)
	}
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf(`error loading fact - output of running "%s" was not utf-8`, path)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if fact, err := value.ParseJSON(text); err == nil {
		return fact, nil
	}
	file, err := configparser.Parse(path, text)
	if err != nil {
		return nil, fmt.Errorf("error loading facts as JSON or ini - please check content: %s", path)
	}
	fact := value.NewDict()
	for _, name := range file.Sections.Names() {
		fact.Set(name, interpolated(file.Options(name)))
	}
	return fact, nil
}

// interpolated replaces %(name)s with the section's option of that name, and %% with a percent sign.
func interpolated(section *value.Dict) value.Value {
	replacements := []string{"%%", "%"}
	for _, name := range section.Names() {
		replacements = append(replacements, "%("+name+")s", section.Text(name))
	}
	replacer := strings.NewReplacer(replacements...)
	return value.MapStrings(section, func(s value.Str) value.Str { return s.Part(replacer.Replace(s.S)) })
}

func collectFacter(p *probe) {
	program, err := p.host.LookPath("facter", "/opt/puppetlabs/bin")
	if err != nil {
		return
	}
	out, ok := p.run(program, "--puppet", "--json")
	if !ok {
		out, ok = p.run(program, "--json")
	}
	if ok {
		p.setForeign("facter", out)
	}
}

func collectOhai(p *probe) {
	if out, ok := p.run("ohai"); ok {
		p.setForeign("ohai", out)
	}
}

// setForeign records another tool's facts under that tool's name.
func (p *probe) setForeign(tool, output string) {
	parsed, _ := value.ParseJSON(output)
	facts, ok := parsed.(*value.Dict)
	if !ok {
		p.host.Warn("Failed to parse %s facts", tool)
		return
	}
	for name, fact := range facts.Fields() {
		p.facts.Set(tool+"_"+strings.ReplaceAll(name, "-", "_"), fact)
	}
}
