-- Times are microseconds since the Unix epoch. Columns described as sealed are encrypted.

CREATE TABLE users (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL UNIQUE,
    created_at_us BIGINT NOT NULL
);

-- On a laptop everything belongs to this one user.
INSERT INTO users VALUES ('owner', 'owner', unixepoch() * 1000000);

CREATE TABLE tokens (
    hash          BLOB PRIMARY KEY, -- SHA-256; the token itself is not kept
    user_id       TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    created_at_us BIGINT NOT NULL
);

CREATE TABLE servers (
    id            TEXT PRIMARY KEY,
    fingerprint   BLOB NOT NULL UNIQUE, -- a keyed hash of the definition, to find it again
    definition    BLOB NOT NULL,        -- sealed: a URL, or a command and its folder
    name          TEXT NOT NULL,
    description   TEXT,
    enabled       BOOLEAN NOT NULL DEFAULT TRUE,
    created_at_us BIGINT NOT NULL
);

CREATE TABLE instances (
    id               TEXT PRIMARY KEY,
    user_id          TEXT NOT NULL REFERENCES users,
    server_id        TEXT NOT NULL REFERENCES servers ON DELETE CASCADE,
    slug             TEXT NOT NULL,
    given_name       TEXT,                       -- the --name that finds it again
    name             TEXT,                       -- what it has been renamed to since
    enabled          BOOLEAN NOT NULL DEFAULT TRUE,
    tools_filter     TEXT NOT NULL DEFAULT 'null', -- JSON: null, or the names that are allowed
    settings         TEXT NOT NULL DEFAULT '{}', -- JSON
    credentials      BLOB,                       -- sealed: headers, variables, OAuth settings
    oauth_grant      BLOB,                       -- sealed: registrations and tokens
    agent_port       INTEGER,
    pages_port       INTEGER,
    discovered_paths TEXT NOT NULL DEFAULT '[]', -- JSON: what OAuth discovery has named
    session_key      BIGINT REFERENCES sessions ON DELETE SET NULL, -- the current session
    created_at_us    BIGINT NOT NULL,
    used_at_us       BIGINT NOT NULL,
    UNIQUE (user_id, slug)
);

CREATE TABLE tool_lists (
    instance_id     TEXT PRIMARY KEY REFERENCES instances ON DELETE CASCADE,
    count           BIGINT NOT NULL,
    refreshed_at_us BIGINT NOT NULL,
    tools           TEXT NOT NULL -- JSON, as the server wrote it
);

CREATE TABLE saved_calls (
    id            TEXT PRIMARY KEY,
    instance_id   TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    tool          TEXT NOT NULL,
    name          TEXT NOT NULL,
    params        TEXT NOT NULL, -- JSON, as the user wrote it
    created_at_us BIGINT NOT NULL,
    UNIQUE (instance_id, tool, name)
);

CREATE TABLE sessions (
    key           INTEGER PRIMARY KEY AUTOINCREMENT,
    id            TEXT NOT NULL UNIQUE,
    user_id       TEXT NOT NULL REFERENCES users,
    instance_id   TEXT REFERENCES instances ON DELETE SET NULL,
    name          TEXT NOT NULL,
    imported      BOOLEAN NOT NULL DEFAULT FALSE,
    hidden_by     TEXT,                      -- the node that is importing or deleting it
    first_seq     BIGINT NOT NULL DEFAULT 1, -- earlier events were removed to make room
    last_seq      BIGINT NOT NULL DEFAULT 0, -- writers lock this row, so seqs commit in order
    events        BIGINT NOT NULL DEFAULT 0,
    attempts      BIGINT NOT NULL DEFAULT 0,
    problems      BIGINT NOT NULL DEFAULT 0,
    created_at_us BIGINT NOT NULL,
    updated_at_us BIGINT NOT NULL
);

-- Events, packed and compressed. Never rewritten. Ids ascend with age across all sessions.
CREATE TABLE blocks (
    id          INTEGER PRIMARY KEY,
    session_key BIGINT NOT NULL,
    first_seq   BIGINT NOT NULL,
    last_seq    BIGINT NOT NULL,
    data        BLOB NOT NULL,
    UNIQUE (session_key, last_seq)
);

