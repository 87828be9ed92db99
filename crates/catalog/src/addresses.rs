//! The URLs and paths at which agents and apps find a server. Neither is told a key in the server's own path.

use staple_cluster::ports;
use staple_edge::{PublicPath, Target};
use staple_protocol::redact::Redactor;
use staple_store::{Instance, Store};

use crate::definition::Definition;
use crate::service::Catalog;

/// A key in the server's path gives way to a keyed hash of it, which opens this edge and nothing else.
/// A tunnel's secret goes in front. `None` if it is just the server's own path.
pub fn path_for_agents(store: &Store, instance: &Instance, target: &Target) -> Option<PublicPath> {
    let secret = instance.tunnel_secret.iter().map(|secret| format!("/{secret}"));
    let segments = segments(instance, target).map(|(segment, is_key)| match is_key {
        true => format!("/{}", stand_in(store, segment)),
        false => format!("/{segment}"),
    });
    let path: String = secret.chain(segments).collect();
    let is_only_way = instance.tunnel_secret.is_some();
    let stand_ins = stand_ins(store, instance, target);
    (path != target.path()).then_some(PublicPath { path, is_only_way, stand_ins })
}

/// An app has a token, so a key is simply left out of its path.
pub fn path_for_apps(store: &Store, instance: &Instance, target: &Target) -> PublicPath {
    let plain: Vec<_> =
        segments(instance, target).filter(|(_, is_key)| !is_key).map(|(it, _)| it).collect();
    PublicPath {
        path: format!("/{}", plain.join("/")),
        is_only_way: false,
        stand_ins: stand_ins(store, instance, target),
    }
}

/// The path and query of the agent URL. A credential in the query is for the user to put back.
pub fn agent_address(store: &Store, instance: &Instance, target: &Target) -> String {
    let public = path_for_agents(store, instance, target);
    let path = public.as_ref().map_or(target.path(), |public| &public.path);
    let query = match target {
        Target::Url(url) => url.query().map(|query| format!("?{query}")).unwrap_or_default(),
        Target::Command(_) => String::new(),
    };
    format!("{path}{}", Redactor::default().url(&query).unwrap_or(query))
}

fn stand_ins(store: &Store, instance: &Instance, target: &Target) -> Vec<(String, String)> {
    let keys = segments(instance, target).filter(|(_, is_key)| *is_key);
    keys.map(|(key, _)| (key.into(), stand_in(store, key))).collect()
}

fn stand_in(store: &Store, key: &str) -> String {
    store.keyed_hash("path", key)
}

/// Each segment of the server's path, and whether it is a key.
fn segments<'a>(instance: &Instance, target: &'a Target) -> impl Iterator<Item = (&'a str, bool)> {
    let concealed =
        Definition::of(&instance.server).map(|it| it.concealed().to_vec()).unwrap_or_default();
    target.path().split('/').skip(1).map(move |segment| {
        let is_concealed = concealed.iter().any(|secret| segment.contains(secret));
        (segment, is_concealed || staple_protocol::redact::is_key_segment(segment))
    })
}

impl Catalog {
    /// The URL of an instance's endpoint for apps, if that is open.
    pub fn app_url(&self, instance: &Instance) -> Option<String> {
        let origin = match &self.cluster.deployment.public_url {
            Some(public) => public.origin_of(instance.app_label.as_ref()?),
            None => format!("http://{}", ports::loopback(instance.app_port?)),
        };
        let target = Definition::of(&instance.server).ok()?.target(self.expander()).ok()?;
        Some(origin + &path_for_apps(&self.store, instance, &target).path)
    }

    /// The agent URL of a tunnel, until the tunnel is revoked.
    pub fn tunnel_url(&self, instance: &Instance) -> Option<String> {
        let Ok(Definition::Tunnel(target)) = Definition::of(&instance.server) else { return None };
        let public = self.cluster.deployment.public_url.as_ref()?;
        let origin = public.origin_of(instance.tunnel_label.as_ref()?);
        Some(origin + &agent_address(&self.store, instance, &target))
    }
}
