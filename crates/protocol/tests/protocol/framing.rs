//! Framing gives the same messages wherever the network splits the bytes.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use staple_protocol::Payload;
use staple_protocol::lines::{Capped, LineParser};
use staple_protocol::sse::{SseEvent, SseParser};

fn chunks<'a>(bytes: &'a [u8], splits: &[Index]) -> Vec<&'a [u8]> {
    let mut cuts: Vec<_> = splits.iter().map(|split| split.index(bytes.len() + 1)).collect();
    cuts.extend([0, bytes.len()]);
    cuts.sort_unstable();
    cuts.windows(2).map(|pair| &bytes[pair[0]..pair[1]]).collect()
}

fn events<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, limit: usize) -> Vec<SseEvent> {
    let mut parser = SseParser::new(limit);
    let mut events = Vec::new();
    for chunk in chunks {
        parser.push(chunk, |event| events.push(event));
    }
    events
}

fn capped(bytes: &[u8], limit: usize) -> Capped {
    Capped { bytes: bytes[..bytes.len().min(limit)].to_vec(), cut: bytes.len() > limit }
}

fn without(excluded: &'static [u8]) -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>().prop_filter("a line end", move |byte| !excluded.contains(byte)), 1..40)
}

#[test]
fn sse_fields_comments_and_a_byte_order_mark() {
    let stream = "\u{feff}event: endpoint\r\ndata:/m?s=1\r\n\r\n: ping\n\nid: 7\nretry: \
                  500\ndata\n\n\
                  event: message\rdata:  a\rdata\rdata: b\r\r";
    let data = |text: &str| capped(text.as_bytes(), 100);
    let expected = [
        SseEvent { name: Some("endpoint".into()), data: data("/m?s=1"), ..SseEvent::default() },
        SseEvent { id: Some("7".into()), retry_ms: Some(500), ..SseEvent::default() },
        SseEvent { data: data(" a\n\nb"), ..SseEvent::default() },
    ];
    assert_eq!(events(stream.as_bytes().chunks(1), 100), expected);
    assert_eq!(events([stream.as_bytes()], 100), expected);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn sse_data_survives_any_split(
        messages in vec(vec(without(b"\r\n"), 1..4), 0..6),
        ending in select(vec!["\n", "\r\n", "\r"]),
        splits in vec(any::<Index>(), 0..12),
        limit in 1..150_usize,
    ) {
        let mut stream = Vec::new();
        for lines in &messages {
            stream.extend(format!(": comment{ending}").bytes());
            for line in lines {
                stream.extend([b"data: ", &line[..], ending.as_bytes()].concat());
            }
            stream.extend(ending.bytes());
        }
        let found: Vec<_> = events(chunks(&stream, &splits), limit).into_iter().map(|e| e.data).collect();
        let sent: Vec<_> = messages.iter().map(|lines| capped(&lines.join(&b'\n'), limit)).collect();
        prop_assert_eq!(found, sent);
    }

    #[test]
    fn sse_noise_parses_the_same_in_pieces(
        pieces in vec(select(vec![&b"data"[..], b"id", b"event", b":", b" ", b"\r", b"\n", b"x", b"\xEF\xBB\xBF"]), 0..60),
        splits in vec(any::<Index>(), 0..12),
    ) {
        let stream = pieces.concat();
        prop_assert_eq!(events(chunks(&stream, &splits), 20), events([&stream[..]], 20));
    }

    #[test]
    fn lines_survive_any_split(
        lines in vec(without(b"\n"), 0..8),
        splits in vec(any::<Index>(), 0..12),
        limit in 1..50_usize,
    ) {
        let stream = lines.join(&b'\n');
        let mut parser = LineParser::new(limit);
        let mut found = Vec::new();
        for chunk in chunks(&stream, &splits) {
            parser.push(chunk, |line| found.push(line));
        }
        found.extend(parser.finish());
        prop_assert_eq!(found, lines.iter().map(|line| capped(line, limit)).collect::<Vec<_>>());
    }

    #[test]
    fn a_truncated_message_is_opaque(end in any::<Index>()) {
        let message = r#"{"jsonrpc":"2.0","id":1,"method":"é","params":{"a":[1.0,"\"}"]}}"#.as_bytes();
        prop_assert!(Payload::parse(&message[..end.index(message.len())]).messages().is_empty());
    }
}
