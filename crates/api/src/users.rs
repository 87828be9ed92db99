//! `/users` and `/invitations`, which are for administrators.

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use staple_accounts::{Accounts, Invitation, InvitationTerms, Passwords, User};
use staple_error::{ErrorBody, ErrorKind, Result, detach};
use utoipa::ToSchema;

use crate::extract::{self, RawBody};

#[derive(Serialize, ToSchema)]
pub struct UserList {
    users: Vec<User>,
}

/// List the users.
#[utoipa::path(get, path = "/users", operation_id = "listUsers",
    responses((status = OK, body = UserList), (status = "default", body = ErrorBody)))]
pub async fn list(accounts: Accounts) -> Result<Json<UserList>> {
    Ok(Json(UserList {
        users: accounts.store.users().await?.into_iter().map(Into::into).collect(),
    }))
}

#[derive(Deserialize, ToSchema)]
pub struct UserChanges {
    admin: bool,
}

/// Make a user an administrator, or no longer one.
#[utoipa::path(patch, path = "/users/{id}", operation_id = "changeUser",
    params(("id" = String, Path)), request_body = UserChanges,
    responses((status = OK, body = User), (status = "default", body = ErrorBody)))]
pub async fn change(
    accounts: Accounts,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<User>> {
    accounts.set_admin(&id, extract::body::<UserChanges>(body)?.admin).await.map(Json)
}

/// Remove a user with all that is theirs. Their tunnels and feeds are cut at once.
#[utoipa::path(delete, path = "/users/{id}", operation_id = "removeUser",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn remove(accounts: Accounts, Path(id): Path<String>) -> Result<StatusCode> {
    detach(async move { accounts.remove_user(&id).await }).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct InvitationList {
    invitations: Vec<Invitation>,
}

/// List the invitations that are still good.
#[utoipa::path(get, path = "/invitations", operation_id = "listInvitations",
    responses((status = OK, body = InvitationList), (status = "default", body = ErrorBody)))]
pub async fn invitations(accounts: Accounts) -> Result<Json<InvitationList>> {
    let invitations = accounts.store.invitations().await?.into_iter().map(Into::into).collect();
    Ok(Json(InvitationList { invitations }))
}

#[derive(Serialize, ToSchema)]
pub struct NewInvitation {
    #[serde(flatten)]
    invitation: Invitation,
    /// It is shown this once.
    url: String,
}

/// Make an invitation, or a password reset. Either works once, within seven days.
#[utoipa::path(post, path = "/invitations", operation_id = "createInvitation",
    request_body = InvitationTerms,
    responses((status = OK, body = NewInvitation), (status = "default", body = ErrorBody)))]
pub async fn invite(passwords: Passwords, body: RawBody) -> Result<Json<NewInvitation>> {
    let (invitation, url) = passwords.invite(extract::body(body)?).await?;
    Ok(Json(NewInvitation { invitation, url }))
}

/// Withdraw an invitation.
#[utoipa::path(delete, path = "/invitations/{id}", operation_id = "withdrawInvitation",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn withdraw(accounts: Accounts, Path(id): Path<String>) -> Result<StatusCode> {
    let was_there = accounts.store.withdraw_invitation(&id).await?;
    was_there
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| ErrorKind::NotFound.because("There is no such invitation."))
}
