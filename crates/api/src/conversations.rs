//! `/conversations`: the stored ones.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use staple_chat::Exchange;
use staple_conversations::{Conversation, ConversationHeading, Conversations};
use staple_error::{ErrorBody, Result};
use utoipa::{IntoParams, ToSchema};

use crate::extract::{self, RawBody, RawQuery};

#[derive(Serialize, ToSchema)]
pub struct ConversationList {
    conversations: Vec<ConversationHeading>,
}

/// List the conversations, the one last written first.
#[utoipa::path(get, path = "/conversations", operation_id = "listConversations",
    responses((status = OK, body = ConversationList), (status = "default", body = ErrorBody)))]
pub async fn list(conversations: Conversations) -> Result<Json<ConversationList>> {
    Ok(Json(ConversationList { conversations: conversations.conversations().await? }))
}

/// Begin an empty conversation.
#[utoipa::path(post, path = "/conversations", operation_id = "createConversation",
    responses((status = OK, body = Conversation), (status = "default", body = ErrorBody)))]
pub async fn create(conversations: Conversations) -> Result<Json<Conversation>> {
    conversations.new_conversation().await.map(Json)
}

/// Read a conversation with its messages.
#[utoipa::path(get, path = "/conversations/{id}", operation_id = "readConversation",
    params(("id" = String, Path)),
    responses((status = OK, body = Conversation), (status = "default", body = ErrorBody)))]
pub async fn read(
    conversations: Conversations,
    Path(id): Path<String>,
) -> Result<Json<Conversation>> {
    conversations.conversation(&id).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub struct ConversationChanges {
    title: String,
}

/// Rename a conversation.
#[utoipa::path(patch, path = "/conversations/{id}", operation_id = "renameConversation",
    params(("id" = String, Path)), request_body = ConversationChanges,
    responses((status = OK, body = Conversation), (status = "default", body = ErrorBody)))]
pub async fn rename(
    conversations: Conversations,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<Conversation>> {
    conversations
        .rename_conversation(&id, &extract::body::<ConversationChanges>(body)?.title)
        .await
        .map(Json)
}

/// Delete a conversation, and stop its turn. Its tool calls stay in the timeline.
#[utoipa::path(delete, path = "/conversations/{id}", operation_id = "deleteConversation",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn delete(conversations: Conversations, Path(id): Path<String>) -> Result<StatusCode> {
    conversations.delete_conversation(&id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConversationFormat {
    #[default]
    Markdown,
    Json,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Exporting {
    #[param(inline)]
    format: Option<ConversationFormat>,
}

/// Write a conversation as a file.
#[utoipa::path(get, path = "/conversations/{id}/export", operation_id = "exportConversation",
    params(("id" = String, Path), Exporting),
    responses(
        (status = OK, content((String = "text/markdown"), (Conversation = "application/json"))),
        (status = "default", body = ErrorBody),
    ))]
pub async fn export(
    conversations: Conversations,
    Path(id): Path<String>,
    query: RawQuery<Exporting>,
) -> Result<Response> {
    let format = extract::query(query)?.format;
    let conversation = conversations.redacted_conversation(&id).await?;
    let name =
        |ending| (CONTENT_DISPOSITION, format!("attachment; filename=\"chat-{id}.{ending}\""));
    Ok(match format.unwrap_or_default() {
        ConversationFormat::Json => ([name("json")], Json(conversation)).into_response(),
        ConversationFormat::Markdown => {
            let kind = (CONTENT_TYPE, "text/markdown; charset=utf-8".into());
            ([name("md"), kind], conversation.markdown()).into_response()
        }
    })
}

#[derive(Serialize, ToSchema)]
pub struct ExchangeList {
    /// More than one if the provider was asked again.
    exchanges: Vec<Exchange>,
}

/// Read exactly what was sent to the model for one of its messages, and what came back.
#[utoipa::path(get, path = "/conversations/{id}/messages/{message}/exchanges",
    operation_id = "listModelExchanges", params(("id" = String, Path), ("message" = String, Path)),
    responses((status = OK, body = ExchangeList), (status = "default", body = ErrorBody)))]
pub async fn exchanges(
    conversations: Conversations,
    Path((id, message)): Path<(String, String)>,
) -> Result<Json<ExchangeList>> {
    Ok(Json(ExchangeList { exchanges: conversations.model_exchanges(&id, &message).await? }))
}
