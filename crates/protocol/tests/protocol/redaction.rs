//! What redaction takes out, and what it must leave.

use staple_protocol::redact::Redactor;

/// Each case is written once, with its credential between `«` and `»`.
fn check(cases: &[&str], redact: impl Fn(&mut Redactor, &str) -> Option<String>) {
    for case in cases {
        let original = case.replace(['«', '»'], "");
        let pieces = case.split(['«', '»']).enumerate();
        let expected: String = pieces
            .map(|(index, piece)| if index % 2 == 0 { piece } else { "[redacted]" })
            .collect();
        let redacted = redact(&mut Redactor::default(), &original);
        assert_eq!(redacted.unwrap_or(original), expected);
    }
}

#[test]
fn headers_keep_their_names_and_schemes() {
    let cases = [
        "authorization: Bearer «abc.def»",
        "authorization: Bearer Bearer «abc»",
        "authorization: «first second»",
        "authorization: Bearer",
        "proxy-authorization: Basic «dTpw»",
        "x-api-key: «abc»",
        "ocp-apim-subscription-key: «abc»",
        "x-session-id: «abc»",
        "mcp-param-token: «abc»",
        "cookie: a=«1»; b=«2»",
        "set-cookie: sid=«abc»; Path=/; HttpOnly",
        "location: https://app.test/cb?code=«abc»&state=s#access_token=«def»",
        "referer: https://user:«pass»@app.test/",
        "mcp-session-id: abc",
        "x-keyboard: qwerty",
        "www-authenticate: Bearer resource_metadata=\"https://a.test/m\", scope=\"x\"",
    ];
    check(&cases, |redactor, line| {
        let (name, value) = line.split_once(": ")?;
        redactor.header(name, value).map(|value| format!("{name}: {value}"))
    });
}

#[test]
fn urls_keep_a_legacy_session_id() {
    let cases = [
        "/mcp?apiKey=«abc»&page=2",
        "/mcp?api%5Fkey=«abc»",
        "/messages?sessionId=abc",
        "/messages/?session_id=abc&token=«def»",
        "/authorize?code_challenge=abc&code_challenge_method=S256&response_type=code",
        "https://«ghp_abc»@host.test/@scope",
        "/authorize?resource=«https%3A%2F%2Fa.test%2Fmcp%3Fapi_key%3Dabc»&state=s",
        "/authorize?redirect_uri=https%3A%2F%2Fa.test%2Fcb%3Fpage%3D2",
    ];
    check(&cases, Redactor::url);
}

#[test]
fn oauth_bodies_keep_their_shape() {
    let cases = [
        "grant_type=authorization_code&code=«a»&code_verifier=«b»&client_secret=«c»",
        r#"{"access_token": "«a»", "token_type": "Bearer", "expires_in": 3600.0}"#,
        r#"{"client":{"client_secret":"«a»"},"tokens":["«b»"],"to":"https://a.test/?code=«c»"}"#,
        r#"{"token_endpoint":"https://a.test/token","token_endpoint_auth_methods_supported":["none"]}"#,
        r#"{"grant_type":"authorization_code","code":"«a»"}"#,
        r#"{"code":"insufficient_scope"}"#,
        r#"{"scope":"x","refresh_token":"«cut-off-in-the-mid»"#,
        "--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n«a»\r\n--b--\r\n",
    ];
    check(&cases, |redactor, body| String::from_utf8(redactor.body(body.as_bytes())?).ok());
}

#[test]
fn command_lines_keep_their_flags() {
    let cases = [
        "node|server.js|--api-key|«abc»|--port|80",
        "server|--token=«abc»|--token-file|/run/token|--no-auth|--verbose",
        "docker|-e|GITHUB_TOKEN=«abc»|--env=DB_PASSWORD=«def»",
        "mcp-remote|--header|Authorization: Bearer «abc»|https://a.test/?key=«def»",
        "sh|-c|API_KEY=«abc» node server.js --secret «def»",
        "server|postgres://app:«abc»@db/shop|«sk-0123456789abcdef»",
        r#"server|--config|{"apiKey": "«abc»"}"#,
    ];
    check(&cases, |redactor, line| Some(redactor.command(line.split('|')).join("|")));
}

#[test]
fn a_value_seen_once_is_found_without_its_name() {
    let mut redactor = Redactor::default();
    redactor.learn_variable("NODE_ENV", "production");
    redactor.learn_variable("UPSTREAM", "long-unnamed-value");
    redactor.learn_inherited("DATABASE_URL", "postgres://app:hunter22@db/shop");
    redactor.keep_known();
    for index in 0..1000 {
        redactor.header("authorization", &format!("Bearer token-{index:04}"));
    }
    let redacted = redactor.text(b"production long-unnamed-value hunter22 token-0999").unwrap();
    assert_eq!(redacted, b"production [redacted] [redacted] [redacted]");
}
