//! From each entry of a list to a server, or to the reason why it is skipped.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use utoipa::ToSchema;

use crate::lists::{self, RawEntry, URL_KEYS};
use crate::placeholders::{Rules, Unresolved};
use crate::text::Text;
use crate::tree::{self, Node, Value};
use crate::{Client, ConfigError, Restrictions, entry_id, wrap};

/// The keys that are not imported, each with the note that the user is shown.
const NOT_IMPORTED: [(&str, &str); 4] = [
    (
        "headersHelper",
        "Its headersHelper is a shell command, which Staple does not run. Add its headers by hand.",
    ),
    (
        "http_headers_helper",
        "Its http_headers_helper is a shell command, which Staple does not run. Add its headers by hand.",
    ),
    (
        "sandboxEnabled",
        "It asks for VS Code's sandbox. Staple has none, and runs the command as it is.",
    ),
    ("envFile", "Its envFile was not read. Add those variables by hand."),
];

/// What is known of a list besides its bytes.
pub struct Source<'a> {
    pub path: Option<&'a Path>,
    /// `None` detects the client from the file.
    pub client: Option<Client>,
    /// The project's folder, which commands run in. It is absolute.
    pub folder: &'a Path,
    /// The project that the file lies in, if that is known.
    pub project: Option<&'a Path>,
    pub home: Option<&'a Path>,
    /// The answers to VS Code's inputs.
    pub inputs: &'a HashMap<String, String>,
}

pub struct Listed {
    pub client: Option<Client>,
    pub entries: Vec<Entry>,
    /// The inputs that skipped entries still need a value for.
    pub inputs: Vec<Input>,
    /// The answers to inputs that are passwords.
    pub passwords: Vec<String>,
}

pub struct Entry {
    pub name: String,
    /// The `--entry` that `staple stdio` is given when this entry is wrapped, if that is known.
    pub id: Option<String>,
    /// The error is a sentence on why it is skipped.
    pub server: Result<Server, String>,
    pub notes: Vec<String>,
}

/// A server as its entry describes it. Any of the strings may hold placeholders.
pub struct Server {
    pub address: Address,
    /// Whether the client would fill in a placeholder in the address, or take it as it is.
    pub expands: bool,
    pub headers: Vec<(String, String)>,
    pub variables: Vec<(String, String)>,
    pub restrictions: Restrictions,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub scope: Option<String>,
    pub callback_port: Option<u16>,
}

pub enum Address {
    Url(String),
    Command { program: String, arguments: Vec<String>, folder: PathBuf },
}

/// A value that VS Code asks its user for, and keeps outside the file.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = ImportInput)]
pub struct Input {
    pub id: String,
    #[schema(required)]
    pub description: Option<String>,
    pub password: bool,
}

pub fn read(bytes: &[u8], source: &Source<'_>) -> Result<Listed, ConfigError> {
    let (format, root) = tree::parse_pasted(&Text::decode(bytes)?.text)?;
    let client = source.client.or_else(|| Client::of(format, &root, source.path));
    let mut entries = Vec::new();
    let mut missing = Vec::new();
    for raw in lists::servers(&root)? {
        let RawEntry { name, node, project } = raw;
        let home_project = project.map(Path::new).or(source.project);
        let id = written_id(node).or(home_project.map(|project| entry_id(project, name)));
        let project = source.folder.join(project.unwrap_or_default());
        let project = project.components().collect::<PathBuf>();
        let rules = Rules { client, project: &project, home: source.home, inputs: source.inputs };
        let mut reader =
            EntryReader { rules, unresolved: Unresolved::default(), notes: Vec::new() };
        let server = reader.server(node, Restrictions::of(&raw, &root));
        let Unresolved { missing_inputs, unsupported, literal } = reader.unresolved;
        let server = match (missing_inputs.first(), unsupported.first()) {
            (_, Some(placeholder)) => Err(format!(
                "Staple cannot fill in {placeholder}. Write its value there, or use a variable."
            )),
            (Some(id), _) => Err(format!("It needs a value for the input \"{id}\".")),
            _ => server,
        };
        let literal = literal.first().map(|placeholder| {
            format!(
                "{placeholder} is kept as it is written, since {} does not fill it in.",
                client.map_or("Staple", Client::name)
            )
        });
        missing.extend(missing_inputs);
        entries.push(Entry {
            name: name.into(),
            id,
            server,
            notes: reader.notes.into_iter().chain(literal).collect(),
        });
    }
    missing.sort();
    missing.dedup();
    let answers = source
        .inputs
        .iter()
        .filter(|(id, value)| !value.is_empty() && describe_input(&root, id.to_string()).password);
    Ok(Listed {
        passwords: answers.map(|(_, value)| value.clone()).collect(),
        client,
        entries,
        inputs: missing.into_iter().map(|id| describe_input(&root, id)).collect(),
    })
}

