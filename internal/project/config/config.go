// Package config reads ansible.cfg and the ANSIBLE_* and MUSTER_* environment variables.
package config

import "muster/internal/base/process"

// Config holds every supported setting. A field's tags declare it:
//
//	ini      keys in the file, as section.key; the section defaults to [defaults]
//	env      variables; without the tag, ANSIBLE_ (or MUSTER_, for [muster]) and the first key in capitals
//	name     what the config lookup calls it, or "-" to hide it; without the tag, the first key in capitals
//	default  the value when nothing sets it; $HOME_DIR is the setting `home`
//	oneof    the values allowed
//	path     "one", or the separator of several; relative ones start at the file that names them
//	plugin   the options of Ansible's plugins that it stands for, as type.plugin.option; with a name, it is a base setting too
//	base     "text" if it is a path only for that plugin
//
// Where ini or env list several, the last that is set wins.
type Config struct {
	// File is the ansible.cfg that was read, or "".
	File string
	// Process is the working directory and the environment of the run that these settings are for.
	Process process.Environment
	// ForksSet tells a forks that the user chose from the default.
	ForksSet bool
	// AllForks lifts every limit on the hosts that work at once. Ansible would refuse a word in `forks`, so it has a key of its own.
	AllForks bool `ini:"muster.all_forks"`

	Home string `ini:"home" name:"ANSIBLE_HOME" default:"~/.ansible" path:"one"`

	Paths
	Playbooks
	Connections
	Inventories
	Vaults
	Display
	Muster

	ini     iniFile
	origins map[string]string
}

// Paths say where content is searched for.
type Paths struct {
	RolesPath              []string `ini:"roles_path" name:"DEFAULT_ROLES_PATH" default:"$HOME_DIR/roles:/usr/share/ansible/roles:/etc/ansible/roles" path:":"`
	CollectionsPath        []string `ini:"collections_path" name:"COLLECTIONS_PATHS" default:"$HOME_DIR/collections:/usr/share/ansible/collections" path:":"`
	CollectionsScanSysPath bool     `ini:"collections_scan_sys_path" default:"true"`
	Library                []string `ini:"library" name:"DEFAULT_MODULE_PATH" default:"$HOME_DIR/plugins/modules:/usr/share/ansible/plugins/modules" path:":"`
	ModuleUtils            []string `ini:"module_utils" name:"DEFAULT_MODULE_UTILS_PATH" default:"$HOME_DIR/plugins/module_utils:/usr/share/ansible/plugins/module_utils" path:":"`
	ActionPlugins          []string `ini:"action_plugins" name:"DEFAULT_ACTION_PLUGIN_PATH" default:"$HOME_DIR/plugins/action:/usr/share/ansible/plugins/action" path:":"`
	BecomePlugins          []string `ini:"become_plugins" name:"BECOME_PLUGIN_PATH" default:"$HOME_DIR/plugins/become:/usr/share/ansible/plugins/become" path:":"`
	PluginFilters          string   `ini:"plugin_filters_cfg" env:"" name:"PLUGIN_FILTERS_CFG" path:"one"`
	CachePlugins           []string `ini:"cache_plugins" name:"DEFAULT_CACHE_PLUGIN_PATH" default:"$HOME_DIR/plugins/cache:/usr/share/ansible/plugins/cache" path:":"`
	CallbackPlugins        []string `ini:"callback_plugins" name:"DEFAULT_CALLBACK_PLUGIN_PATH" default:"$HOME_DIR/plugins/callback:/usr/share/ansible/plugins/callback" path:":"`
	ConnectionPlugins      []string `ini:"connection_plugins" name:"DEFAULT_CONNECTION_PLUGIN_PATH" default:"$HOME_DIR/plugins/connection:/usr/share/ansible/plugins/connection" path:":"`
	FilterPlugins          []string `ini:"filter_plugins" name:"DEFAULT_FILTER_PLUGIN_PATH" default:"$HOME_DIR/plugins/filter:/usr/share/ansible/plugins/filter" path:":"`
	InventoryPlugins       []string `ini:"inventory_plugins" name:"DEFAULT_INVENTORY_PLUGIN_PATH" default:"$HOME_DIR/plugins/inventory:/usr/share/ansible/plugins/inventory" path:":"`
	LookupPlugins          []string `ini:"lookup_plugins" name:"DEFAULT_LOOKUP_PLUGIN_PATH" default:"$HOME_DIR/plugins/lookup:/usr/share/ansible/plugins/lookup" path:":"`
	StrategyPlugins        []string `ini:"strategy_plugins" name:"DEFAULT_STRATEGY_PLUGIN_PATH" default:"$HOME_DIR/plugins/strategy:/usr/share/ansible/plugins/strategy" path:":"`
	TestPlugins            []string `ini:"test_plugins" name:"DEFAULT_TEST_PLUGIN_PATH" default:"$HOME_DIR/plugins/test:/usr/share/ansible/plugins/test" path:":"`
	VarsPlugins            []string `ini:"vars_plugins" name:"DEFAULT_VARS_PLUGIN_PATH" default:"$HOME_DIR/plugins/vars:/usr/share/ansible/plugins/vars" path:":"`
	PlaybookDir            string   `ini:"playbook_dir" path:"one"`
	LocalTmp               string   `ini:"local_tmp" env:"ANSIBLE_LOCAL_TEMP" name:"DEFAULT_LOCAL_TMP" default:"$HOME_DIR/tmp" path:"one"`

	// OlderCollectionsPath is CollectionsPath as read by the releases that also knew it in the plural.
	OlderCollectionsPath []string `ini:"collections_paths,collections_path" env:"ANSIBLE_COLLECTIONS_PATHS,ANSIBLE_COLLECTIONS_PATH" name:"-" path:":"`
}

