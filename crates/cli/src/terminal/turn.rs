//! A chat's turn as it runs: the answer on standard output, and all else on standard error.

use std::collections::{HashMap, HashSet};
use std::io;

use staple_chat::{CallStatus, Message, Role, ToolCall, TranscriptChange};
use staple_conversations::RunningTurn;
use staple_timeline::excerpt;

use super::questions::Answerer;
use super::{complain, note, plain, print, prompt};

pub struct Watcher<'a> {
    turn: &'a RunningTurn,
    /// If not, it only answers what has to be answered.
    prints: bool,
    /// How many bytes of each message's text have been printed.
    printed: HashMap<String, usize>,
    is_mid_line: bool,
    /// Whatever has been said or asked once already.
    told: HashSet<String>,
}

impl<'a> Watcher<'a> {
    pub fn new(turn: &'a RunningTurn, prints: bool) -> Self {
        Self { turn, prints, printed: HashMap::new(), is_mid_line: false, told: HashSet::new() }
    }

    pub async fn follow(mut self) -> io::Result<()> {
        // It begins again from the messages as they stand whenever it has fallen behind.
        loop {
            let (messages, changes) = self.turn.transcript.watch();
            let own =
                messages.rsplit(|message| message.role == Role::User).next().unwrap_or_default();
            for message in own {
                self.show(message).await?;
            }
            let Some(mut changes) = changes else { return self.end_line().await };
            while let Ok(change) = changes.recv().await {
                match change {
                    TranscriptChange::Message(message) => self.show(&message).await?,
                    TranscriptChange::Delta { message, text, .. } => {
                        self.write(message, &text).await?
                    }
                    TranscriptChange::Ended => return self.end_line().await,
                }
            }
        }
    }

    async fn show(&mut self, message: &Message) -> io::Result<()> {
        let printed = self.printed.get(&message.id).copied().unwrap_or(0);
        self.write(message.id.clone(), message.text.get(printed..).unwrap_or_default()).await?;
        for said in message.waiting.iter().chain(&message.note) {
            self.tell(format!("{} {said}", message.id), said).await?;
        }
        for call in message.tool_calls.iter().filter(|call| call.status != CallStatus::Preparing) {
            self.attend(call).await?;
        }
        Ok(())
    }

    async fn attend(&mut self, call: &ToolCall) -> io::Result<()> {
        let ToolCall { id, status, .. } = call;
        let tool = call.tool.as_ref().unwrap_or(&call.name);
        self.tell(format!("{id} made"), &format!("→ {tool} {}", excerpt(&call.arguments, 2_000)))
            .await?;
        let row = call.attempt.as_ref().map(|attempt| format!("  {attempt}")).unwrap_or_default();
        match (status, &call.error) {
            (CallStatus::AwaitingApproval, _) if self.told.insert(format!("{id} asked")) => {
                let question =
                    format!("Allow {} {}?", plain(tool), plain(&excerpt(&call.arguments, 200)));
                let is_allowed = prompt::is_possible() && prompt::confirm(&question).await?;
                if !prompt::is_possible() {
                    complain(&format!(
                        "{tool} needs approval, and nobody is here to give it. --yes allows it."
                    ));
                }
                self.turn.transcript.approve(id, is_allowed);
            }
            (CallStatus::Completed, _) => {
                self.tell(format!("{id} over"), &format!("✓ {tool}{row}")).await?
            }
            (_, Some(error)) => {
                self.tell(format!("{id} over"), &format!("✗ {tool}: {}{row}", excerpt(error, 300)))
                    .await?;
            }
            _ => {}
        }
        for open in &call.questions {
            if self.told.insert(open.question.clone()) {
                let answer = Answerer::default().answer(&open.method, &open.params).await;
                self.turn.questions.reply(id, &open.question, answer).ok();
            }
        }
        Ok(())
    }

    async fn write(&mut self, message: String, text: &str) -> io::Result<()> {
        *self.printed.entry(message).or_default() += text.len();
        if text.is_empty() || !self.prints {
            return Ok(());
        }
        self.is_mid_line = !text.ends_with('\n');
        let harmless = |line: &str| line.split('\t').map(plain).collect::<Vec<_>>().join("\t");
        print(text.replace('\r', "").split('\n').map(harmless).collect::<Vec<_>>().join("\n")).await
    }

    async fn tell(&mut self, key: String, line: &str) -> io::Result<()> {
        if self.prints && self.told.insert(key) {
            self.end_line().await?;
            note(&plain(line));
        }
        Ok(())
    }

    async fn end_line(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_mid_line) { print("\n").await } else { Ok(()) }
    }
}
