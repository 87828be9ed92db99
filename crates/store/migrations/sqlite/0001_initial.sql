-- Times are microseconds since the Unix epoch. Columns described as sealed are encrypted.

-- Facts about the store itself.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
);

CREATE TABLE users (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL UNIQUE,
    password      TEXT, -- an Argon2 hash
    admin         BOOLEAN NOT NULL,
    created_at_us BIGINT NOT NULL
);

-- Everything on a laptop belongs to this user, who on a relay is the first administrator.
INSERT INTO users VALUES ('owner', 'owner', NULL, TRUE, unixepoch() * 1000000);

-- Each hash is the SHA-256 of a token that is itself not kept.
CREATE TABLE tokens (
    hash          BLOB PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    user_id       TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    name          TEXT, -- a browser's has none
    created_at_us BIGINT NOT NULL,
    expires_at_us BIGINT
);

CREATE INDEX tokens_user ON tokens (user_id);

CREATE TABLE invitations (
    hash          BLOB PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    user_id       TEXT REFERENCES users ON DELETE CASCADE, -- it sets this user's password
    invited_by    TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    admin         BOOLEAN NOT NULL,
    note          TEXT,
    created_at_us BIGINT NOT NULL,
    expires_at_us BIGINT NOT NULL
);

-- The tokens that this machine presents to relays.
CREATE TABLE logins (
    relay TEXT PRIMARY KEY,
    token BLOB NOT NULL -- sealed
);

CREATE TABLE servers (
    id            TEXT PRIMARY KEY,
    fingerprint   BLOB NOT NULL UNIQUE, -- a keyed hash of the definition, to find it again
    definition    BLOB NOT NULL,        -- sealed: a URL, or a command and its folder
    name          TEXT NOT NULL,
    description   TEXT,
    enabled       BOOLEAN NOT NULL DEFAULT TRUE,
    tunnel_of     TEXT REFERENCES users ON DELETE CASCADE, -- only this user sees it
    created_at_us BIGINT NOT NULL
);

CREATE INDEX servers_tunnels ON servers (tunnel_of);

CREATE TABLE instances (
    id               TEXT PRIMARY KEY,
    user_id          TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    server_id        TEXT NOT NULL REFERENCES servers ON DELETE CASCADE,
    slug             TEXT NOT NULL,
    given_name       TEXT,                       -- the --name that finds it again
    name             TEXT,                       -- what it has been renamed to since
    enabled          BOOLEAN NOT NULL DEFAULT TRUE,
    tools_filter     TEXT NOT NULL DEFAULT 'null', -- JSON: null, or the names that are allowed
    settings         TEXT NOT NULL DEFAULT '{}', -- JSON
    credentials      BLOB,                       -- sealed: headers, variables, OAuth settings
    oauth_grant      BLOB,                       -- sealed: registrations and tokens
    signing_in       TEXT,                       -- JSON: how a relay's sign-in stands
    agent_port       BIGINT,
    pages_port       BIGINT,
    tunnel_label     TEXT UNIQUE,                -- its tunnel's host on a relay
    app_label        TEXT UNIQUE,                -- its endpoint for apps, on a relay
    app_port         BIGINT,                     -- and on a laptop
    discovered_paths TEXT NOT NULL DEFAULT '[]', -- JSON: what OAuth discovery has named
    session_key      BIGINT,                     -- the current session
    created_at_us    BIGINT NOT NULL,
    used_at_us       BIGINT NOT NULL,
    UNIQUE (user_id, slug)
);