// Playbooks are the settings of the language and the engine.
type Playbooks struct {
	Forks                       int      `ini:"forks" name:"DEFAULT_FORKS" default:"5"`
	Strategy                    string   `ini:"strategy" name:"DEFAULT_STRATEGY" default:"linear"`
	AnyErrorsFatal              bool     `ini:"any_errors_fatal"`
	ForceHandlers               bool     `ini:"force_handlers" name:"DEFAULT_FORCE_HANDLERS"`
	ValidateActionGroupMetadata bool     `ini:"validate_action_group_metadata" default:"true"`
	ErrorOnMissingHandler       bool     `ini:"error_on_missing_handler" default:"true"`
	InvalidTaskAttributeFailed  bool     `ini:"invalid_task_attribute_failed" default:"true"`
	EnableTaskDebugger          bool     `ini:"enable_task_debugger"`
	TaskDebuggerIgnoreErrors    bool     `ini:"task_debugger_ignore_errors" default:"true"`
	TaskTimeout                 int      `ini:"task_timeout" default:"0"`
	PollInterval                int      `ini:"poll_interval" name:"DEFAULT_POLL_INTERVAL" default:"15"`
	NoLog                       bool     `ini:"no_log" name:"DEFAULT_NO_LOG"`
	RunTags                     []string `ini:"tags.run" env:"ANSIBLE_RUN_TAGS" name:"TAGS_RUN"`
	SkipTags                    []string `ini:"tags.skip" env:"ANSIBLE_SKIP_TAGS" name:"TAGS_SKIP"`
	RetryFilesEnabled           bool     `ini:"retry_files_enabled"`
	RetryFilesSavePath          string   `ini:"retry_files_save_path" path:"one"`
	ModuleName                  string   `ini:"module_name" env:"" name:"DEFAULT_MODULE_NAME" default:"command"`
	ModuleArgs                  string   `ini:"module_args" name:"DEFAULT_MODULE_ARGS"`

	HashBehaviour           string   `ini:"hash_behaviour" name:"DEFAULT_HASH_BEHAVIOUR" default:"replace" oneof:"replace,merge"`
	PrivateRoleVars         bool     `ini:"private_role_vars" name:"DEFAULT_PRIVATE_ROLE_VARS"`
	DuplicateDictKey        string   `ini:"duplicate_dict_key" env:"ANSIBLE_DUPLICATE_YAML_DICT_KEY" name:"DUPLICATE_YAML_DICT_KEY" default:"warn" oneof:"warn,error,ignore"`
	AnsibleManaged          string   `ini:"ansible_managed" env:"" name:"DEFAULT_MANAGED_STR" default:"Ansible managed"`
	Jinja2Native            bool     `ini:"jinja2_native" name:"DEFAULT_JINJA2_NATIVE"`
	Jinja2Extensions        []string `ini:"jinja2_extensions" name:"DEFAULT_JINJA2_EXTENSIONS"`
	AllowBrokenConditionals bool     `ini:"allow_broken_conditionals"`

	Gathering             string   `ini:"gathering" name:"DEFAULT_GATHERING" default:"implicit" oneof:"implicit,explicit,smart"`
	GatherSubset          []string `ini:"gather_subset" name:"DEFAULT_GATHER_SUBSET"`
	GatherTimeout         int      `ini:"gather_timeout" name:"DEFAULT_GATHER_TIMEOUT"`
	FactPath              string   `ini:"fact_path" name:"DEFAULT_FACT_PATH"`
	FactsModules          []string `ini:"facts_modules" default:"smart"`
	InjectFactsAsVars     bool     `ini:"inject_facts_as_vars" env:"ANSIBLE_INJECT_FACT_VARS" default:"true"`
	InjectInvocation      bool     `ini:"inject_invocation"`
	FactCaching           string   `ini:"fact_caching" env:"ANSIBLE_CACHE_PLUGIN" name:"CACHE_PLUGIN" default:"memory"`
	FactCachingConnection string   `ini:"fact_caching_connection" env:"ANSIBLE_CACHE_PLUGIN_CONNECTION" name:"CACHE_PLUGIN_CONNECTION" path:"one" plugin:"cache.jsonfile._uri" base:"text"`
	FactCachingMetadata   bool     `ini:"jsonfile_cache.persist_metadata" env:"ANSIBLE_CACHE_JSONFILE_PERSIST_METADATA" name:"-" default:"true"`
	FactCachingPrefix     string   `ini:"fact_caching_prefix" env:"ANSIBLE_CACHE_PLUGIN_PREFIX" name:"CACHE_PLUGIN_PREFIX" plugin:"cache.jsonfile._prefix"`
	FactCachingTimeout    int      `ini:"fact_caching_timeout" env:"ANSIBLE_CACHE_PLUGIN_TIMEOUT" name:"CACHE_PLUGIN_TIMEOUT" default:"86400" plugin:"cache.jsonfile._timeout"`
}

