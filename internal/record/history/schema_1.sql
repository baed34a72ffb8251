-- Times are microseconds since 1970, and durations microseconds.
-- Plays, tasks and hosts are numbered from 1 within their run.
-- An `outcomes` column is a JSON object that counts results by status.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    status TEXT NOT NULL,
    lock TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    bytes INTEGER NOT NULL DEFAULT 0,
    name TEXT NOT NULL DEFAULT '',
    playbook TEXT NOT NULL DEFAULT '',
    command TEXT NOT NULL DEFAULT '',
    directory TEXT NOT NULL,
    controller TEXT NOT NULL,
    user TEXT NOT NULL,
    version TEXT NOT NULL DEFAULT '',
    ansible_version TEXT NOT NULL DEFAULT '',
    compat TEXT NOT NULL DEFAULT '',
    check_mode INTEGER NOT NULL DEFAULT 0,
    exit_code INTEGER,
    labels TEXT NOT NULL DEFAULT '[]',
    totals TEXT NOT NULL DEFAULT '{}',
    outcomes TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX runs_running ON runs (lock) WHERE status = 'running';

CREATE TABLE plays (
    run INTEGER, id INTEGER, name TEXT, pattern TEXT, strategy TEXT, started INTEGER,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE tasks (
    run INTEGER, id INTEGER, play INTEGER, name TEXT, action TEXT, role TEXT, path TEXT, line INTEGER,
    tags TEXT, handler INTEGER, python TEXT, started INTEGER, ended INTEGER, outcomes TEXT,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

-- severity orders hosts by their worst result.
CREATE TABLE hosts (
    run INTEGER, id INTEGER, name TEXT, severity INTEGER, outcomes TEXT,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;
CREATE INDEX hosts_by_name ON hosts (name, run);

CREATE TABLE facts (run INTEGER, host INTEGER, data TEXT, PRIMARY KEY (run, host));

CREATE TABLE results (
    id INTEGER PRIMARY KEY, run INTEGER, task INTEGER, host INTEGER, status TEXT,
    started INTEGER, duration INTEGER, delegated_to TEXT, message TEXT, diff TEXT, data TEXT
);
-- The status is here so that grids and comparisons never read the wide rows.
CREATE INDEX results_by_task ON results (run, task, host, status);

-- A file's text is stored once, however many runs read it.
CREATE TABLE texts (digest TEXT PRIMARY KEY, text TEXT);
CREATE TABLE files (run INTEGER, path TEXT, digest TEXT, PRIMARY KEY (run, path)) WITHOUT ROWID;
CREATE INDEX files_by_digest ON files (digest);

CREATE TABLE artifacts (
    run INTEGER, reference TEXT, platform TEXT, digest TEXT, size INTEGER, hosts TEXT,
    PRIMARY KEY (run, reference, platform, digest)
) WITHOUT ROWID;

CREATE TABLE records (run INTEGER, key TEXT, type TEXT, value TEXT, PRIMARY KEY (run, key)) WITHOUT ROWID;

CREATE TABLE problems (run INTEGER, id INTEGER, level TEXT, text TEXT, PRIMARY KEY (run, id)) WITHOUT ROWID;
