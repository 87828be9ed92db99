//! One redactor for each instance, shared by all of its runs in this node. So a token that an agent
//! has sent is also found in what the server then tells the Playground, and the other way round.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use staple_edge::CommandLine;
use staple_protocol::redact::{Fingerprints, Redactor, Source};
use staple_store::{InstanceId, random};

use crate::env_files::EnvFiles;

/// No server reloads a saved `.env` sooner than this.
const FILES_TRUSTED_FOR: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Redactors(Mutex<HashMap<InstanceId, Weak<Mutex<Knowledge>>>>);

#[derive(Clone, Default)]
pub struct SharedRedactor(Arc<Mutex<Knowledge>>);

#[derive(Default)]
struct Knowledge {
    redactor: Redactor,
    files: EnvFiles,
    files_read_at: Option<Instant>,
    /// The fingerprints of the configured secrets, cached until the secrets change.
    fingerprints: Option<Arc<Fingerprints>>,
}

impl Redactors {
    /// An instance's redactor, which lasts for as long as anything holds it.
    pub fn of(&self, instance: &InstanceId) -> SharedRedactor {
        let mut all = self.0.lock();
        all.retain(|_, knowledge| knowledge.strong_count() > 0);
        let known = all.get(instance).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(instance.clone(), Arc::downgrade(&known));
        SharedRedactor(known)
    }
}

impl SharedRedactor {
    /// The redactor, with whatever has been saved in a `.env` file meanwhile.
    pub fn lock(&self) -> MappedMutexGuard<'_, Redactor> {
        MutexGuard::map(self.up_to_date(), |knowledge| &mut knowledge.redactor)
    }

    pub fn adopt(&self, configuration: &Redactor) {
        self.0.lock().adopt(configuration);
    }

    pub fn watch_folder(&self, folder: &Path) {
        let mut knowledge = self.0.lock();
        knowledge.files.add_folder(folder);
        knowledge.files_read_at = None;
    }

    pub fn watch_command(&self, command: &CommandLine) {
        let mut knowledge = self.0.lock();
        knowledge.files.add_command(command);
        knowledge.files_read_at = None;
    }

    /// It is the same `Arc` for as long as the configured secrets stay the same.
    pub fn fingerprints(&self) -> Arc<Fingerprints> {
        let Knowledge { redactor, fingerprints, .. } = &mut *self.up_to_date();
        fingerprints
            .get_or_insert_with(|| Arc::new(redactor.fingerprints(&random::token())))
            .clone()
    }

    fn up_to_date(&self) -> MutexGuard<'_, Knowledge> {
        let mut knowledge = self.0.lock();
        if knowledge.files_read_at.is_none_or(|time| time.elapsed() >= FILES_TRUSTED_FOR) {
            knowledge.files_read_at = Some(Instant::now());
            let variables = knowledge.files.read_changes();
            if !variables.is_empty() {
                let mut configuration = Redactor::default();
                for (name, value) in variables {
                    configuration.learn_variable(&name, &value, Source::File);
                }
                knowledge.adopt(&configuration);
            }
        }
        knowledge
    }
}

impl Knowledge {
    fn adopt(&mut self, configuration: &Redactor) {
        self.redactor.adopt(configuration);
        self.fingerprints = None;
    }
}

/// The secrets among the variables that a child of this process gets.
pub fn learn_environment(redactor: &mut Redactor, given: &[(String, String)]) {
    for (name, value) in std::env::vars_os() {
        redactor.learn_variable(
            &name.to_string_lossy(),
            &value.to_string_lossy(),
            Source::Inherited,
        );
    }
    for (name, value) in given {
        redactor.learn_variable(name, value, Source::Given);
    }
}