// Connections say how hosts are reached and how modules run there.
type Connections struct {
	Transport              string `ini:"transport" name:"DEFAULT_TRANSPORT" default:"ssh"`
	RemoteUser             string `ini:"remote_user" name:"DEFAULT_REMOTE_USER" plugin:"connection.ssh.remote_user"`
	RemotePort             int    `ini:"remote_port" name:"DEFAULT_REMOTE_PORT" plugin:"connection.ssh.port"`
	PrivateKeyFile         string `ini:"private_key_file" name:"DEFAULT_PRIVATE_KEY_FILE" path:"one" plugin:"connection.ssh.private_key_file"`
	Timeout                int    `ini:"timeout,ssh_connection.timeout" env:"ANSIBLE_TIMEOUT,ANSIBLE_SSH_TIMEOUT" name:"DEFAULT_TIMEOUT" default:"10" plugin:"connection.ssh.timeout"`
	HostKeyChecking        bool   `ini:"host_key_checking,ssh_connection.host_key_checking" env:"ANSIBLE_HOST_KEY_CHECKING,ANSIBLE_SSH_HOST_KEY_CHECKING" default:"true" name:"HOST_KEY_CHECKING" plugin:"connection.ssh.host_key_checking"`
	AskPass                bool   `ini:"ask_pass" name:"DEFAULT_ASK_PASS"`
	ConnectionPasswordFile string `ini:"connection_password_file" path:"one"`
	SSHArgs                string `ini:"ssh_connection.ssh_args" plugin:"connection.ssh.ssh_args"`
	SSHCommonArgs          string `ini:"ssh_connection.ssh_common_args" plugin:"connection.ssh.ssh_common_args"`
	SSHExtraArgs           string `ini:"ssh_connection.ssh_extra_args" plugin:"connection.ssh.ssh_extra_args"`
	SSHExecutable          string `ini:"ssh_connection.ssh_executable" default:"ssh" plugin:"connection.ssh.ssh_executable"`
	UseTTY                 bool   `ini:"ssh_connection.usetty" env:"ANSIBLE_SSH_USETTY" name:"-" default:"true" plugin:"connection.ssh.use_tty"`
	SSHRetries             int    `ini:"connection.retries,ssh_connection.retries" env:"ANSIBLE_SSH_RETRIES" default:"0" plugin:"connection.ssh.reconnection_retries"`

	// These only give connection variables their values: the agent has no use for them.
	Pipelining        bool   `ini:"pipelining,connection.pipelining" name:"ANSIBLE_PIPELINING"`
	SSHPipelining     bool   `ini:"pipelining,connection.pipelining,ssh_connection.pipelining" env:"ANSIBLE_PIPELINING,ANSIBLE_SSH_PIPELINING" plugin:"connection.ssh.pipelining"`
	ModuleCompression string `ini:"module_compression" env:"" name:"DEFAULT_MODULE_COMPRESSION" default:"ZIP_DEFLATED"`

	Become               bool   `ini:"privilege_escalation.become" name:"DEFAULT_BECOME"`
	BecomeMethod         string `ini:"privilege_escalation.become_method" name:"DEFAULT_BECOME_METHOD" default:"sudo"`
	BecomeUser           string `ini:"privilege_escalation.become_user" name:"DEFAULT_BECOME_USER" default:"root" plugin:"become.sudo.become_user,become.su.become_user"`
	BecomeExe            string `ini:"privilege_escalation.become_exe" name:"DEFAULT_BECOME_EXE" plugin:"become.sudo.become_exe,become.su.become_exe"`
	BecomeFlags          string `ini:"privilege_escalation.become_flags" name:"DEFAULT_BECOME_FLAGS" plugin:"become.sudo.become_flags,become.su.become_flags"`
	BecomeAskPass        bool   `ini:"privilege_escalation.become_ask_pass" name:"DEFAULT_BECOME_ASK_PASS"`
	AgnosticBecomePrompt bool   `ini:"privilege_escalation.agnostic_become_prompt" default:"true"`
	BecomeAllowSameUser  bool   `ini:"privilege_escalation.become_allow_same_user"`
	BecomePasswordFile   string `ini:"become_password_file" path:"one"`
	BecomePassword       string `ini:"sudo_become_plugin.password,su_become_plugin.password" env:"ANSIBLE_BECOME_PASS,ANSIBLE_SUDO_PASS,ANSIBLE_SU_PASS" name:"-" plugin:"become.sudo.become_pass,become.su.become_pass"`

	Executable        string `ini:"executable" name:"DEFAULT_EXECUTABLE" default:"/bin/sh"`
	RemoteTmp         string `ini:"remote_tmp" env:"ANSIBLE_REMOTE_TEMP,ANSIBLE_REMOTE_TMP" name:"-" default:"~/.ansible/tmp" plugin:"shell.sh.remote_tmp"`
	AsyncDir          string `ini:"async_dir" name:"-" default:"~/.ansible_async" plugin:"shell.sh.async_dir"`
	InterpreterPython string `ini:"interpreter_python" env:"ANSIBLE_PYTHON_INTERPRETER" default:"auto"`

	ModuleOpenFiles  int      `ini:"python_module_rlimit_nofile" default:"0"`
	TargetLogInfo    string   `ini:"target_log_info"`
	SyslogFacility   string   `ini:"syslog_facility" name:"DEFAULT_SYSLOG_FACILITY" default:"LOG_USER"`
	NoTargetSyslog   bool     `ini:"no_target_syslog" name:"DEFAULT_NO_TARGET_SYSLOG"`
	SELinuxSpecialFS []string `ini:"selinux.special_context_filesystems" env:"ANSIBLE_SELINUX_SPECIAL_FS" name:"DEFAULT_SELINUX_SPECIAL_FS" default:"fuse,nfs,vboxsf,ramfs,9p,vfat"`
}

