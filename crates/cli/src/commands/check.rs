//! `keep` and `check`: recordings as tests.

use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;
use staple_calling::CallerSpec;
use staple_catalog::public_variable;
use staple_node::Node;
use staple_recording::check::{CompareOptions, FileError, Judge, TestFile};
use staple_store::Mark;
use staple_timeline::AttemptId;
use staple_workflows::Check;

use super::relay::recordings;
use crate::arguments::{self, Keep};
use crate::exit::Ending;
use crate::terminal::{complain, json_line, print, verdict};
use crate::{files, signals};

pub async fn keep(
    node: &Node,
    Keep { attempts, on_save, remove, place, output }: Keep,
) -> Result<Ending> {
    let recordings = recordings(node, &place).await?;
    let mark = if on_save { Mark::ReplayOnSave } else { Mark::Kept };
    for id in attempts.iter().map(|id| id.parse()).collect::<Result<Vec<AttemptId>, _>>()? {
        recordings.set_mark(&id, mark, !remove).await?;
        print(match (on_save, remove) {
            _ if output.json => json_line(
                &json!({ "id": id.to_string(), "marks": recordings.detail(&id).await?.marks }),
            )?,
            (false, false) => format!(
                "Kept {id}. `staple export {} --format test` writes the test.\n",
                id.session
            ),
            (false, true) => format!("{id} is no longer kept.\n"),
            (true, false) => format!("Each save replays {id} while it is red.\n"),
            (true, true) => format!("A save replays {id} only if its tool is read-only.\n"),
        })
        .await?;
    }
    Ok(Ending::Fine)
}

pub async fn run(node: &Node, flags: arguments::Check) -> Result<Ending> {
    let name = flags.file.display().to_string();
    let began = Instant::now();
    let named = |error: FileError| anyhow!("{name} {error}.");
    let file = TestFile::read(files::read(Some(&flags.file))?).map_err(named)?;
    let comparing = CompareOptions { ignored: flags.ignored, is_by_shape: flags.shape };
    let mut judge = Judge::new(&file, &comparing, !flags.no_call).map_err(named)?;
    if !flags.no_call {
        judge.fill_in(public_variable).map_err(named)?;
    }
    if let Some((line, why)) = Check::fault_in(&judge) {
        bail!("{name} is wrong at line {line}. {why}");
    }
    let would_replace_export = flags.update
        && file.is_from_export
        && flags.copy.as_ref().is_none_or(|copy| *copy == flags.file);
    ensure!(
        !would_replace_export,
        "An export is never rewritten. Add -o FILE, to make a test file of it."
    );
    let junit = files::Junit::at(flags.junit, flags.output.json)?;
    let choice = flags.target.choice(None, None)?;
    let choice =
        choice.context("Name your server, with `--on TARGET` or `-- COMMAND` at the end.")?;

    let mut channel = node.services.calling.channel_to(&choice, CallerSpec::check(), None).await?;
    channel.timeout = flags.target.timeout.unwrap_or(channel.timeout);
    let checking = async {
        let check = Check::begin(channel, &mut judge).await?;
        if flags.no_call {
            (0..judge.calls().len()).for_each(|index| judge.validate_arguments(index));
            return Ok(());
        }
        warn_of_effects(&judge);
        check.make_calls(&mut judge).await
    };
    if signals::unless_stopped(node, checking).await?.is_none() {
        return Ok(Ending::Failed);
    }

    let (mut found, bytes) = judge.finish(flags.update);
    found.updated |= flags.copy.is_some();
    let written = flags.copy.as_ref().unwrap_or(&flags.file);
    if found.updated
        && let Some(bytes) = bytes
    {
        files::write(written, &bytes)
            .with_context(|| format!("{} cannot be written", written.display()))?;
    }
    let report = match flags.output.json {
        true => json_line(&found)?,
        false => verdict::render(&found, written, !file.is_from_export),
    };
    junit.deliver(report, || found.junit(&name, began.elapsed())).await?;
    Ok(if found.passed { Ending::Fine } else { Ending::Failed })
}

fn warn_of_effects(judge: &Judge<'_>) {
    let mut names: Vec<_> = judge
        .calls()
        .iter()
        .filter(|call| !judge.is_read_only(call))
        .map(|call| call.ask.name())
        .collect();
    names.sort();
    let counted = |same: &[String]| {
        if same.len() > 1 { format!("{} ×{}", same[0], same.len()) } else { same[0].clone() }
    };
    let names: Vec<_> = names.chunk_by(String::eq).map(counted).collect();
    if !names.is_empty() {
        complain(&format!(
            "These calls are not read-only, and will really run: {}.",
            names.join(", ")
        ));
    }
}
