//! Writing recorded bytes into a command line, so that a shell reads them as text.

/// One shell word, spelled in printable characters only.
pub fn quote(bytes: &[u8]) -> String {
    let is_plain = |character: char| matches!(character, ' '..='~') || character.is_alphanumeric();
    match str::from_utf8(bytes).ok().filter(|text| text.chars().all(is_plain)) {
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => {
            let spell = |byte: &u8| match byte {
                b' '..=b'~' if !matches!(byte, b'\'' | b'\\' | b'!') => {
                    char::from(*byte).to_string()
                }
                _ => format!("\\x{byte:02x}"),
            };
            format!("$'{}'", bytes.iter().map(spell).collect::<String>())
        }
    }
}