// Inventories say how hosts and their variables are read.
type Inventories struct {
	Inventory                 []string `ini:"inventory" name:"DEFAULT_HOST_LIST" default:"/etc/ansible/hosts" path:","`
	InventoryEnabled          []string `ini:"inventory.enable_plugins" env:"ANSIBLE_INVENTORY_ENABLED" name:"INVENTORY_ENABLED" default:"host_list,script,auto,yaml,ini,toml"`
	InventoryIgnoreExtensions []string `ini:"inventory_ignore_extensions,inventory.ignore_extensions" env:"ANSIBLE_INVENTORY_IGNORE" name:"INVENTORY_IGNORE_EXTS" default:".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.orig,.cfg,.retry"`
	InventoryIgnorePatterns   []string `ini:"inventory_ignore_patterns,inventory.ignore_patterns" env:"ANSIBLE_INVENTORY_IGNORE_REGEX"`
	InventoryExport           bool     `ini:"inventory.export" env:"ANSIBLE_INVENTORY_EXPORT" name:"INVENTORY_EXPORT"`
	InventoryScriptStderr     bool     `ini:"inventory_plugin_script.always_show_stderr" env:"ANSIBLE_INVENTORY_PLUGIN_SCRIPT_STDERR" default:"true" plugin:"inventory.script.always_show_stderr"`
	InventoryUseExtraVars     bool     `ini:"inventory_plugins.use_extra_vars" env:"ANSIBLE_INVENTORY_USE_EXTRA_VARS" plugin:"inventory.constructed.use_extra_vars"`
	InventoryUnparsedWarning  bool     `ini:"inventory.inventory_unparsed_warning" default:"true"`
	UnparsedIsFailed          bool     `ini:"inventory.unparsed_is_failed" env:"ANSIBLE_INVENTORY_UNPARSED_FAILED" name:"INVENTORY_UNPARSED_IS_FAILED"`
	AnyUnparsedIsFailed       bool     `ini:"inventory.any_unparsed_is_failed" env:"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED" name:"INVENTORY_ANY_UNPARSED_IS_FAILED"`
	HostPatternMismatch       string   `ini:"inventory.host_pattern_mismatch" default:"warning" oneof:"warning,error,ignore"`
	ForceValidGroupNames      string   `ini:"force_valid_group_names" env:"ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS" name:"TRANSFORM_INVALID_GROUP_CHARS" default:"never" oneof:"never,always,ignore,silently"`
	LocalhostWarning          bool     `ini:"localhost_warning" default:"true"`
	YAMLExtensions            []string `ini:"yaml_valid_extensions" env:"ANSIBLE_YAML_FILENAME_EXT" name:"YAML_FILENAME_EXTENSIONS" default:".yml,.yaml,.json"`
	YAMLInventoryExtensions   []string `ini:"yaml_valid_extensions,inventory_plugin_yaml.yaml_valid_extensions" env:"ANSIBLE_YAML_FILENAME_EXT,ANSIBLE_INVENTORY_PLUGIN_EXTS" name:"-" default:".yml,.yaml,.json" plugin:"inventory.yaml.yaml_extensions"`
	VarsPluginsEnabled        []string `ini:"vars_plugins_enabled" env:"ANSIBLE_VARS_ENABLED" name:"VARIABLE_PLUGINS_ENABLED" default:"host_group_vars"`
	Precedence                []string `ini:"precedence" name:"VARIABLE_PRECEDENCE" default:"all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,groups_plugins_inventory,groups_plugins_play"`
}

