-- The fingerprint of the task's address, which two runs of one playbook agree on. Earlier runs have none.
ALTER TABLE tasks ADD COLUMN address TEXT NOT NULL DEFAULT '';
