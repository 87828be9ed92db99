//! Tasks: a call that goes on after its first answer, folded with its polls into one row.

use staple_protocol::{Json, Message};

use super::lifetime::USER_WAIT_US;
use super::rows::{Key, Link, Role};
use super::{At, Reducer};
use crate::State;

impl Reducer {
    /// The row of the task that this request asks about.
    pub(super) fn task_polled(
        &mut self,
        at: At<'_>,
        request: &Message<'_>,
        task_id: Option<Json<'_>>,
    ) -> Option<(Key, Role)> {
        let role = match request.method()? {
            "tasks/result" => Role::TaskResult,
            "tasks/get" | "tasks/update" | "tasks/cancel" => Role::TaskStatus,
            _ => return None,
        };
        let key = self.task(at, task_id?)?;
        let mut row = self.rows.edit(key, at)?;
        row.attach(at);
        // The extension acknowledges a cancellation with an empty result.
        if request.method() == Some("tasks/cancel") && row.attempt.is_pending() {
            row.give_up(at, State::Cancelled, None);
        }
        Some((key, role))
    }

    pub(super) fn task_pushed(&mut self, at: At<'_>, task: Json<'_>) -> Option<Key> {
        // The first status can overtake the answer that names the task.
        let Some(key) = self.task(at, task.get("taskId")?) else { return self.call_in_flight(at) };
        self.task_status(at, key, task);
        Some(key)
    }

    pub(super) fn task_status(&mut self, at: At<'_>, key: Key, task: Json<'_>) {
        let [status, message, result, error] =
            task.pick(["status", "statusMessage", "result", "error"]);
        let open = self
            .rows
            .get(key)
            .is_some_and(|row| row.attempt.is_pending() || row.state() == State::Abandoned);
        let state = match (status.and_then(Json::as_str).as_deref(), result, error) {
            _ if !open => return self.rows.attach(key, at),
            (Some("completed" | "failed"), Some(result), _) => {
                return self.succeed(at, key, result, true);
            }
            (Some("failed"), _, Some(error)) => return self.reject(at, key, Some(error)),
            (Some("completed"), ..) => State::Answered,
            (Some("failed"), ..) => State::ToolError,
            (Some("cancelled"), ..) => State::Cancelled,
            _ => State::RunningAsTask,
        };
        let Some(mut row) = self.rows.edit(key, at) else { return };
        if state == State::RunningAsTask {
            row.give_up(at, state, None);
            row.deadline_us = Some(at.event.offset_us.saturating_add(USER_WAIT_US));
        } else {
            row.conclude(at, state);
        }
        if state == State::ToolError {
            row.set_error(&message.and_then(Json::as_str).unwrap_or_default());
        }
    }

    fn task(&self, at: At<'_>, id: Json<'_>) -> Option<Key> {
        let link = Link::Task(at.event.scope.clone(), id.as_str()?.into());
        self.rows.linked(&link).last().copied()
    }
}
