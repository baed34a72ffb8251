package config

// Muster is the [muster] section.
type Muster struct {
	// Compat is "" to follow the installed ansible-core.
	Compat  string `ini:"muster.compat" oneof:"next,current,classic"`
	RunOnce string `ini:"muster.run_once" default:"per-variant" oneof:"warn,per-variant,strict"`
	Modules string `ini:"muster.modules" default:"auto" oneof:"auto,python"`
	// LookAhead has hosts read for the tasks that are likely to follow, which saves round trips.
	LookAhead bool `ini:"muster.look_ahead" default:"true"`
	// AnsibleVersion replaces what the variable ansible_version reports.
	AnsibleVersion string `ini:"muster.ansible_version"`

	// Journal keeps what --resume needs. JournalKeyFile is "" unless the user supplies its key.
	Journal        bool   `ini:"muster.journal" default:"true"`
	JournalKeyFile string `ini:"muster.journal_key_file" path:"one"`

	Output  string `ini:"muster.output" default:"default" oneof:"default,compact,json"`
	History bool   `ini:"muster.history" default:"true"`
	// HistoryResults says how much of a result is kept: what the console showed, or all of it.
	HistoryResults string `ini:"muster.history_results" default:"shown" oneof:"shown,full"`
	// HistoryDir is "" for the state folder.
	HistoryDir string `ini:"muster.history_dir" path:"one"`
	// The limits of the history; zero lifts one.
	HistoryRuns int    `ini:"muster.history_runs" default:"1000"`
	HistoryDays int    `ini:"muster.history_days" default:"90"`
	HistoryMB   int    `ini:"muster.history_mb" default:"1000"`
	ARAServer   string `ini:"muster.ara_server"`

	// Catalog is where applications are published: a registry's repository, or a folder.
	Catalog string `ini:"muster.catalog"`

	FetchVia string `ini:"muster.fetch_via" default:"hosts"`
	// StoreDir is "" for the cache folder.
	StoreDir           string   `ini:"muster.store_dir" path:"one"`
	PullSecret         string   `ini:"muster.pull_secret" path:"one"`
	TrustedKey         string   `ini:"muster.trusted_key" path:"one"`
	RegistryCertsDir   string   `ini:"muster.registry_certs_dir" path:"one"`
	InsecureRegistries []string `ini:"muster.insecure_registries"`
	// RegistryMirrors holds REGISTRY=MIRROR pairs.
	RegistryMirrors []string `ini:"muster.registry_mirrors"`
}
