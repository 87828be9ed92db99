//! A conversation's running turn.

use axum::Json;
use axum::extract::Path;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::StreamExt;
use http::StatusCode;
use serde::Deserialize;
use staple_conversations::{ChatEvent, Conversation, Conversations, TurnRequest};
use staple_error::{ErrorBody, ErrorKind, Result, detach};
use utoipa::ToSchema;

use crate::calls::QuestionAnswer;
use crate::extract::{self, RawBody};

/// Begin a turn, and answer at once. It goes on whatever its caller does.
#[utoipa::path(post, path = "/conversations/{id}/turns", operation_id = "createTurn",
    params(("id" = String, Path)), request_body = TurnRequest,
    responses((status = OK, body = Conversation), (status = "default", body = ErrorBody)))]
pub async fn create(
    conversations: Conversations,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<Conversation>> {
    let request = extract::body(body)?;
    detach(async move { conversations.send(&id, request).await }).await.map(Json)
}

/// Follow a conversation until no turn of it is running.
#[utoipa::path(get, path = "/conversations/{id}/feed", operation_id = "followConversation",
    params(("id" = String, Path)),
    responses(
        (status = OK, body = ChatEvent, content_type = "text/event-stream"),
        (status = "default", body = ErrorBody),
    ))]
pub async fn feed(
    conversations: Conversations,
    Path(id): Path<String>,
) -> Result<impl IntoResponse> {
    let events = conversations
        .follow_conversation(&id)
        .await?
        .map(|event| Event::default().json_data(event));
    Ok(Sse::new(events).keep_alive(KeepAlive::new()))
}

/// Stop the turn, and cancel its tool calls. What has come so far is kept.
#[utoipa::path(post, path = "/conversations/{id}/stop", operation_id = "stopTurn",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn stop(conversations: Conversations, Path(id): Path<String>) -> Result<StatusCode> {
    if let Some(turn) = conversations.running_turn(&id).await? {
        turn.transcript.stop();
    }
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
pub struct ApprovalAnswer {
    approved: bool,
}

/// Allow or deny a tool call that waits for it.
#[utoipa::path(post, path = "/conversations/{id}/tool-calls/{call}/approval",
    operation_id = "approveToolCall",
    params(("id" = String, Path), ("call" = String, Path)), request_body = ApprovalAnswer,
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn approve(
    conversations: Conversations,
    Path((id, call)): Path<(String, String)>,
    body: RawBody,
) -> Result<StatusCode> {
    let ApprovalAnswer { approved } = extract::body(body)?;
    match conversations
        .running_turn(&id)
        .await?
        .is_some_and(|turn| turn.transcript.approve(&call, approved))
    {
        true => Ok(StatusCode::NO_CONTENT),
        false => Err(ErrorKind::NotFound.because("That call is not waiting for approval.")),
    }
}

/// Answer a question that a tool call has asked.
#[utoipa::path(post, path = "/conversations/{id}/tool-calls/{call}/answers",
    operation_id = "answerToolCall",
    params(("id" = String, Path), ("call" = String, Path)), request_body = QuestionAnswer,
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn answer(
    conversations: Conversations,
    Path((id, call)): Path<(String, String)>,
    body: RawBody,
) -> Result<StatusCode> {
    let (question, answer) = extract::body::<QuestionAnswer>(body)?.into_parts()?;
    let turn = conversations
        .running_turn(&id)
        .await?
        .ok_or_else(|| ErrorKind::NotFound.because("That call is over."))?;
    turn.questions.reply(&call, &question, answer).map(|()| StatusCode::NO_CONTENT)
}
