//! Which instance a wrapped command is.
//!
//! `wrap` writes that into the entry, as `--entry`. One that was wrapped by hand has only its name, its
//! words and its folder, any of which can change from one start to the next. Where those leave a doubt,
//! it is taken for the instance that is switched off or filtered, so that a filter never fails open.

use staple_configs::{entry_id, has_placeholder};
use staple_edge::CommandLine;
use staple_error::{ErrorKind, Result};
use staple_store::{Enrolment, Instance, Store};

use crate::definition::Definition;
use crate::settings::{Preferences, sealable};

/// A command as a client has started it.
#[derive(Clone)]
pub struct Entry {
    pub id: Option<String>,
    pub name: Option<String>,
    pub command: CommandLine,
}

/// How an instance compares with an entry.
struct Candidate {
    instance: Instance,
    preferences: Preferences,
    /// `None` if it was sealed with another key.
    command: Option<CommandLine>,
}

/// The instance that an entry is, if any. This needs neither a lock on the store nor its key.
pub async fn instance_of_entry(store: &Store, entry: &Entry) -> Result<Option<Instance>> {
    let definition = sealable(&Definition::Command(entry.command.clone()))?;
    let enrolment = Enrolment { definition, name: entry.name.as_deref(), suggested_name: "" };
    let exact = store.enrolled(&enrolment).await?.map(|instance| instance.id);
    let mut candidates =
        Vec::from_iter(store.instances().await?.into_iter().filter_map(Candidate::new));
    let is_exact = |candidate: &Candidate| Some(&candidate.instance.id) == exact.as_ref();

    let sure = match &entry.id {
        Some(id) => candidates.iter().position(|candidate| candidate.is_entry(id)).or_else(|| {
            candidates
                .iter()
                .position(|candidate| is_exact(candidate) && !candidate.has_run_as_entry())
        }),
        None => candidates.iter().position(is_exact),
    };
    if let Some(place) = sure {
        return Ok(Some(candidates.swap_remove(place).instance));
    }

    candidates.retain(|candidate| candidate.may_be(entry));
    narrow(&mut candidates, |candidate| candidate.has_folder_of(entry));
    narrow(&mut candidates, |candidate| candidate.instance.is_restricted());
    narrow(&mut candidates, |candidate| candidate.has_words_of(entry));
    match &candidates[..] {
        [first, second, ..] if first.instance.is_restricted() => Err(ErrorKind::Invalid.because(format!(
            "This command could be the MCP {} or {}, and Staple will not guess whose filter applies. \
             Run `staple mcps wrap` on the client's file, or give it a --name of its own.",
            first.instance.slug, second.instance.slug
        ))),
        _ => Ok(candidates.into_iter().next().map(|candidate| candidate.instance)),
    }
}

/// As [`instance_of_entry`], and makes the instance if there is none.
pub async fn enrol_entry(store: &Store, entry: &Entry) -> Result<Instance> {
    let definition = Definition::Command(entry.command.clone());
    let suggested_name = definition.suggested_name();
    let enrolment = Enrolment {
        definition: sealable(&definition)?,
        name: entry.name.as_deref(),
        suggested_name: &suggested_name,
    };
    // In this order, an instance that another process makes meanwhile is not taken for another entry's.
    let exact = store.enrolled(&enrolment).await?;
    let known = instance_of_entry(store, entry).await?;
    let id = match (known, exact) {
        (Some(known), Some(exact)) if known.id == exact.id => store.enrol(&enrolment).await?.id,
        (Some(known), _) => known.id,
        // Another project's entry has the same words, and its client has started it in this folder.
        (None, Some(other)) => store.add_instance(&other.server.id, &other.name).await?,
        (None, _) => store.enrol(&enrolment).await?.id,
    };
    store
        .edit_instance(&id, |instance| {
            let mut preferences = Preferences::of(instance);
            preferences.add_entry(entry.id.as_ref());
            Ok(preferences.edit())
        })
        .await
}

impl Candidate {
    /// `None` for a server that is no command.
    fn new(instance: Instance) -> Option<Self> {
        let command = match Definition::of(&instance.server) {
            Ok(definition) => Some(definition.command()?.clone()),
            Err(_) => None,
        };
        Some(Self { preferences: Preferences::of(&instance), instance, command })
    }

    /// An instance with no entries yet is the entry if it has the entry's name and lies in its project.
    fn is_entry(&self, id: &str) -> bool {
        if !self.preferences.entries.is_empty() {
            return self.preferences.entries.iter().any(|own| own == id);
        }
        let implied = self.command.as_ref().zip(self.instance.given_name.as_ref());
        implied.is_some_and(|(command, name)| entry_id(&command.folder, name) == id)
    }

    fn has_run_as_entry(&self) -> bool {
        self.instance.is_wrapped && !self.preferences.entries.is_empty()
    }

    fn may_be(&self, entry: &Entry) -> bool {
        let Instance { name, given_name, .. } = &self.instance;
        let is_named_so = match &entry.name {
            Some(wanted) => name == wanted || given_name.as_ref() == Some(wanted),
            None => self.has_words_of(entry) || self.has_script_of(entry),
        };
        let is_another_entry = entry.id.is_some() && !self.preferences.entries.is_empty();
        // A client picks the folder of what it starts, so an imported entry's may differ.
        let is_as_imported = entry.id.is_none()
            && entry.name.is_some()
            && self.preferences.is_imported
            && self.has_words_of(entry);
        is_named_so && !is_another_entry && (self.instance.is_restricted() || is_as_imported)
    }

    fn has_folder_of(&self, entry: &Entry) -> bool {
        self.command.as_ref().is_some_and(|command| command.folder == entry.command.folder)
    }

    /// The client fills in placeholders, so any word may stand for one.
    fn has_words_of(&self, entry: &Entry) -> bool {
        self.command.as_ref().is_none_or(|command| {
            command.arguments.len() == entry.command.arguments.len()
                && command
                    .words()
                    .zip(entry.command.words())
                    .all(|(own, word)| own == word || has_placeholder(own))
        })
    }

    /// It is in the same folder, and its words are the entry's with some added or taken off the end.
    fn has_script_of(&self, entry: &Entry) -> bool {
        let agrees = |command: &CommandLine| {
            command.words().zip(entry.command.words()).all(|(own, word)| own == word)
        };
        self.has_folder_of(entry) && self.command.as_ref().is_some_and(agrees)
    }
}

/// Keeps the candidates that are `preferred`, if there are any.
fn narrow(candidates: &mut Vec<Candidate>, preferred: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(&preferred) {
        candidates.retain(preferred);
    }
}
