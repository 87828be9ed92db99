//! Views of a whole session. Those that count read every row, so ask for them sparingly.

use crate::extract::{self, RawQuery};
use axum::Json;
use axum::extract::Path;
use serde::Serialize;
use staple_catalog::Catalog;
use staple_error::{ErrorBody, Result};
use staple_history::{Choices, Client, History, ToolSummary, tool_summary};
use staple_history::{ProblemPage, ProblemQuery};
use staple_workflows::{Snippet, snippets};
use utoipa::ToSchema;

/// List the clients, methods and tools that a session's rows can be filtered by.
#[utoipa::path(get, path = "/sessions/{id}/choices", operation_id = "readChoices",
    params(("id" = String, Path)),
    responses((status = OK, body = Choices), (status = "default", body = ErrorBody)))]
pub async fn choices(history: History, Path(id): Path<String>) -> Result<Json<Choices>> {
    staple_history::choices(&history, &id).await.map(Json)
}

/// List a session's problems: its failed rows, grouped by cause.
#[utoipa::path(get, path = "/sessions/{id}/problems", operation_id = "listProblems",
    params(("id" = String, Path), ProblemQuery),
    responses((status = OK, body = ProblemPage), (status = "default", body = ErrorBody)))]
pub async fn problems(
    history: History,
    Path(id): Path<String>,
    query: RawQuery<ProblemQuery>,
) -> Result<Json<ProblemPage>> {
    staple_history::problems(&history, &id, &extract::query(query)?).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct ClientList {
    /// The clients that got furthest come first.
    clients: Vec<Client>,
}

/// Compare a session's clients.
#[utoipa::path(get, path = "/sessions/{id}/clients", operation_id = "listClients",
    params(("id" = String, Path)),
    responses((status = OK, body = ClientList), (status = "default", body = ErrorBody)))]
pub async fn clients(history: History, Path(id): Path<String>) -> Result<Json<ClientList>> {
    Ok(Json(ClientList { clients: staple_history::clients(&history, &id).await? }))
}

/// Sum up a session's tools.
#[utoipa::path(get, path = "/sessions/{id}/tools", operation_id = "listTools",
    params(("id" = String, Path)),
    responses((status = OK, body = ToolSummary), (status = "default", body = ErrorBody)))]
pub async fn tools(history: History, Path(id): Path<String>) -> Result<Json<ToolSummary>> {
    tool_summary(&history, &id).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct SnippetList {
    /// Empty for an imported session, and for a URL that no node is in front of.
    snippets: Vec<Snippet>,
}

/// Say what to paste into each client so that it connects through Staple.
#[utoipa::path(get, path = "/sessions/{id}/snippets", operation_id = "listSnippets",
    params(("id" = String, Path)),
    responses((status = OK, body = SnippetList), (status = "default", body = ErrorBody)))]
pub async fn connect(
    history: History,
    catalog: Catalog,
    Path(id): Path<String>,
) -> Result<Json<SnippetList>> {
    Ok(Json(SnippetList { snippets: snippets(&history, &catalog, &id).await? }))
}
