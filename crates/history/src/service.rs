//! Recordings as a service, and the look-ups that all its parts begin with.

use std::sync::Arc;

use staple_catalog::Project;
use staple_cluster::{Cluster, Visitor};
use staple_error::{Error, ErrorKind, Result};
use staple_store::{self as store, Instance, Store, slugify};
use staple_timeline::SessionId;

#[derive(Clone)]
pub struct History {
    pub store: Store,
    pub(crate) cluster: Cluster,
    pub(crate) reach: Reach,
}

/// Which sessions are in view.
#[derive(Clone, Default)]
pub enum Reach {
    #[default]
    All,
    /// A project's. Another can still be asked for by its id or its name.
    Preferring(Arc<Project>),
    Only(Arc<Project>),
}

impl Reach {
    pub fn project(&self) -> Option<&Project> {
        match self {
            Self::All => None,
            Self::Preferring(project) | Self::Only(project) => Some(project),
        }
    }

    pub(crate) fn has(&self, session: &store::Session, instances: &[Instance]) -> bool {
        self.project().is_none_or(|project| {
            let instance = instances.iter().find(|one| Some(&one.id) == session.instance.as_ref());
            instance.is_some_and(|instance| project.owns(instance))
                || session.imported_in.as_deref() == project.folder.to_str()
        })
    }
}

impl History {
    pub fn new(cluster: Cluster) -> Self {
        Self { store: cluster.store.clone(), cluster, reach: Reach::All }
    }

    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self::new(self.cluster.for_visitor(visitor))
    }

    pub fn within(&self, reach: Reach) -> Self {
        Self { reach, ..self.clone() }
    }

    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    /// The session with this id, or the newest with this name or of the instance with this slug or name.
    /// Without any, the session in view that was last written or imported.
    pub async fn stored_session(&self, wanted: Option<&str>) -> Result<store::Session> {
        let wanted = wanted.map(|text| text.trim().to_lowercase());
        if let Some(id) = &wanted
            && let Some(session) = self.store.session(&id.as_str().into()).await?
        {
            return self.readied(session).await;
        }
        let instances = self.store.instances().await?;
        let mut sessions = self.store.sessions().await?;
        let Some(wanted) = wanted else {
            let newest = sessions.into_iter().find(|session| self.reach.has(session, &instances));
            return self.readied(newest.ok_or_else(|| self.nothing_recorded())?).await;
        };
        sessions.sort_by_key(|session| !self.reach.has(session, &instances));
        let is_of = |session: &store::Session, is_named: &dyn Fn(&Instance) -> bool| {
            instances.iter().any(|one| Some(&one.id) == session.instance.as_ref() && is_named(one))
        };
        let by_slug = sessions.iter().find(|session| is_of(session, &|one| one.slug == wanted));
        let is_wanted = |name: &str| name.to_lowercase() == wanted || slugify(name) == wanted;
        let by_name = sessions.iter().find(|session| {
            is_wanted(&session.name) || is_of(session, &|one| is_wanted(&one.name))
        });
        self.readied(by_slug.or(by_name).ok_or_else(|| no_session(&wanted))?.clone()).await
    }

    pub(crate) async fn session_with_id(&self, id: &SessionId) -> Result<store::Session> {
        self.readied(self.store.session(id).await?.ok_or_else(|| no_session(id.as_str()))?).await
    }

    /// A session that may be read, with its problems worked out.
    async fn readied(&self, session: store::Session) -> Result<store::Session> {
        if matches!(self.reach, Reach::Only(_))
            && !self.reach.has(&session, &self.store.instances().await?)
        {
            return Err(ErrorKind::Forbidden.because(format!(
                "Session {} is not this project's. `staple mcp --all` reads every session.",
                session.id
            )));
        }
        Ok(self.grouped(session).await)
    }

    /// A store that cannot be written to can still be read, though without its old sessions' problems.
    pub async fn grouped(&self, session: store::Session) -> store::Session {
        match session.ungrouped_from {
            Some(_) => self.store.grouped(session.clone()).await.unwrap_or(session),
            None => session,
        }
    }

    fn nothing_recorded(&self) -> Error {
        ErrorKind::NotFound.because(match self.reach {
            Reach::All => "Nothing has been recorded yet. Start with `staple demo` or `staple up`.",
            _ => "Nothing has been recorded in this project yet. Start with `staple up`.",
        })
    }
}

fn no_session(name: &str) -> Error {
    ErrorKind::NotFound
        .because(format!("There is no session \"{name}\". `staple sessions` lists them."))
}

/// The error of a reader that finds events gone which were there when it began.
pub fn shortened() -> Error {
    ErrorKind::Store.because("Part of the session was removed while it was being exported.")
}