fn describe_input(root: &Node, id: String) -> Input {
    let declared = root.get("inputs").or_else(|| root.get("mcp")?.get("inputs"));
    let mut declared = declared.map(Node::elements).unwrap_or_default().iter();
    let input = declared.find(|input| text(input, &["id"]) == Some(&id));
    let field = |key| input.and_then(|input| text(input, &[key]));
    Input {
        description: field("description").map(Into::into),
        password: field("password") == Some("true"),
        id,
    }
}

fn text<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a str> {
    node.first_of(keys)?.text()
}

/// The `--entry` of a command that is wrapped already.
fn written_id(entry: &Node) -> Option<String> {
    let launch = launch_of(entry);
    let arguments = launch.get("args")?.texts();
    let own = &arguments[..wrap::wrapped_at(text(launch, &["command", "path"])?, &arguments)?];
    own.iter().find_map(|flag| flag.strip_prefix(wrap::ENTRY_FLAG)).map(Into::into)
}

/// The object that holds the program, its `args` and its `env`. That is the entry itself, except in
/// the form of Zed's that nests them under `command`.
fn launch_of(entry: &Node) -> &Node {
    entry.get("command").filter(|command| command.get("path").is_some()).unwrap_or(entry)
}

struct EntryReader<'a> {
    rules: Rules<'a>,
    unresolved: Unresolved,
    notes: Vec<String>,
}

