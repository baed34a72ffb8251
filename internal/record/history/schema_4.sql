-- The schema that a run was recorded under. Runs from before 4 lack the files that tasks sent.
ALTER TABLE runs ADD COLUMN schema INTEGER NOT NULL DEFAULT 3;
-- The run that this one resumes, which may have been deleted since.
ALTER TABLE runs ADD COLUMN resumes INTEGER;

-- A row of plays stands for all the batches of a play, and one of tasks for every pass through a task.
ALTER TABLE plays ADD COLUMN batches INTEGER NOT NULL DEFAULT 1;
-- busy is how long any host was in the task, and spans says when, as a JSON list of [start, end] from the task's start.
-- Both stop at since, which is not 0 if the task has been under way from then on.
ALTER TABLE tasks ADD COLUMN busy INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN spans TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN since INTEGER NOT NULL DEFAULT 0;
-- The task's name on this host, if the task's own may be another.
ALTER TABLE results ADD COLUMN name TEXT NOT NULL DEFAULT '';

-- The hosts that have begun a task, and have no result of it.
CREATE TABLE mid_task (
    run INTEGER, host INTEGER, task INTEGER, name TEXT, started INTEGER,
    PRIMARY KEY (run, host, task)
) WITHOUT ROWID;

-- Folded words to search, parted by spaces. Those of a run's own row may change; the others are added as they first occur.
ALTER TABLE runs ADD COLUMN words BLOB NOT NULL DEFAULT x'';
CREATE TABLE words (run INTEGER, words BLOB);
CREATE INDEX words_by_run ON words (run);
