-- How much was kept of a run's results and facts, and of one result: 'full', 'shown' or 'outcome'.
ALTER TABLE runs ADD COLUMN kept TEXT NOT NULL DEFAULT 'full';
ALTER TABLE results ADD COLUMN kept TEXT NOT NULL DEFAULT 'full';

-- How much was kept of a file's text: 'all', 'part' or 'none'. The digest is that of the text that was kept.
ALTER TABLE files ADD COLUMN kept TEXT NOT NULL DEFAULT 'all';
UPDATE files SET kept = 'none' WHERE digest = '';
-- The fingerprint is that of the file itself, under a key that is not in the database.
ALTER TABLE files ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';