impl EntryReader<'_> {
    fn server(&mut self, entry: &Node, restrictions: Restrictions) -> Result<Server, String> {
        if !matches!(entry.value, Value::Table(_)) {
            return Err("It is not an object.".into());
        }
        let ignored = NOT_IMPORTED.iter().filter(|(key, _)| entry.get(key).is_some());
        self.notes.extend(ignored.map(|(_, note)| note.to_string()));
        let address = match (entry.get("command"), entry.first_of(&URL_KEYS)) {
            (Some(_), Some(_)) => return Err("It has both a command and a URL.".into()),
            (Some(_), None) => self.command(entry)?,
            (None, Some(url)) => self.url(url, text(entry, &["type"]))?,
            (None, None) => return Err("It has neither a command nor a URL.".into()),
        };
        let expands =
            self.unresolved.literal.iter().all(|literal| !crate::has_placeholder(literal));
        let mut headers = self.pairs(entry.first_of(&["headers", "http_headers"]), "headers")?;
        let named = self.pairs(entry.get("env_http_headers"), "env_http_headers")?;
        headers
            .extend(named.into_iter().map(|(header, name)| (header, format!("${{env:{name}:-}}"))));
        let token = text(entry, &["bearer_token_env_var"]);
        headers
            .extend(token.map(|name| ("authorization".into(), format!("Bearer ${{env:{name}}}"))));
        let oauth = entry.first_of(&["oauth", "auth"]);
        let mut setting =
            |keys: &[&str]| Some(self.rules.rewrite(text(oauth?, keys)?, &mut self.unresolved));
        Ok(Server {
            client_id: setting(&["clientId", "client_id", "CLIENT_ID"]),
            client_secret: setting(&["clientSecret", "client_secret", "CLIENT_SECRET"]),
            callback_port: setting(&["callbackPort", "callback_port"])
                .map(|port| {
                    port.trim_end_matches(".0")
                        .parse()
                        .map_err(|_| "Its callbackPort is not a port.")
                })
                .transpose()?,
            scope: entry
                .get("scopes")
                .or_else(|| oauth?.first_of(&["scopes", "scope"]))
                .map(|scopes| scopes.texts().join(" ")),
            variables: self.pairs(launch_of(entry).get("env"), "env")?,
            restrictions,
            address,
            expands,
            headers,
        })
    }

    fn command(&mut self, entry: &Node) -> Result<Address, String> {
        let launch = launch_of(entry);
        let program = launch.first_of(&["command", "path"]).map(|node| &node.value);
        let program = match program {
            Some(Value::Text(program)) if !program.trim().is_empty() => program.trim(),
            _ => return Err("Its command is empty, or not a string.".into()),
        };
        let arguments = match launch.get("args").map(|node| &node.value) {
            Some(Value::List(arguments)) => arguments.iter().map(Node::text).collect(),
            Some(_) => None,
            None => Some(Vec::new()),
        };
        let arguments: Vec<_> = arguments.ok_or("Its args are not a list of strings.")?;
        let words = match wrap::wrapped_at(program, &arguments) {
            Some(start) => arguments[start..].to_vec(),
            // Cursor takes a whole command line here.
            None if arguments.is_empty() && !program.contains(['/', '\\', '"', '$']) => {
                program.split_whitespace().collect()
            }
            None => [vec![program], arguments].concat(),
        };
        let mut words =
            words.into_iter().map(|word| self.rules.rewrite(word, &mut self.unresolved));
        let program = words.next().unwrap_or_default();
        let arguments = words.collect();
        let given = text(entry, &["cwd"]).map(|cwd| self.rules.rewrite(cwd, &mut self.unresolved));
        let folder = match (given.as_deref().map(Path::new), self.rules.home) {
            (Some(cwd), Some(home)) if cwd.starts_with("~") => {
                home.join(cwd.iter().skip(1).collect::<PathBuf>())
            }
            (Some(cwd), _) if cwd.to_string_lossy().starts_with("${env:") => cwd.into(),
            (cwd, _) => self.rules.project.join(cwd.unwrap_or(Path::new(""))),
        };
        Ok(Address::Command { program, arguments, folder: folder.components().collect() })
    }

    fn url(&mut self, url: &Node, transport: Option<&str>) -> Result<Address, String> {
        let url = self
            .rules
            .rewrite(url.text().ok_or("Its URL is not a string.")?.trim(), &mut self.unresolved);
        match url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase()).as_deref() {
            _ if transport == Some("ws") => {
                Err("It uses WebSocket, which is no MCP transport.".into())
            }
            Some("http" | "https") => Ok(Address::Url(url)),
            _ if url.starts_with("${env:") => Ok(Address::Url(url)),
            _ => Err("Its URL does not start with http:// or https://.".into()),
        }
    }

    fn pairs(&mut self, table: Option<&Node>, what: &str) -> Result<Vec<(String, String)>, String> {
        let wrong = || format!("Its {what} are not an object of strings.");
        let members = match table.map(|node| &node.value) {
            Some(Value::Table(members)) => &members[..],
            Some(_) => return Err(wrong()),
            None => &[],
        };
        let given = members.iter().filter(|member| !matches!(member.node.value, Value::Null));
        given
            .map(|member| {
                let value = member.node.text().ok_or_else(wrong)?;
                Ok((member.key.clone(), self.rules.rewrite_value(value, &mut self.unresolved)))
            })
            .collect()
    }
}
