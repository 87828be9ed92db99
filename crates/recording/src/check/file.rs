//! Reading a test file. An unknown or misplaced key is refused with its line, and never ignored.

use std::io::Cursor;

use staple_protocol::Json;
use staple_timeline::excerpt;

use super::contract::has_name;
use super::source::Source;
use super::{CompareOptions, FORMAT, FileError, TestFileBuilder, VERSION};
use crate::{ImportError, Importer};

pub struct TestFile {
    pub(super) source: Source,
    /// Whether the calls were generated from an export, so that `source` is not the file on disk.
    pub is_from_export: bool,
}

/// What a file holds, as views of its text.
pub(super) struct Contents<'a> {
    pub calls: Vec<Call<'a>>,
    pub tools: Option<Json<'a>>,
    /// The names whose `${env:NAME}` is filled in.
    pub variables: Vec<String>,
}

pub struct Call<'a> {
    pub line: usize,
    pub ask: Ask<'a>,
    pub(super) expected: Expected<'a>,
    pub(super) comparing: CompareOptions,
}

pub enum Ask<'a> {
    Tool { name: String, arguments: Json<'a> },
    Other { method: String, params: Json<'a> },
}

#[derive(Clone, Copy)]
pub(super) enum Expected<'a> {
    Result(Json<'a>),
    Error(Json<'a>),
    /// Any success passes. Holds the call's last value, after which an update inserts the answer.
    Success(Json<'a>),
}

impl TestFile {
    /// Takes a test file or an export.
    pub fn read(bytes: Vec<u8>) -> Result<Self, FileError> {
        let (source, is_from_export) = match Importer::open(Cursor::new(bytes.clone())) {
            Ok(export) => {
                (Source::decode(TestFileBuilder::of_export(export)?.write()?.as_bytes())?, true)
            }
            Err(ImportError::NotAnExport | ImportError::EndsInLine(_)) => {
                (Source::decode(&bytes)?, false)
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Self { source, is_from_export })
    }

    pub(super) fn contents(&self) -> Result<Contents<'_>, FileError> {
        let source = &self.source;
        let root = source.root();
        if root.get("format").and_then(Json::as_str).as_deref() != Some(FORMAT) {
            return Err(FileError::OtherKind);
        }
        match root.get("version") {
            Some(version) if version.as_i64() == Some(VERSION) => {}
            Some(version) if version.as_i64() > Some(VERSION) => {
                let why = format!("version {version} needs a newer Staple");
                return Err(source.error_at(version, why));
            }
            version => {
                let why = format!("it has to say \"version\": {VERSION}, written just so");
                return Err(source.error_at(version.unwrap_or(root), why));
            }
        }
        if root.is_too_deep() {
            return Err(source.error_at(root, "it is nested more than 128 deep"));
        }
        let keys = ["format", "version", "ignore", "compare", "calls", "tools", "variables"];
        let [_, _, ignore, compare, calls, tools, variables] = self.members(root, keys)?;
        let variables = self.list(variables, "variables")?.into_iter();
        let variables =
            variables.map(|name| self.text(name, "variables")).collect::<Result<_, _>>()?;
        let comparing = self.comparing(CompareOptions::default(), ignore, compare)?;
        let calls = self.list(calls, "calls")?.into_iter().map(|call| self.call(call, &comparing));

        if let Some(tool) = self.list(tools, "tools")?.into_iter().find(|tool| !has_name(tool)) {
            return Err(source.error_at(tool, "each of \"tools\" has a \"name\""));
        }
        Ok(Contents { calls: calls.collect::<Result<_, _>>()?, tools, variables })
    }

    fn call<'a>(&self, call: Json<'a>, usual: &CompareOptions) -> Result<Call<'a>, FileError> {
        let keys =
            ["tool", "arguments", "method", "params", "result", "error", "ignore", "compare"];
        let [tool, arguments, method, params, result, error, ignore, compare] =
            self.members(call, keys)?;
        for (key, value) in
            [("arguments", arguments), ("params", params), ("result", result), ("error", error)]
        {
            if let Some(value) = value.filter(|value| !value.is_object()) {
                return Err(self.source.error_at(value, format!("\"{key}\" is an object")));
            }
        }
        let ask = match (tool, arguments, method, params) {
            (Some(name), _, None, None) => Ask::Tool {
                name: self.text(name, "tool")?,
                arguments: arguments.unwrap_or(Json::EMPTY_OBJECT),
            },
            (None, None, Some(method), _) => Ask::Other {
                method: self.text(method, "method")?,
                params: params.unwrap_or(Json::EMPTY_OBJECT),
            },
            _ => {
                let why =
                    "a call has either \"tool\" and \"arguments\", or \"method\" and \"params\"";
                return Err(self.source.error_at(call, why));
            }
        };
        let expected = match (result, error) {
            (Some(_), Some(error)) => {
                let why = "a call has a \"result\" or an \"error\", not both";
                return Err(self.source.error_at(error, why));
            }
            (Some(result), None) => Expected::Result(result),
            (None, Some(error)) => Expected::Error(error),
            (None, None) => {
                Expected::Success(call.members().last().map_or(call, |(_, last)| *last))
            }
        };
        let comparing = self.comparing(usual.clone(), ignore, compare)?;
        Ok(Call { line: self.source.line_of(call), ask, expected, comparing })
    }

    fn comparing(
        &self,
        mut comparing: CompareOptions,
        ignore: Option<Json<'_>>,
        compare: Option<Json<'_>>,
    ) -> Result<CompareOptions, FileError> {
        for path in self.list(ignore, "ignore")? {
            let pattern = self.text(path, "ignore")?.parse::<super::Pattern>();
            comparing.ignored.push(pattern.map_err(|why| self.source.error_at(path, why))?);
        }
        if let Some(compare) = compare {
            comparing.is_by_shape = match compare.as_str().as_deref() {
                Some("exact") => false,
                Some("shape") => true,
                _ => {
                    let given = excerpt(compare.text(), 40);
                    let why = format!("\"compare\" is \"exact\" or \"shape\", not {given}");
                    return Err(self.source.error_at(compare, why));
                }
            };
        }
        Ok(comparing)
    }

    fn members<'a, const N: usize>(
        &self,
        object: Json<'a>,
        keys: [&str; N],
    ) -> Result<[Option<Json<'a>>; N], FileError> {
        let mut found = [None; N];
        for (key, value) in object.members() {
            let Some(index) = keys.iter().position(|known| *known == key) else {
                let why =
                    format!("\"{}\" is not one of the keys {}", excerpt(&key, 40), keys.join(", "));
                return Err(self.source.error_at(value, why));
            };
            if found[index].replace(value).is_some() {
                return Err(self.source.error_at(value, format!("\"{key}\" is given twice")));
            }
        }
        Ok(found)
    }

    fn list<'a>(&self, list: Option<Json<'a>>, key: &str) -> Result<Vec<Json<'a>>, FileError> {
        match list {
            Some(list) if !list.is_array() => {
                Err(self.source.error_at(list, format!("\"{key}\" is a list, in square brackets")))
            }
            list => Ok(list.map(Json::elements).unwrap_or_default()),
        }
    }

    fn text(&self, value: Json<'_>, key: &str) -> Result<String, FileError> {
        value
            .as_str()
            .map(Into::into)
            .ok_or_else(|| self.source.error_at(value, format!("\"{key}\" takes text, in quotes")))
    }
}

impl Ask<'_> {
    /// The tool's name, or the method with what it asks for.
    pub fn name(&self) -> String {
        match self {
            Self::Tool { name, .. } => name.clone(),
            Self::Other { method, params } => {
                match params.get("uri").or(params.get("name")).and_then(Json::as_str) {
                    Some(subject) => format!("{method} {}", excerpt(&subject, 200)),
                    None => method.clone(),
                }
            }
        }
    }
}
