//! The environment that a client gave a wrapped command, kept so that Staple's own calls run the
//! server just as that client did, also after it has quit.

use serde::{Deserialize, Serialize};
use staple_edge::{CommandLine, SECRET_VARIABLES};
use staple_store::{Instance, InstanceId};

use crate::targets::{Preferences, Reachable, Secrets, sealable, unsealed};
use crate::{ErrorKind, Node, Result};

/// One start of a command by a client. Its serialised form is stored, sealed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    #[serde(skip)]
    pub id: String,
    pub command: CommandLine,
    /// The whole environment.
    pub variables: Vec<(String, String)>,
    /// The names of those that were given with `--env`, which are the likeliest to be secrets.
    #[serde(default)]
    pub given: Vec<String>,
}

impl Node {
    /// Keeps how this process was started, with the `given` variables on top, as an instance's latest.
    pub(crate) async fn record_launch(
        &self,
        instance: &InstanceId,
        command: CommandLine,
        given: &[(String, String)],
    ) -> Result<Launch> {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| !SECRET_VARIABLES.contains(&name.as_str()));
        let variables: std::collections::BTreeMap<_, _> =
            inherited.chain(given.iter().cloned()).collect();
        let mut launch = Launch {
            id: String::new(),
            command,
            variables: variables.into_iter().collect(),
            given: given.iter().map(|(name, _)| name.clone()).collect(),
        };
        launch.id = self.store.put_launch(instance, &sealable(&launch)?).await?;
        Ok(launch)
    }

    /// The launch with this id, or without one, the latest.
    pub(crate) async fn launch(
        &self,
        instance: &Instance,
        id: Option<&str>,
    ) -> Result<Option<Launch>> {
        if !instance.is_wrapped {
            return Ok(None);
        }
        let Some((id, body)) = self.store.launch(&instance.id, id).await? else { return Ok(None) };
        Ok(unsealed(Some(&body)).map(|launch| Launch { id, ..launch }))
    }

    /// An instance in the environment that its agents' calls have now, or last had.
    pub(crate) async fn as_agents_have_it(&self, instance: Instance) -> Result<Reachable> {
        let serving = self.serving.lock().get(&instance.id).cloned();
        match serving {
            Some(serving) => match &serving.server.launch {
                Some(launch) => Ok(Reachable::launched(instance, launch.clone())),
                None => self.reachable(instance),
            },
            None => self.as_last_launched(instance).await,
        }
    }

    /// A wrapped command is never run in a guessed environment, where it might use another database.
    pub(crate) async fn as_last_launched(&self, instance: Instance) -> Result<Reachable> {
        if let Some(launch) = self.launch(&instance, None).await? {
            return Ok(Reachable::launched(instance, launch));
        }
        let has_settings =
            Preferences::of(&instance).is_imported || !Secrets::of(&instance).variables.is_empty();
        if instance.is_wrapped && !has_settings {
            return Err(ErrorKind::Invalid.because(format!(
                "Staple does not have the environment that its client gave {0}, so it will not run it. \
                 Start that client once, or give the variables: `staple mcps set {0} --env NAME=VALUE`.",
                instance.slug
            )));
        }
        self.reachable(instance)
    }
}
