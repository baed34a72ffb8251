package action

import (
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/content"
)

// HostLog returns how a call with these arguments is recorded in the host's log, or nil when it is not to be.
func (t *Task) HostLog(name string, args *value.Dict) (*module.Log, error) {
	if t.NoLog {
		return nil, nil
	}
	settings := map[string]value.Value{
		"ansible_no_target_syslog": value.Bool(t.Config.NoTargetSyslog),
		"ansible_syslog_facility":  value.String(t.Config.SyslogFacility),
		"ansible_target_log_info":  value.String(t.Config.TargetLogInfo),
	}
	for variable := range settings {
		if v, found, err := t.Eval.Variable(variable); err != nil {
			return nil, err
		} else if found && !value.IsNone(v) && !value.IsOmit(v) {
			settings[variable] = v
		}
	}
	if off, _ := value.ParseBool(settings["ansible_no_target_syslog"]); off {
		return nil, nil
	}
	log := &module.Log{Name: name, Facility: value.Text(settings["ansible_syslog_facility"])}
	if info := settings["ansible_target_log_info"]; value.Truthy(info) {
		log.Info = value.Text(t.Bus.MaskValue(info))
	}
	for option, v := range args.Fields() {
		if masked := t.Bus.MaskValue(value.MapStrings(v, withAccountsOnly)); !value.Equal(masked, v) {
			log.Masked = log.Masked.Copy().Set(option, masked)
		}
	}
	return log, nil
}

// withAccountsOnly keeps the user of a URL's login, as Ansible's line does, since it tells an auditor which account was used.
func withAccountsOnly(s value.Str) value.Str {
	if !s.Marks.Has(value.Secret) {
		s.S = credential.MaskPasswords(s.S)
	}
	return s
}

// nameInAnsible is the name that a module is told it has, and logs under: an action calls a builtin one through ansible.legacy.
func (t *Task) nameInAnsible(found content.Action, calledAs string, byAction bool) string {
	short, builtin := strings.CutPrefix(found.Name, fqcn.Builtin+".")
	if builtin && (byAction || t.hasNativeAction(found) && !t.Actions[found.Name].Wraps) {
		return fqcn.Legacy + "." + short
	}
	return calledAs
}
