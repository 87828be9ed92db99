//! A conversation as Markdown, in which whatever was said stays text.
//!
//! Emphasis, lists, links and code blocks are kept. Nothing that was said can be HTML, load an image,
//! pass for a turn's heading, leave a code block open, or steer a terminal.

use staple_chat::{Message, Role, ToolCall};
use staple_protocol::Json;

use crate::service::Conversation;

impl Conversation {
    pub fn markdown(&self) -> String {
        let turns: String = self.messages.iter().map(turn).collect();
        format!("# {}\n{turns}", one_line(&self.heading.title))
    }
}

fn turn(message: &Message) -> String {
    let author = match (message.role, message.model.as_deref().map(one_line)) {
        (Role::User, _) => "You".into(),
        (Role::Assistant, Some(model)) if !model.eq_ignore_ascii_case("you") => model,
        (Role::Assistant, _) => "Model".into(),
    };
    let mut text = format!("\n## {author}\n");
    if !message.reasoning.trim().is_empty() {
        let reasoning = printable(message.reasoning.trim());
        text += "\n";
        text.extend(reasoning.lines().map(|line| format!("> {}\n", prose_line(line))));
    }
    if !message.text.trim().is_empty() {
        text += &format!("\n{}", prose(message.text.trim()));
    }
    text.extend(message.tool_calls.iter().map(call));
    text.extend(message.error.iter().map(|error| format!("\n*{}*\n", one_line(error))));
    text
}

fn call(call: &ToolCall) -> String {
    let tool = one_line(call.tool.as_ref().unwrap_or(&call.name));
    let place = one_line(call.slug.as_deref().unwrap_or("no MCP"));
    let label = if call.error.is_some() { "Error" } else { "Result" };
    let outcome = call.result.as_ref().or(call.error.as_ref()).map_or("", String::as_str);
    format!(
        "\nCalled {tool} ({place}):\n{}\n{label}:\n{}",
        payload(&call.arguments),
        payload(outcome)
    )
}

fn payload(text: &str) -> String {
    match Json::parse(text.as_bytes()) {
        Some(json) => code_block("json", &printable(&json.pretty())),
        None => code_block("", &printable(text)),
    }
}

/// Markdown that somebody else wrote. Its code blocks are fenced afresh, and the rest is escaped.
fn prose(text: &str) -> String {
    let text = printable(text);
    let mut written = String::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let opening = line.trim_start();
        let language = opening.trim_start_matches('`');
        let fence = &opening[..opening.len() - language.len()];
        if fence.len() < 3 || language.contains('`') {
            written += &(prose_line(line) + "\n");
            continue;
        }
        let closes = |line: &&str| {
            line.trim().starts_with(fence) && line.trim().trim_matches('`').is_empty()
        };
        let code: Vec<_> = lines.by_ref().take_while(|line| !closes(line)).collect();
        let language: String = language.chars().filter(char::is_ascii_alphanumeric).collect();
        written += &code_block(&language, &code.join("\n"));
    }
    written
}

fn prose_line(line: &str) -> String {
    let mut escaped =
        line.replace("![", "!&#91;").replace("~~~", "&#126;~~").replace("```", "&#96;&#96;&#96;");
    if escaped.contains('<') {
        // Inside a code span an entity would show as it is written, so this line has no code spans.
        escaped = escaped.replace('<', "&lt;").replace('`', "&#96;");
    }
    let is_container =
        |character: char| " \t>-+*.)".contains(character) || character.is_ascii_digit();
    let (lead, rest) =
        escaped.split_at(escaped.len() - escaped.trim_start_matches(is_container).len());
    let underline = escaped.trim_start_matches([' ', '\t', '>']).trim_end();
    let is_underline = !underline.is_empty()
        && ['=', '-'].iter().any(|mark| underline.trim_matches(*mark).is_empty());
    if is_underline {
        escaped.replacen(underline, &format!("\\{underline}"), 1)
    } else {
        let marks = rest.len() - rest.trim_start_matches('#').len();
        format!("{lead}{}{}", "\\#".repeat(marks), &rest[marks..])
    }
}

fn one_line(text: &str) -> String {
    prose_line(&printable(text).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Its fence is longer than any run of backticks inside it.
fn code_block(language: &str, code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    // A renderer takes the fence's indent off each line, and a reader of the text sees no heading.
    let indent = if code.lines().any(|line| line.starts_with('#')) { " " } else { "" };
    let lines: String = code.lines().map(|line| format!("{indent}{line}\n")).collect();
    format!("\n{indent}{fence}{language}\n{lines}{indent}{fence}\n")
}

/// With `\n` for every line end, and an escape for each character that steers a terminal or an editor.
fn printable(text: &str) -> String {
    let spelled = |character: char| {
        let is_reordering = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character {
            '\n' | '\t' => character.to_string(),
            '\r' | '\u{2028}' | '\u{2029}' => "\n".into(),
            _ if character.is_control() || is_reordering => {
                format!("\\u{:04x}", u32::from(character))
            }
            _ => character.to_string(),
        }
    };
    text.replace("\r\n", "\n").chars().map(spelled).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_said_stays_text() {
        for (said, written) in [
            (
                "**Bold**, `code` and [a link](https://a.test)\n- 1\n",
                "**Bold**, `code` and [a link](https://a.test)\n- 1\n",
            ),
            ("<img src=x> in `Vec<T>`", "&lt;img src=x> in &#96;Vec&lt;T>&#96;\n"),
            ("![](https://a.test/?leak)", "!&#91;](https://a.test/?leak)\n"),
            ("Hi\r## You\n - # You", "Hi\n\\#\\# You\n - \\# You\n"),
            ("You\n---", "You\n\\---\n"),
            ("\u{1b}[2J\u{202e}", "\\u001b[2J\\u202e\n"),
            ("```html\n<b>\n```\n<b>", "\n```html\n<b>\n```\n&lt;b>\n"),
            ("````\n```\n## You", "\n ````\n ```\n ## You\n ````\n"),
            ("~~~\nleft open", "&#126;~~\nleft open\n"),
        ] {
            assert_eq!(prose(said), written);
        }
    }
}
