-- The failed rows of a session that have one cause. It is derived from the attempts.
CREATE TABLE problems (
    session_key BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    cause       BIGINT NOT NULL,
    is_open     BOOLEAN NOT NULL,
    example_seq BIGINT NOT NULL,
    calls       BYTEA NOT NULL, -- eight bytes for each call that would fix it by working
    body        TEXT NOT NULL, -- JSON
    PRIMARY KEY (session_key, cause)
);
CREATE INDEX problems_newest ON problems (session_key, is_open, example_seq);

ALTER TABLE sessions ADD COLUMN open_problems     BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN problems_revision BIGINT NOT NULL DEFAULT 0;
-- The server has crashed or could not be reached, and has answered nothing since.
ALTER TABLE sessions ADD COLUMN is_down BOOLEAN NOT NULL DEFAULT FALSE;
-- The rows from this seq on are not in `problems` yet. They are grouped when they are next read.
ALTER TABLE sessions ADD COLUMN ungrouped_from BIGINT;
UPDATE sessions SET ungrouped_from = 0 WHERE problems > 0;

-- The folder of the project in which a session was imported.
ALTER TABLE sessions ADD COLUMN imported_in TEXT;

-- What the server calls itself.
ALTER TABLE instances ADD COLUMN own_name TEXT;
-- It was used only in passing, or never started, so lists leave it out.
ALTER TABLE instances ADD COLUMN is_unlisted BOOLEAN NOT NULL DEFAULT FALSE;