CREATE INDEX instances_server ON instances (server_id);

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
    user_id       TEXT REFERENCES users ON DELETE SET NULL, -- none while it is being deleted
    instance_id   TEXT REFERENCES instances ON DELETE SET NULL,
    name          TEXT NOT NULL,
    imported      BOOLEAN NOT NULL DEFAULT FALSE,
    hidden_by     TEXT,                      -- the node that is importing or deleting it
    first_seq     BIGINT NOT NULL DEFAULT 1, -- earlier events were removed to make room
    last_seq      BIGINT NOT NULL DEFAULT 0, -- writers lock this row, so seqs commit in order
    events        BIGINT NOT NULL DEFAULT 0,
    attempts      BIGINT NOT NULL DEFAULT 0,
    problems      BIGINT NOT NULL DEFAULT 0,
    bytes         BIGINT NOT NULL DEFAULT 0, -- of its blocks
    share_hash    BLOB UNIQUE,               -- of the token in its read-only link
    created_at_us BIGINT NOT NULL,
    updated_at_us BIGINT NOT NULL
);

CREATE INDEX sessions_user   ON sessions (user_id);
CREATE INDEX sessions_hidden ON sessions (hidden_by) WHERE hidden_by IS NOT NULL;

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
    part        BIGINT NOT NULL,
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

-- What the user has asked of a row: to keep it as a test, or to replay it on a save.
CREATE TABLE marks (
    session_key BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    mark        TEXT NOT NULL,
    seq         BIGINT NOT NULL,
    part        BIGINT NOT NULL,
    PRIMARY KEY (session_key, mark, seq, part)
);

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
    name          TEXT NOT NULL,
    connection    BLOB NOT NULL, -- sealed: its API, its URL and its key
    created_at_us BIGINT NOT NULL
);

CREATE TABLE conversations (
    id            TEXT PRIMARY KEY,
    user_id       TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    title         TEXT,
    settings      TEXT, -- JSON: those of its last turn
    node_id       TEXT, -- the node that is running a turn
    created_at_us BIGINT NOT NULL,
    updated_at_us BIGINT NOT NULL
);

CREATE INDEX conversations_user ON conversations (user_id);

CREATE TABLE messages (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    place           BIGINT NOT NULL,
    body            TEXT NOT NULL, -- JSON
    exchanges       BLOB,          -- JSON, compressed: what went to the model and came back
    PRIMARY KEY (conversation_id, place)
);

-- OAuth clients that have registered themselves.
CREATE TABLE apps (
    client_id     TEXT PRIMARY KEY,
    secret_hash   BLOB,
    metadata      TEXT NOT NULL, -- JSON
    is_approved   BOOLEAN NOT NULL DEFAULT FALSE, -- those that never are get forgotten
    created_at_us BIGINT NOT NULL
);

CREATE TABLE access_requests (
    id            TEXT PRIMARY KEY,
    body          TEXT NOT NULL, -- JSON
    expires_at_us BIGINT NOT NULL
);

CREATE TABLE grants (
    id            TEXT PRIMARY KEY,
    user_id       TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    request       TEXT NOT NULL, -- JSON: the access request that was approved
    created_at_us BIGINT NOT NULL,
    used_at_us    BIGINT
);

CREATE TABLE granted_instances (
    grant_id    TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    instance_id TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    PRIMARY KEY (grant_id, instance_id)
);

CREATE TABLE grant_tokens (
    hash          BLOB PRIMARY KEY,
    grant_id      TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    kind          TEXT NOT NULL, -- 'code', 'access' or 'refresh'
    is_spent      BOOLEAN NOT NULL DEFAULT FALSE, -- it is kept so that its reuse is noticed
    expires_at_us BIGINT NOT NULL
);

CREATE INDEX grant_tokens_grant ON grant_tokens (grant_id);

CREATE TABLE nodes (
    id            TEXT PRIMARY KEY,
    api_url       TEXT, -- where other nodes reach it
    token         BLOB, -- sealed: what they present there
    is_relay      BOOLEAN NOT NULL DEFAULT FALSE,
    started_at_us BIGINT NOT NULL,
    seen_at_us    BIGINT NOT NULL -- its last heartbeat, on PostgreSQL
);

-- A node holds what is live for an instance (children, credentials), and takes requests for it.
CREATE TABLE leases (
    instance_id TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    node_id     TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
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
