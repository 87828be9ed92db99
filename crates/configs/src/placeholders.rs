//! Each client's variables, rewritten as Staple's one kind: `${env:NAME}` or
//! `${env:NAME:-default}`.
//!
//! Those are stored as they are, and filled in when Staple connects.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR_STR, Path};

use crate::Client::{self, *};

const OPENING: &str = "${env:";

pub struct Rules<'a> {
    /// `None` takes whatever any client would.
    pub client: Option<Client>,
    pub project: &'a Path,
    pub home: Option<&'a Path>,
    pub inputs: &'a HashMap<String, String>,
}

/// What rewriting an entry's values has met.
#[derive(Default)]
pub struct Met {
    pub missing_inputs: Vec<String>,
    /// Placeholders that the client would fill in, and Staple cannot.
    pub unsupported: Vec<String>,
    /// Those that the client leaves as they are.
    pub literal: Vec<String>,
}

impl Rules<'_> {
    pub fn rewrite(&self, mut text: &str, met: &mut Met) -> String {
        let mut rewritten = String::new();
        while let Some((before, after)) = text.split_once('$') {
            rewritten += before;
            let braced = after.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let bare = after.split_at(after.find(|c| !is_name_letter(c)).unwrap_or(after.len()));
            let (replacement, rest) = match braced {
                Some((inside, rest)) => (self.fill(inside, met), rest),
                None if self.client == Some(Gemini) && is_name(bare.0) => {
                    (format!("{OPENING}{}}}", bare.0), bare.1)
                }
                None => ("$".into(), after),
            };
            rewritten += &replacement;
            text = rest;
        }
        rewritten + text
    }

    /// As [`Self::rewrite`], for a value that is always expanded. What only looks like one of
    /// Staple's placeholders gets its dollar sign from a placeholder, and so comes out as it went
    /// in.
    pub fn rewrite_value(&self, text: &str, met: &mut Met) -> String {
        let rewritten = self.rewrite(text, met);
        let lookalikes = met.literal.iter().filter(|literal| has_placeholder(literal));
        lookalikes.fold(rewritten, |text, literal| {
            text.replace(literal, &literal.replacen('$', "${env::-$}", 1))
        })
    }

    fn fill(&self, inside: &str, met: &mut Met) -> String {
        let is = |clients: &[Client]| self.client.is_none_or(|client| clients.contains(&client));
        let (whole, is_editor) = (format!("${{{inside}}}"), is(&[Cursor, Vscode]));
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        let (kind, name) = inside.split_once(':').unwrap_or((inside, ""));
        match (kind, self.home) {
            ("env", _) if is(&[Cursor, Vscode, Windsurf]) => return whole,
            ("input", _) if is(&[Vscode]) => match self.inputs.get(name) {
                Some(value) => return value.clone(),
                None => met.missing_inputs.push(name.into()),
            },
            ("workspaceFolder" | "workspaceRoot", _) if is_editor => return shown(self.project),
            ("CLAUDE_PROJECT_DIR", _) if is(&[ClaudeCode]) => return shown(self.project),
            ("workspaceFolderBasename", _) if is_editor => {
                return shown(self.project.file_name().unwrap_or_default().as_ref());
            }
            ("userHome", Some(home)) if is_editor => return shown(home),
            ("pathSeparator" | "/", _) if is_editor => return MAIN_SEPARATOR_STR.into(),
            ("file", _) if is(&[Windsurf]) => met.unsupported.push(whole.clone()),
            _ if is(&[ClaudeCode, Gemini])
                && is_name(kind)
                && (name.is_empty() || name.starts_with('-')) =>
            {
                return format!("{OPENING}{inside}}}");
            }
            ("command" | "config", _) if is_editor => met.unsupported.push(whole.clone()),
            _ if is(&[ClaudeCode]) && kind.starts_with("user_config.") => {
                met.unsupported.push(whole.clone())
            }
            _ => met.literal.push(whole.clone()),
        }
        whole
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn is_name(text: &str) -> bool {
    text.chars().all(is_name_letter) && text.starts_with(|first: char| !first.is_ascii_digit())
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(OPENING)
}

/// Fills in Staple's placeholders. The error is the name of a variable that is not set.
pub fn expand(mut text: &str, lookup: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once(OPENING)
        && let Some((inside, rest)) = after.split_once('}')
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(n, d)| (n, Some(d)));
        let value = lookup(name).filter(|value| !value.is_empty() || default.is_none());
        expanded.extend([before, &value.or(default.map(Into::into)).ok_or(name)?]);
        text = rest;
    }
    Ok(expanded + text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_has_its_own_variables_and_leaves_the_others_alone() {
        let text = "$A ${B} ${C:-c} ${env:D} ${workspaceFolder} $5";
        for (client, expected) in [
            (ClaudeDesktop, text),
            (ClaudeCode, "$A ${env:B} ${env:C:-c} ${env:D} ${env:workspaceFolder} $5"),
            (Gemini, "${env:A} ${env:B} ${env:C:-c} ${env:D} ${env:workspaceFolder} $5"),
            (Cursor, "$A ${B} ${C:-c} ${env:D} /shop $5"),
        ] {
            let rules = Rules {
                client: Some(client),
                project: "/shop".as_ref(),
                home: None,
                inputs: &HashMap::new(),
            };
            assert_eq!(rules.rewrite(text, &mut Met::default()), expected, "{client:?}");
        }
    }

    #[test]
    fn a_variable_that_is_not_set_is_named() {
        let lookup = |name: &str| (name == "A").then(|| "${env:B}".to_owned());
        assert_eq!(expand("${env:A}/${env:B:-b}", lookup).unwrap(), "${env:B}/b");
        assert_eq!(expand("${env:A}/${env:B}", lookup).unwrap_err(), "B");
    }
}
