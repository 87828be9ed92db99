//! How an instance's latest sign-in stands, where its stored tokens do not say.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use staple_error::Result;
use staple_store::{Instance, InstanceEdit, InstanceId, Store};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignInProgress {
    WaitingUntil(Timestamp),
    Failed(String),
    Over,
}

/// Where progress is kept.
#[derive(Clone)]
pub enum SignInLog {
    /// A sign-in ends with the process that began it.
    InMemory(Arc<Mutex<HashMap<InstanceId, SignInProgress>>>),
    /// Any node may be asked about it.
    InStore,
}

impl SignInLog {
    pub fn read(&self, instance: &Instance) -> Option<SignInProgress> {
        match self {
            Self::InMemory(latest) => latest.lock().get(&instance.id).cloned(),
            Self::InStore => serde_json::from_str(instance.signing_in.as_deref()?).ok(),
        }
    }

    pub async fn write(&self, store: &Store, instance: &InstanceId, progress: SignInProgress) {
        match self {
            Self::InMemory(latest) => {
                latest.lock().insert(instance.clone(), progress);
            }
            Self::InStore => {
                let signing_in = serde_json::to_string(&progress).ok();
                let edit = |_: &Instance| {
                    Result::Ok(InstanceEdit { signing_in, ..InstanceEdit::default() })
                };
                store.edit_instance(instance, edit).await.ok();
            }
        }
    }
}
