package config

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// unsupported is a setting of Ansible's that would change a run's result, unless it has one of its usual values,
// which have | between them.
type unsupported struct{ key, env, usual string }

func unsupportedSettings() []unsupported {
	return []unsupported{
		{"defaults.allow_unsafe_lookups", "", "false"},
		{"defaults.error_on_undefined_vars", "ANSIBLE_ERROR_ON_UNDEFINED_VARS", "true"},
		{"defaults.allow_embedded_templates", "ANSIBLE_ALLOW_EMBEDDED_TEMPLATES", "true"},
		{"defaults.collections_on_ansible_version_mismatch", "ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH", "warning|ignore"},
		{"defaults.string_conversion_action", "ANSIBLE_STRING_CONVERSION_ACTION", "warn|ignore"},
		{"defaults.module_ignore_exts", "ANSIBLE_MODULE_IGNORE_EXTS", ""},
		{"defaults.display_traceback", "ANSIBLE_DISPLAY_TRACEBACK", "never"},
		{"vars_host_group_vars.stage", "ANSIBLE_VARS_PLUGIN_STAGE", "all|task"},
		{"paramiko_connection.host_key_auto_add", "ANSIBLE_PARAMIKO_HOST_KEY_AUTO_ADD", "false"},
		{"ssh_connection.sshpass_prompt", "ANSIBLE_SSHPASS_PROMPT", ""},
		{"defaults.keep_remote_files", "ANSIBLE_KEEP_REMOTE_FILES", "false"},
		{"defaults.null_representation", "ANSIBLE_NULL_REPRESENTATION", ""},
		{"defaults.playbook_vars_root", "ANSIBLE_PLAYBOOK_VARS_ROOT", "top"},
		{"jinja2.dont_type_filters", "ANSIBLE_STRING_TYPE_FILTERS", ""},
		{"connection.ssh_agent", "ANSIBLE_SSH_AGENT", "none"},
		{"", "ANSIBLE_PRIVATE_KEY", ""},
		{"ssh_connection.pkcs11_provider", "ANSIBLE_PKCS11_PROVIDER", ""},
		{"sudo_become_plugin.user", "ANSIBLE_SUDO_USER", "root"},
		{"sudo_become_plugin.executable", "ANSIBLE_SUDO_EXE", "sudo"},
		{"sudo_become_plugin.flags", "ANSIBLE_SUDO_FLAGS", "-H -S -n"},
		{"sudo_become_plugin.chdir", "ANSIBLE_SUDO_CHDIR", ""},
		{"su_become_plugin.user", "ANSIBLE_SU_USER", "root"},
		{"su_become_plugin.executable", "ANSIBLE_SU_EXE", "su"},
		{"su_become_plugin.flags", "ANSIBLE_SU_FLAGS", ""},
		{"su_become_plugin.localized_prompts", "ANSIBLE_SU_PROMPT_L10N", ""},
	}
}

func (l loader) warnUnsupported(c *Config) {
	for _, s := range unsupportedSettings() {
		given, set := l.chosen(c, setting{env: []string{s.env}, keys: []string{s.key}})
		if truth, isBool := value.ParseBool(value.String(given.text)); isBool && (s.usual == "true" || s.usual == "false") {
			given.text = strings.ToLower(value.Repr(value.Bool(truth)))
		}
		if set && !slices.Contains(strings.Split(s.usual, "|"), given.text) {
			l.warn.Warnf(given.pos, "muster does not support the setting %s, and runs as if it were not set.", given.label)
		}
	}
	for _, name := range c.Jinja2Extensions {
		if name != "jinja2.ext.do" && name != "jinja2.ext.loopcontrols" {
			l.warn.Warnf(diag.Pos{}, "muster does not support %s in the setting jinja2_extensions, and runs without it.", name)
		}
	}
	if c.ini["muster"] == nil {
		return
	}
	var known []string
	for s := range c.settings() {
		known = append(known, s.keys...)
	}
	for key, entry := range c.ini {
		if strings.HasPrefix(key, "muster.") && !slices.Contains(known, key) {
			l.warn.Report(diag.Warning{Pos: entry.pos, Msg: "There is no setting " + key + ".", Help: diag.DidYouMean(key, known)})
		}
	}
}