// Vaults say where vault passwords come from.
type Vaults struct {
	VaultPasswordFile    string   `ini:"vault_password_file" name:"DEFAULT_VAULT_PASSWORD_FILE" path:"one"`
	VaultIdentityList    []string `ini:"vault_identity_list" name:"DEFAULT_VAULT_IDENTITY_LIST"`
	VaultIdentity        string   `ini:"vault_identity" name:"DEFAULT_VAULT_IDENTITY" default:"default"`
	VaultEncryptIdentity string   `ini:"vault_encrypt_identity" name:"DEFAULT_VAULT_ENCRYPT_IDENTITY"`
	VaultEncryptSalt     string   `ini:"vault_encrypt_salt"`
	VaultIDMatch         bool     `ini:"vault_id_match" name:"DEFAULT_VAULT_ID_MATCH"`
	AskVaultPass         bool     `ini:"ask_vault_pass" name:"DEFAULT_ASK_VAULT_PASS"`
	Pager                string   `ini:"pager" env:"ANSIBLE_PAGER,PAGER" default:"less"`
	Editor               string   `ini:"editor" env:"ANSIBLE_EDITOR,EDITOR" default:"vi"`
}

// Display says what a run prints.
type Display struct {
	Verbosity           int      `ini:"verbosity" name:"DEFAULT_VERBOSITY" default:"0"`
	VerboseToStderr     bool     `ini:"verbose_to_stderr"`
	StdoutCallback      string   `ini:"stdout_callback" name:"DEFAULT_STDOUT_CALLBACK" default:"default"`
	CallbacksEnabled    []string `ini:"callbacks_enabled"`
	LoadCallbackPlugins bool     `ini:"bin_ansible_callbacks" env:"ANSIBLE_LOAD_CALLBACK_PLUGINS" name:"DEFAULT_LOAD_CALLBACK_PLUGINS"`
	ResultFormat        string   `ini:"callback_result_format" default:"json" oneof:"json,yaml" plugin:"callback.default.result_format"`
	ResultIndentation   int      `ini:"callback_result_indentation" default:"4" plugin:"callback.default.result_indentation"`
	// FormatPretty is a boolean, or "" to leave it to the format and the verbosity.
	FormatPretty          string `ini:"callback_format_pretty" plugin:"callback.default.pretty_results"`
	DisplaySkippedHosts   bool   `ini:"display_skipped_hosts" default:"true" name:"DISPLAY_SKIPPED_HOSTS" plugin:"callback.default.display_skipped_hosts"`
	DisplayIncludedHosts  bool   `ini:"display_included_hosts" name:"-" default:"true"`
	YAMLLineWidth         string `ini:"callback_result_yaml_line_width" env:"ANSIBLE_CALLBACK_YAML_LINE_WIDTH" name:"-" default:"default" oneof:"default,no-break,terminal-width"`
	DisplayOKHosts        bool   `ini:"display_ok_hosts" default:"true" plugin:"callback.default.display_ok_hosts"`
	DisplayFailedStderr   bool   `ini:"display_failed_stderr" plugin:"callback.default.display_failed_stderr"`
	DisplayArgsToStdout   bool   `ini:"display_args_to_stdout"`
	ShowCustomStats       bool   `ini:"show_custom_stats" name:"SHOW_CUSTOM_STATS" plugin:"callback.default.show_custom_stats"`
	ShowPerHostStart      bool   `ini:"show_per_host_start" plugin:"callback.default.show_per_host_start"`
	ShowTaskPathOnFailure bool   `ini:"show_task_path_on_failure" plugin:"callback.default.show_task_path_on_failure"`
	CheckModeMarkers      bool   `ini:"check_mode_markers" plugin:"callback.default.check_mode_markers"`
	DeprecationWarnings   bool   `ini:"deprecation_warnings" default:"true"`
	ActionWarnings        bool   `ini:"action_warnings" default:"true"`
	DiffAlways            bool   `ini:"diff.always" env:"ANSIBLE_DIFF_ALWAYS" name:"DIFF_ALWAYS"`
	DiffContext           int    `ini:"diff.context" env:"ANSIBLE_DIFF_CONTEXT" name:"DIFF_CONTEXT" default:"3"`
	MaxDiffSize           int    `ini:"max_diff_size" name:"MAX_FILE_SIZE_FOR_DIFF" default:"104448"`
	LogPath               string `ini:"log_path" name:"DEFAULT_LOG_PATH" path:"one"`
	LogVerbosity          int    `ini:"log_verbosity"`

	ForceColor       bool   `ini:"force_color" name:"ANSIBLE_FORCE_COLOR"`
	NoColor          bool   `ini:"nocolor" env:"ANSIBLE_NOCOLOR,NO_COLOR" name:"ANSIBLE_NOCOLOR"`
	ColorOK          string `ini:"colors.ok" env:"ANSIBLE_COLOR_OK" name:"COLOR_OK" default:"green"`
	ColorChanged     string `ini:"colors.changed" env:"ANSIBLE_COLOR_CHANGED" name:"COLOR_CHANGED" default:"yellow"`
	ColorSkip        string `ini:"colors.skip" env:"ANSIBLE_COLOR_SKIP" name:"COLOR_SKIP" default:"cyan"`
	ColorIncluded    string `ini:"colors.included" env:"ANSIBLE_COLOR_INCLUDED" name:"COLOR_INCLUDED" default:"cyan"`
	ColorError       string `ini:"colors.error" env:"ANSIBLE_COLOR_ERROR" name:"COLOR_ERROR" default:"red"`
	ColorUnreachable string `ini:"colors.unreachable" env:"ANSIBLE_COLOR_UNREACHABLE" name:"COLOR_UNREACHABLE" default:"bright red"`
	ColorWarn        string `ini:"colors.warn" env:"ANSIBLE_COLOR_WARN" name:"COLOR_WARN" default:"bright purple"`
	ColorDeprecate   string `ini:"colors.deprecate" env:"ANSIBLE_COLOR_DEPRECATE" name:"COLOR_DEPRECATE" default:"purple"`
	ColorVerbose     string `ini:"colors.verbose" env:"ANSIBLE_COLOR_VERBOSE" name:"COLOR_VERBOSE" default:"blue"`
	ColorDebug       string `ini:"colors.debug" env:"ANSIBLE_COLOR_DEBUG" name:"COLOR_DEBUG" default:"dark gray"`
	ColorDiffAdd     string `ini:"colors.diff_add" env:"ANSIBLE_COLOR_DIFF_ADD" name:"COLOR_DIFF_ADD" default:"green"`
	ColorDiffRemove  string `ini:"colors.diff_remove" env:"ANSIBLE_COLOR_DIFF_REMOVE" name:"COLOR_DIFF_REMOVE" default:"red"`
	ColorDiffLines   string `ini:"colors.diff_lines" env:"ANSIBLE_COLOR_DIFF_LINES" name:"COLOR_DIFF_LINES" default:"cyan"`
}
