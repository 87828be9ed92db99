//! Finding the server entries in a parsed file.

use crate::ConfigError;
use crate::tree::{Member, Node, Value};

const ROOTS: [&[&str]; 5] =
    [&["mcpServers"], &["servers"], &["context_servers"], &["mcp_servers"], &["mcp", "servers"]];
pub const URL_KEYS: [&str; 3] = ["httpUrl", "serverUrl", "url"];

#[derive(Clone, Copy)]
pub struct RawEntry<'a> {
    /// Empty for a pasted entry that has no name.
    pub name: &'a str,
    pub node: &'a Node,
    /// The project folder that the entry is listed under, in Claude Code's per-project lists.
    pub project: Option<&'a str>,
}

pub fn servers(root: &Node) -> Result<Vec<RawEntry<'_>>, ConfigError> {
    let at = |path: &[&str]| path.iter().try_fold(root, |node, key| node.get(key));
    let mut lists: Vec<_> = ROOTS.into_iter().filter_map(at).map(|list| (list, None)).collect();
    lists.extend(root.get("mcp.servers").map(|list| (list, None)));
    for Member { key, node, .. } in root.get("projects").map(Node::members).unwrap_or_default() {
        lists.extend(node.get("mcpServers").map(|list| (list, Some(key.as_str()))));
    }
    lists.retain(|(list, _)| matches!(list.value, Value::Table(_)));
    if lists.is_empty() && is_entry(root) {
        let name = root.get("name").and_then(Node::text).unwrap_or_default();
        return Ok(vec![RawEntry { name, node: root, project: None }]);
    }
    if lists.is_empty() && root.members().iter().any(|member| is_entry(&member.node)) {
        lists.push((root, None));
    }
    if lists.is_empty() {
        return Err(ConfigError::NoServers);
    }
    let entries = lists.into_iter().flat_map(|(list, project)| {
        let is_last = move |member: &&Member| {
            list.members()
                .iter()
                .all(|other| other.key != member.key || other.start <= member.start)
        };
        let members = list.members().iter().filter(is_last);
        members.map(move |member| RawEntry { name: &member.key, node: &member.node, project })
    });
    Ok(entries.collect())
}

fn is_entry(node: &Node) -> bool {
    node.get("command").or(node.first_of(&URL_KEYS)).is_some_and(|value| value.text().is_some())
}
