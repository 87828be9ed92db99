//! The environment that a client gave a wrapped command, kept so that Staple's own calls run the
//! server just as that client did, also after it has quit.

use serde::{Deserialize, Serialize};
use staple_edge::{CommandLine, SECRET_VARIABLES};
use staple_error::Result;
use staple_store::{Instance, InstanceId, Store};

use crate::settings::{sealable, unsealed};

/// One start of a command by a client. Its serialised form is stored, sealed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    #[serde(skip)]
    pub id: String,
    pub command: CommandLine,
    /// The whole environment.
    pub variables: Vec<(String, String)>,
    /// The names of the variables that were given with `--env`, which are the likeliest to be secrets.
    #[serde(default)]
    pub given: Vec<String>,
}

impl Launch {
    /// Keeps how this process was started, with the `given` variables on top, as an instance's latest launch.
    pub async fn record(
        store: &Store,
        instance: &InstanceId,
        command: CommandLine,
        given: &[(String, String)],
    ) -> Result<Self> {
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
        launch.id = store.put_launch(instance, &sealable(&launch)?).await?;
        Ok(launch)
    }

    /// The launch with this id, or without one, the latest.
    pub async fn find(
        store: &Store,
        instance: &Instance,
        id: Option<&str>,
    ) -> Result<Option<Self>> {
        if !instance.is_wrapped {
            return Ok(None);
        }
        let Some((id, body)) = store.launch(&instance.id, id).await? else { return Ok(None) };
        Ok(unsealed(Some(&body)).map(|launch| Launch { id, ..launch }))
    }
}