-- One thin row for each attempt, derived from the events.
CREATE TABLE attempts (
    session_key BIGINT NOT NULL,
    seq         BIGINT NOT NULL,
    part        INTEGER NOT NULL,
    revision    BIGINT NOT NULL,
    rewritten   BOOLEAN NOT NULL, -- it changed after it was first stored
    time_us     BIGINT NOT NULL,
    run         TEXT NOT NULL,
    origin      TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    problem     BOOLEAN NOT NULL,
    client      TEXT,
    method      TEXT,
    tool        TEXT,
    latency_us  BIGINT,
    opened      TEXT,
    replay_of   TEXT,
    detail      TEXT NOT NULL,    -- JSON
    PRIMARY KEY (session_key, seq, part)
) WITHOUT ROWID;

-- Every index is partial, so that a call that simply worked costs one append and no more.
CREATE INDEX attempts_problems  ON attempts (session_key, seq, part) WHERE problem;
CREATE INDEX attempts_pending   ON attempts (session_key, run)       WHERE outcome = 'pending';
CREATE INDEX attempts_rewritten ON attempts (session_key, revision)  WHERE rewritten;
CREATE INDEX attempts_lists     ON attempts (session_key, seq, part) WHERE method = 'tools/list';
CREATE INDEX attempts_opened    ON attempts (opened)                 WHERE opened IS NOT NULL;
CREATE INDEX attempts_replays   ON attempts (replay_of)              WHERE replay_of IS NOT NULL;

-- One for each run of the probe.
CREATE TABLE reports (
    key           INTEGER PRIMARY KEY AUTOINCREMENT,
    id            TEXT NOT NULL UNIQUE,
    instance_id   TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    session_key   BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    findings      BIGINT NOT NULL,
    heading       TEXT NOT NULL, -- JSON: what a list of reports shows
    body          BLOB NOT NULL, -- JSON, compressed: all of it
    created_at_us BIGINT NOT NULL
);

CREATE INDEX reports_instance ON reports (instance_id, key);

CREATE TABLE providers (
    id            TEXT PRIMARY KEY,
    user_id       TEXT NOT NULL REFERENCES users,
    name          TEXT NOT NULL,
    connection    BLOB NOT NULL, -- sealed: its API, its URL and its key
    created_at_us BIGINT NOT NULL
);

CREATE TABLE conversations (
    id            TEXT PRIMARY KEY,
    user_id       TEXT NOT NULL REFERENCES users,
    title         TEXT,
    settings      TEXT, -- JSON: those of its last turn
    node_id       TEXT REFERENCES nodes ON DELETE SET NULL, -- the node that is running a turn
    created_at_us BIGINT NOT NULL,
    updated_at_us BIGINT NOT NULL
);

CREATE TABLE messages (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    place           INTEGER NOT NULL,
    body            TEXT NOT NULL, -- JSON
    exchanges       BLOB,          -- JSON, compressed: what went to the model and came back
    PRIMARY KEY (conversation_id, place)
);

CREATE TABLE nodes (
    id            TEXT PRIMARY KEY,
    started_at_us BIGINT NOT NULL
);

-- A node holds what is live for an instance (children, credentials), and takes requests for it.
CREATE TABLE leases (
    instance_id TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    node_id     TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    api_url     TEXT NOT NULL,
    token       BLOB NOT NULL, -- sealed: what other nodes present at api_url
    agent_url   TEXT,
    needs_token BOOLEAN NOT NULL, -- agents have to present the agent token
    probing     TEXT,             -- 'waiting' or 'running', until its first probe is over
    PRIMARY KEY (instance_id, node_id)
);

-- Runs that have not ended. One whose node is gone ended abruptly.
CREATE TABLE open_runs (
    session_key BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    run         TEXT NOT NULL,
    node_id     TEXT NOT NULL,
    PRIMARY KEY (session_key, run)
);
