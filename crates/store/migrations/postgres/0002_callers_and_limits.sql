-- A deny list beside the whitelist: JSON, the names that are never allowed.
ALTER TABLE instances ADD COLUMN tools_excluded TEXT NOT NULL DEFAULT '[]';

-- Whether a sign-in or an agent token guarded a tunnel when it last connected, and whether its
-- URL has a secret in its path. That secret is worked out from the label and the store's key.
ALTER TABLE instances ADD COLUMN is_tunnel_guarded BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE instances ADD COLUMN has_tunnel_secret BOOLEAN NOT NULL DEFAULT FALSE;

-- A client has started this instance's command through `staple stdio`.
ALTER TABLE instances ADD COLUMN is_wrapped BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE instances SET is_wrapped = TRUE WHERE id IN (
    SELECT instance_id FROM attempts JOIN sessions ON key = session_key
    WHERE opened IS NOT NULL AND opened LIKE 'stdio:%'
);

-- Each way in which a client has started a wrapped command.
CREATE TABLE launches (
    instance_id   TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    id            TEXT NOT NULL, -- a keyed hash of the body
    body          BYTEA NOT NULL, -- sealed: the command, its folder and its environment
    started_at_us BIGINT NOT NULL,
    PRIMARY KEY (instance_id, id)
);

-- A relay offers its users only what an administrator has listed there. The rest was stored by a
-- laptop's commands, and is the owner's alone. Format 1 did not say which was which, so whatever
-- only the owner has used is taken for private.
ALTER TABLE servers ADD COLUMN is_listed BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE servers SET is_listed = TRUE WHERE tunnel_of IS NULL AND (
    id IN (SELECT server_id FROM instances WHERE user_id <> 'owner')
    OR id NOT IN (SELECT server_id FROM instances) AND (SELECT count(*) FROM users) > 1
);
ALTER TABLE providers ADD COLUMN is_listed BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE providers SET is_listed = (SELECT count(*) FROM users) > 1;

-- The room taken by the attempts that were written with a block, which `sessions.bytes` includes.
-- A block of format 1 has none, and counts as 125 bytes for each of its events.
ALTER TABLE blocks ADD COLUMN row_bytes BIGINT;
UPDATE sessions SET bytes = bytes + 125 * events;

-- The earlier message whose exchanges this one's are compressed against.
ALTER TABLE messages ADD COLUMN exchanges_base BIGINT;

-- A report belongs to its instance, and outlives the session that has its evidence.
ALTER TABLE reports DROP COLUMN session_key;
