//! Finding the MCP path of a server that was named by its port or origin alone.

use std::sync::Arc;

use staple_client::answers_as_mcp;
use staple_edge::{Edge, Options, Sink, Target, is_loopback};
use staple_error::Result;
use url::Url;

use crate::service::Catalog;

const USUAL_PATHS: [&str; 6] = ["/mcp", "/sse", "/", "/api/mcp", "/mcp/sse", "/v1/mcp"];

/// A path that worked before is tried first, and is assumed if the server is not up yet.
pub async fn find_path(catalog: &Catalog, origin: Url) -> Result<Url> {
    let mut paths = Vec::new();
    for known in
        catalog.store.instances().await?.into_iter().filter_map(|i| catalog.resolve(i).ok())
    {
        match known.target {
            Target::Url(url) if url.origin() == origin.origin() => {
                paths.push(url.path().to_owned())
            }
            _ => {}
        }
    }
    if !is_loopback(origin.host_str().unwrap_or_default()) {
        paths.push("/".into());
    }
    paths.extend(USUAL_PATHS.map(String::from));
    let at = |path: &str| {
        let mut url = origin.clone();
        url.set_path(path);
        url
    };
    for (index, path) in paths.iter().enumerate() {
        // These requests are in a run of their own, which nothing stores.
        let edge = Edge::new(
            &Target::Url(at(path)),
            Options::default(),
            Sink::new(Default::default(), Default::default()),
        );
        if let (Ok(edge), Ok(uri)) = (edge, path.parse())
            && !paths[..index].contains(path)
            && answers_as_mcp(Arc::new(edge), uri).await
        {
            return Ok(at(path));
        }
    }
    let assumed = at(&paths[0]);
    tracing::warn!(
        "Nothing at {} answers as an MCP server yet, so Staple assumes the path {}. If it is \
         another, give the whole URL.",
        origin.origin().ascii_serialization(),
        assumed.path(),
    );
    Ok(assumed)
}
