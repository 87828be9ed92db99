//! The HTTP API under `/api/v1`, and the router that puts it beside the pages.

mod attempts;
mod calls;
mod conversations;
mod extract;
mod guard;
mod mcps;
mod providers;
mod reports;
mod rows;
mod servers;
mod sessions;
mod summaries;
mod tokens;
mod tools;
mod transfer;
mod turns;

use axum::extract::{DefaultBodyLimit, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{Error, ErrorKind, Node, Result, pages};

const MAX_BODY_BYTES: usize = 16 << 20;

#[derive(OpenApi)]
#[openapi(
    info(title = "Staple", version = "1", description = "Every route needs `Authorization: \
                                                         Bearer <token>`."),
    security(("token" = [])),
)]
struct Description;

fn own_routes() -> OpenApiRouter<Node> {
    OpenApiRouter::new()
        .routes(routes!(tokens::create))
        .routes(routes!(sessions::list, sessions::create))
        .routes(routes!(sessions::read, sessions::rename, sessions::delete))
        .routes(routes!(rows::page))
        .routes(routes!(rows::feed))
        .routes(routes!(summaries::choices))
        .routes(routes!(summaries::clients))
        .routes(routes!(summaries::tools))
        .routes(routes!(summaries::connect))
        .routes(routes!(transfer::export))
        .routes(routes!(transfer::import))
        .routes(routes!(reports::list, reports::create))
        .routes(routes!(reports::read))
        .routes(routes!(attempts::curl))
        .routes(routes!(attempts::read))
        .routes(routes!(attempts::replay))
        .routes(routes!(servers::list, servers::create))
        .routes(routes!(servers::change, servers::delete))
        .routes(routes!(mcps::list, mcps::create))
        .routes(routes!(mcps::read, mcps::change, mcps::delete))
        .routes(routes!(mcps::import))
        .routes(routes!(mcps::sign_in, mcps::sign_out))
        .routes(routes!(tools::cached))
        .routes(routes!(tools::validate))
        .routes(routes!(tools::saved, tools::save))
        .routes(routes!(tools::delete_saved))
        .routes(routes!(providers::list, providers::create))
        .routes(routes!(providers::change, providers::delete))
        .routes(routes!(providers::models))
        .routes(routes!(conversations::list, conversations::create))
        .routes(routes!(conversations::read, conversations::rename, conversations::delete))
        .routes(routes!(conversations::export))
        .routes(routes!(conversations::exchanges))
        .routes(routes!(turns::create))
        .routes(routes!(turns::feed))
        .routes(routes!(turns::stop))
        .routes(routes!(turns::approve))
        .routes(routes!(turns::answer))
}

/// These are passed on to the node that is in front of the server.
fn calling_routes() -> OpenApiRouter<Node> {
    OpenApiRouter::new()
        .routes(routes!(calls::refresh))
        .routes(routes!(calls::execute))
        .routes(routes!(calls::request))
        .routes(routes!(calls::answer))
        .routes(routes!(calls::cancel))
}

fn description() -> utoipa::openapi::OpenApi {
    let all = OpenApiRouter::with_openapi(Description::openapi());
    let mut description = all.nest("/api/v1", own_routes().merge(calling_routes())).into_openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description
}

pub fn router(node: Node, with_pages: bool) -> Router {
    let no_route = async || ErrorKind::NotFound.because("There is no such route.");
    let calling = Router::new()
        .nest("/api/v1", calling_routes().into())
        .route("/bodhi/v1/apps/mcps/{id}/tools/refresh", post(calls::refresh))
        .route("/bodhi/v1/apps/mcps/{id}/tools/{tool}/execute", post(calls::execute))
        .route_layer(middleware::from_fn_with_state(node.clone(), calls::at_lease));
    let reload = async |State(node): State<Node>| node.reload_permits().await.map(Json);
    let api = Router::new()
        .nest("/api/v1", own_routes().into())
        .merge(calling)
        .route("/api/v1/openapi.json", get(async || Json(description())))
        // Between nodes only, and so not described.
        .route("/api/v1/node/reload", post(reload))
        .route("/api/{*rest}", axum::routing::any(no_route))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .route_layer(middleware::from_fn_with_state(node.clone(), guard::require_token));
    let all = if with_pages { api.fallback(pages::serve) } else { api.fallback(no_route) };
    all.layer(middleware::from_fn(guard::same_origin_only)).with_state(node)
}

/// Runs work that must be finished, and cleaned up after, even if its caller leaves.
async fn see_through<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work).await.map_err(|cause| ErrorKind::Store.because(cause))?
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    pub error: Error,
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self.code {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::Unauthorized => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::Unreachable | ErrorKind::ServerFailed | ErrorKind::SignInFailed => {
                StatusCode::BAD_GATEWAY
            }
            ErrorKind::Disabled | ErrorKind::SignInNeeded => StatusCode::CONFLICT,
            ErrorKind::Store => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, Json(ErrorBody { error: self })).into_response()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_openapi_document_is_fresh() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.json");
        let current = super::description().to_pretty_json().unwrap() + "\n";
        if std::env::var_os("UPDATE_OPENAPI").is_some() {
            std::fs::write(path, &current).unwrap();
        }
        let committed = std::fs::read_to_string(path).unwrap();
        assert!(committed == current, "run `UPDATE_OPENAPI=1 cargo test --workspace openapi`");
    }
}
