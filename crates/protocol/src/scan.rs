//! Stepping through JSON that is known to be valid, many times faster than parsing it again.

/// The text of what an array holds, or of an object's keys and values by turns.
pub fn children(container: &str) -> impl Iterator<Item = &str> {
    let mut rest = container.get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        let is_between = |byte: u8| byte <= b' ' || byte == b',' || byte == b':';
        let start = rest.bytes().position(|byte| !is_between(byte))?;
        let length = value_length(&rest.as_bytes()[start..])?;
        let (child, after) = rest[start..].split_at_checked(length)?;
        rest = after;
        Some(child)
    })
}

/// The length of the value that `bytes` begin with. `None` at the end of a container.
fn value_length(bytes: &[u8]) -> Option<usize> {
    match bytes.first()? {
        b'}' | b']' => None,
        b'"' => string_length(bytes),
        b'{' | b'[' => {
            let mut at = 0;
            let mut depth = 0_usize;
            loop {
                match bytes.get(at)? {
                    b'"' => at += string_length(&bytes[at..])? - 1,
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' if depth == 1 => return Some(at + 1),
                    b'}' | b']' => depth -= 1,
                    _ => {}
                }
                at += 1;
            }
        }
        _ => bytes.iter().position(|byte| matches!(byte, 0..=b' ' | b',' | b'}' | b']')),
    }
}

/// The length of the string that `bytes` begin with, both quotes included.
fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}
