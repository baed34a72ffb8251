package config

// unused holds the settings of Ansible's that no run of muster's reads. Only `muster config` does, for the tools that ask it.
// The tags are those of Config. One with `shown:"set"` has no default that the tags can state, and is left out unless it is set.
type unused struct {
	ControlPath         string  `ini:"ssh_connection.control_path" env:"ANSIBLE_SSH_CONTROL_PATH" plugin:"connection.ssh.control_path"`
	ControlPathDir      string  `ini:"ssh_connection.control_path_dir" env:"ANSIBLE_SSH_CONTROL_PATH_DIR" default:"~/.ansible/cp" plugin:"connection.ssh.control_path_dir"`
	TransferMethod      string  `ini:"ssh_connection.transfer_method" env:"ANSIBLE_SSH_TRANSFER_METHOD" default:"smart" plugin:"connection.ssh.ssh_transfer_method"`
	SSHAgent            string  `ini:"connection.ssh_agent" default:"none"`
	SSHAgentExecutable  string  `ini:"connection.ssh_agent_executable" default:"ssh-agent"`
	SSHAgentKeyLifetime int     `ini:"connection.ssh_agent_key_lifetime"`
	Debug               bool    `ini:"debug" name:"DEFAULT_DEBUG"`
	InternalPoll        float64 `ini:"internal_poll_interval" env:"" name:"DEFAULT_INTERNAL_POLL_INTERVAL" default:"0.001"`
	KeepRemoteFiles     bool    `ini:"keep_remote_files" name:"DEFAULT_KEEP_REMOTE_FILES"`
	StrictUTF8          bool    `ini:"module_strict_utf8_response" default:"true"`

	EmbeddedTemplates  bool     `ini:"allow_embedded_templates" default:"true"`
	UnsafeLookups      bool     `ini:"allow_unsafe_lookups" env:"" name:"DEFAULT_ALLOW_UNSAFE_LOOKUPS"`
	UndefinedIsError   bool     `ini:"error_on_undefined_vars" name:"DEFAULT_UNDEFINED_VAR_BEHAVIOR" default:"true"`
	NullRepresentation string   `ini:"null_representation" name:"DEFAULT_NULL_REPRESENTATION"`
	StringTypeFilters  []string `ini:"jinja2.dont_type_filters" env:"ANSIBLE_STRING_TYPE_FILTERS" name:"STRING_TYPE_FILTERS" shown:"set"`
	VersionMismatch    string   `ini:"collections_on_ansible_version_mismatch" default:"warning"`
	ModuleIgnoreExts   []string `ini:"module_ignore_exts" shown:"set"`
	PlaybookVarsRoot   string   `ini:"playbook_vars_root" default:"top"`
	RunVarsPlugins     string   `ini:"run_vars_plugins" default:"demand"`

	NoCows           bool     `ini:"nocows" name:"ANSIBLE_NOCOWS"`
	CowSelection     string   `ini:"cow_selection" name:"ANSIBLE_COW_SELECTION" default:"default"`
	CowPath          string   `ini:"cowpath" env:"ANSIBLE_COW_PATH" name:"ANSIBLE_COW_PATH"`
	Cows             []string `ini:"cowsay_enabled_stencils" env:"ANSIBLE_COW_ACCEPTLIST" name:"ANSIBLE_COW_ACCEPTLIST" shown:"set"`
	ColorHighlight   string   `ini:"colors.highlight" env:"ANSIBLE_COLOR_HIGHLIGHT" name:"COLOR_HIGHLIGHT" default:"white"`
	ColorPrompt      string   `ini:"colors.console_prompt" env:"ANSIBLE_COLOR_CONSOLE_PROMPT" name:"COLOR_CONSOLE_PROMPT" default:"white"`
	DevelWarning     bool     `ini:"devel_warning" default:"true"`
	SystemWarnings   bool     `ini:"system_warnings" default:"true"`
	DisplayTraceback []string `ini:"display_traceback" default:"never"`
	LogFilter        []string `ini:"log_filter" name:"DEFAULT_LOG_FILTER"`

	DocFragments    []string `ini:"doc_fragment_plugins" name:"DOC_FRAGMENT_PLUGIN_PATH" default:"$HOME_DIR/plugins/doc_fragments:/usr/share/ansible/plugins/doc_fragments" path:":"`
	CliconfPlugins  []string `ini:"cliconf_plugins" name:"DEFAULT_CLICONF_PLUGIN_PATH" default:"$HOME_DIR/plugins/cliconf:/usr/share/ansible/plugins/cliconf" path:":"`
	HTTPAPIPlugins  []string `ini:"httpapi_plugins" name:"DEFAULT_HTTPAPI_PLUGIN_PATH" default:"$HOME_DIR/plugins/httpapi:/usr/share/ansible/plugins/httpapi" path:":"`
	NetconfPlugins  []string `ini:"netconf_plugins" name:"DEFAULT_NETCONF_PLUGIN_PATH" default:"$HOME_DIR/plugins/netconf:/usr/share/ansible/plugins/netconf" path:":"`
	TerminalPlugins []string `ini:"terminal_plugins" name:"DEFAULT_TERMINAL_PLUGIN_PATH" default:"$HOME_DIR/plugins/terminal:/usr/share/ansible/plugins/terminal" path:":"`

	NetworkGroups         []string `ini:"network_group_modules" shown:"set"`
	PersistentConnections bool     `ini:"use_persistent_connections"`
	PersistentDir         string   `ini:"persistent_connection.control_path_dir" env:"ANSIBLE_PERSISTENT_CONTROL_PATH_DIR" name:"PERSISTENT_CONTROL_PATH_DIR" default:"$HOME_DIR/pc" path:"one"`
	PersistentConnect     int      `ini:"persistent_connection.connect_timeout" env:"ANSIBLE_PERSISTENT_CONNECT_TIMEOUT" name:"PERSISTENT_CONNECT_TIMEOUT" default:"30"`
	PersistentRetry       int      `ini:"persistent_connection.connect_retry_timeout" env:"ANSIBLE_PERSISTENT_CONNECT_RETRY_TIMEOUT" name:"PERSISTENT_CONNECT_RETRY_TIMEOUT" default:"15"`
	PersistentCommand     int      `ini:"persistent_connection.command_timeout" env:"ANSIBLE_PERSISTENT_COMMAND_TIMEOUT" name:"PERSISTENT_COMMAND_TIMEOUT" default:"30"`
	WinAsyncStartup       int      `ini:"win_async_startup_timeout" default:"5"`

	GalaxyProgress      bool     `ini:"galaxy.display_progress" env:"ANSIBLE_GALAXY_DISPLAY_PROGRESS" name:"GALAXY_DISPLAY_PROGRESS" shown:"set"`
	GalaxyRoleSkeleton  string   `ini:"galaxy.role_skeleton" env:"ANSIBLE_GALAXY_ROLE_SKELETON" name:"GALAXY_ROLE_SKELETON" path:"one"`
	GalaxyOtherSkeleton string   `ini:"galaxy.collection_skeleton" env:"ANSIBLE_GALAXY_COLLECTION_SKELETON" name:"GALAXY_COLLECTION_SKELETON" path:"one"`
	GalaxySignatures    string   `ini:"galaxy.required_valid_signature_count" env:"ANSIBLE_GALAXY_REQUIRED_VALID_SIGNATURE_COUNT" name:"GALAXY_REQUIRED_VALID_SIGNATURE_COUNT" default:"1"`
	GalaxyBadSignatures []string `ini:"galaxy.ignore_signature_status_codes" env:"ANSIBLE_GALAXY_IGNORE_SIGNATURE_STATUS_CODES" name:"GALAXY_IGNORE_INVALID_SIGNATURE_STATUS_CODES" shown:"set"`
	GalaxyRoleIgnore    []string `ini:"galaxy.role_skeleton_ignore" env:"ANSIBLE_GALAXY_ROLE_SKELETON_IGNORE" name:"GALAXY_ROLE_SKELETON_IGNORE" shown:"set"`
	GalaxyOtherIgnore   []string `ini:"galaxy.collection_skeleton_ignore" env:"ANSIBLE_GALAXY_COLLECTION_SKELETON_IGNORE" name:"GALAXY_COLLECTION_SKELETON_IGNORE" shown:"set"`
}
