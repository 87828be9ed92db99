//! The probe's reports.

use axum::Json;
use axum::extract::Path;
use serde::Serialize;
use staple_error::{ErrorBody, Result, detach};
use staple_probe::{Heading, Report};
use staple_workflows::{ProbeRequest, Probes};
use utoipa::ToSchema;

use crate::extract::{self, RawBody};

#[derive(Serialize, ToSchema)]
pub struct ReportList {
    reports: Vec<Heading>,
}

/// List an instance's reports, the newest first.
#[utoipa::path(get, path = "/mcps/{id}/reports", operation_id = "listReports",
    params(("id" = String, Path)),
    responses((status = OK, body = ReportList), (status = "default", body = ErrorBody)))]
pub async fn list(probes: Probes, Path(id): Path<String>) -> Result<Json<ReportList>> {
    Ok(Json(ReportList { reports: probes.reports(&id).await? }))
}

/// Run the probe, and answer with its report.
#[utoipa::path(post, path = "/mcps/{id}/reports", operation_id = "createReport",
    params(("id" = String, Path)), request_body = ProbeRequest,
    responses((status = OK, body = Report), (status = "default", body = ErrorBody)))]
pub async fn create(probes: Probes, Path(id): Path<String>, body: RawBody) -> Result<Json<Report>> {
    let request = extract::body(body)?;
    detach(async move { probes.probe(&id, &request).await }).await.map(Json)
}

/// Read one report.
#[utoipa::path(get, path = "/reports/{id}", operation_id = "readReport",
    params(("id" = String, Path)),
    responses((status = OK, body = Report), (status = "default", body = ErrorBody)))]
pub async fn read(probes: Probes, Path(id): Path<String>) -> Result<Json<Report>> {
    probes.report(&id).await.map(Json)
}
