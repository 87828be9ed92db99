//! What redaction takes out, and what it must leave.

use proptest::prelude::*;
use staple_protocol::Json;
use staple_protocol::redact::{Redacted, Redactor, Source, restore};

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
        "x-authkey: «abc»",
        "x-upstream: Bearer «0123456789abcdef»",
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
        "server|Server=db;Password=«abc»;Timeout=5",
        "server|--connection=Server=db;User Id=sa;Pwd=«two words»",
        "server|--password=«two words»|--password|«two more»",
        "sh|-c|server --password '«two words»' --port 80",
        "docker|-e|DB_PASSWORD=«two words»",
        "server|postgres://app:«a#b?c/d@e»@db/shop",
        "docker|-e|GH=«ghp_0123456789abcdef»",
        "mcp-remote|https://a.test/api/s/«qwhfkzpdmvnrtxcbgjlsyeuaoiqwhfkz»/mcp",
        "server|--max-tokens|100000|--auth-mode|oauth|--key|/etc/tls/server.key",
    ];
    check(&cases, |redactor, line| Some(redactor.command(line.split('|')).join("|")));
}

const JWT: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.c2lnbmVkLWJ5LW5vYm9keQ";

fn text_of(redacted: Option<Redacted>) -> Option<String> {
    redacted.map(Redacted::into_text)
}

fn from_server(redactor: &mut Redactor, body: &str) -> Option<String> {
    text_of(redactor.server_message(body.as_bytes()))
}

fn from_client(redactor: &mut Redactor, body: &str) -> Option<String> {
    text_of(redactor.client_message(body.as_bytes()))
}

#[test]
fn a_key_in_a_servers_path_goes_and_its_other_segments_stay() {
    let cases = [
        "https://a.test/api/s/«qwhfkzpdmvnrtxcbgjlsyeuaoiqwhfkz»/mcp?key=«abc»",
        "https://a.test/«Zm9v-YmFyQmF6_X1F1eDk4Nw%3D%3D»/sse",
        "https://a.test/v1/modelcontextprotocol/getCustomerOrders/mcp",
        "https://a.test/0b9f7c1e-52d4-4a6e-9a37-6f1d2c8e4b50/mcp",
        "http://localhost:3000/@scope/mcp",
    ];
    check(&cases, Redactor::address);
}

#[test]
fn a_secret_is_known_by_its_shape() {
    let cases = [
        "pushed with «ghp_0123456789abcdefABCDEF».",
        "«sk-ant-api03-planted-in-a-log» and «AKIAIOSFODNN7EXAMPL3»",
        &format!(r#"{{"text":"line\n«{JWT}»"}}"#),
        "sent Authorization: Bearer «a1b2c3d4/e5f6==», then Basic «dXNlcjpodW50ZXIy»",
        "cannot reach postgres://app:«hun#ter2»@db:5432/shop",
        r#"{"dsn":"Server=db;Password=«two words»;Pooling=true"}"#,
        r#"{"text":"{\"access_token\":\"«a1b2c3d4e5»\",\"expires_in\":60}"}"#,
        "WEATHER_KEY=«9f8e7d6c5b4a39281706f5e4»",
        r#"{"key":"-----BEGIN PRIVATE KEY-----«\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n»-----END PRIVATE KEY-----"}"#,
    ];
    check(&cases, from_server);
}

#[test]
fn what_is_no_secret_stays() {
    let cases = [
        &format!(r#"{{"nextCursor":"{JWT}","next_page_token":"{JWT}","requestState":"{JWT}"}}"#),
        r#"{"cursor":"eyJvZmZzZXQiOjIwfQ==","pageToken":"CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"}"#,
        r#"{"id":"0b9f7c1e-52d4-4a6e-9a37-6f1d2c8e4b50","sha":"9f8e7d6c5b4a39281706f5e4d3c2b1a098765432"}"#,
        r#"{"token":"0x1f9840a85d5af5bf1d1762f925bdaddc4201f984","key":"PROJ-12345678"}"#,
        r#"{"properties":{"password":{"type":"string","description":"Your password: 12 or more"}}}"#,
        r#"{"errors":{"password":"must have 12 characters"},"label":{"password":"Password"}}"#,
        r#"password = request.form["password"]; api_key: string; token = get_token2()"#,
        "pip install sk-learn-contrib-extras; npm_config_user_agent; task-0123456789abcdef0",
        "Bearer authentication is described at http://localhost:3000/@docs, Basic usage too",
        "Use postgres://user:password@host/db, or postgres://user:${PASSWORD}@host/db",
        "-----BEGIN PUBLIC KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PUBLIC KEY-----",
    ];
    check(&cases, from_server);
}

#[test]
fn a_known_secret_is_found_in_any_escaping() {
    let cases = [
        r#"{"error":{"message":"«ab/cd+ef=="gh» is wrong"}}"#,
        r#"{"error":{"message":"«ab\/cd+ef==\"gh» is wrong"}}"#,
        r#"[{"result":1},{"error":"«\u0061b\u002Fcd\u002bef==\u0022gh»"}]"#,
        r#"{"result":"/back?t=«ab%2Fcd%2bef%3D%3D%22gh»&x=%20"}"#,
        r#"{"result":"%2F«ab%252Fcd%252Bef%253D%253D%2522gh»"}"#,
        r#"{"text":"{\"é\":\"\\n«ab\\/cd+ef==\\\"gh»\"}"}"#,
        "<p>«ab&#x2F;cd&#43;ef==&quot;gh»</p>",
    ];
    check(&cases, |redactor, body| {
        redactor.header("authorization", r#"Bearer ab/cd+ef=="gh"#);
        from_server(redactor, body)
    });
}

#[test]
fn a_variable_is_a_secret_by_its_name_or_its_looks() {
    use Source::*;
    for (name, value, source, secret) in [
        ("MAX_MCP_OUTPUT_TOKENS", "100000", Inherited, None),
        ("AUTH_PROVIDER", "keycloak", File, None),
        ("POSTGRES_PASSWORD", "postgres", File, None),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/key.json", Inherited, None),
        ("SORT_KEY", "created_at", File, None),
        ("MODEL", "claude-sonnet-4-5", Given, None),
        ("DATA", "/home/someone/projects/shop", Given, None),
        ("GIT_SHA", "9f8e7d6c5b4a39281706f5e4d3c2b1a0", File, None),
        ("INVOCATION", "9f8e7d6c5b4a39281706f5e4d3c2b1a0", Inherited, None),
        (
            "WEATHER",
            "9f8e7d6c5b4a39281706f5e4d3c2b1a0",
            File,
            Some("9f8e7d6c5b4a39281706f5e4d3c2b1a0"),
        ),
        ("DB_PASSWORD", "4815162342", File, Some("4815162342")),
        ("GITHUB_TOKEN", "two words", Inherited, Some("two words")),
        ("DATABASE_URL", "postgres://app:hunter22@db/shop", Inherited, Some("hunter22")),
        ("SENTRY_DSN", "https://abc123def@sentry.test/1", Inherited, Some("abc123def")),
        ("DB", "Server=db;Password=hunter22", Inherited, Some("hunter22")),
    ] {
        let mut redactor = Redactor::default();
        redactor.learn_variable(name, value, source);
        let result = format!(r#"{{"id":1,"result":{{"text":"{}"}}}}"#, secret.unwrap_or(value));
        assert_eq!(from_server(&mut redactor, &result).is_some(), secret.is_some(), "{name}");
    }
}

#[test]
fn a_short_secret_is_not_found_inside_a_number_a_word_or_a_name() {
    let cases = [r#"{"limit":100000,"more":1000000,"100000":"x1000000","pin":"is «100000»."}"#];
    check(&cases, |redactor, body| {
        redactor.learn("100000");
        from_server(redactor, body)
    });
}

#[test]
fn a_setting_that_may_be_a_secret_goes_from_logs_and_stays_in_results() {
    let cases = [
        r#"{"method":"notifications/message","params":{"data":"«an-unnamed-value»"}}"#,
        r#"{"id":1,"result":{"text":"an-unnamed-value"}}"#,
    ];
    check(&cases, |redactor, body| {
        redactor.learn_variable("ODD", "an-unnamed-value", Source::Given);
        from_server(redactor, body)
    });
}

#[test]
fn a_password_is_known_by_its_name_or_by_its_schema() {
    let tools = r#"{"id":1,"result":{"tools":[{"name":"open","inputSchema":{"properties":
        {"word":{"format":"password"},"door":{"type":"string"}}}}]}}"#;
    let question = r#"{"id":2,"method":"elicitation/create","params":{"message":"Your password?",
        "requestedSchema":{"properties":{"answer":{"type":"string"}}}}}"#;
    let cases = [
        r#"{"params":{"arguments":{"user":"ann","password":"«a \"b\"»","newPassword":"«c»"}}}"#,
        r#"{"params":{"arguments":{"db":{"pass\u0077ord":"«c»","api_key":"«d»"},"password":""}}}"#,
        r#"{"params":{"arguments":{"page_token":"abc123def","token":"USDC","password_hint":"pet"}}}"#,
        r#"{"params":{"name":"open","arguments":{"word":"«sesame»","door":"front"}}}"#,
        r#"{"params":{"name":"define","arguments":{"word":"sesame"}}}"#,
        r#"{"id":2,"result":{"action":"accept","content":{"answer":"«abc»"}}}"#,
    ];
    check(&cases, |redactor, body| {
        assert_eq!([from_server(redactor, tools), from_server(redactor, question)], [None, None]);
        from_client(redactor, body)
    });
}

#[test]
fn what_is_sealed_comes_back_exactly_and_a_credential_does_not() {
    let mut redactor = Redactor::default();
    redactor.header("authorization", "Bearer an-agents-token");
    let sent = r#"{"password":"p\u00e9\/w","old_password":1.50e3,"note":"an-agents-token"}"#;

    let Redacted { bytes, removed, .. } = redactor.client_message(sent.as_bytes()).unwrap();

    let hidden = r#"{"password":"[redacted]","old_password":"[redacted]","note":"[redacted]"}"#;
    assert_eq!(bytes, hidden.as_bytes());
    assert_eq!(restore(&bytes, &removed), sent.replace("an-agents-token", "[redacted]").as_bytes());
}

#[test]
fn a_private_key_is_followed_from_line_to_line() {
    let mut redactor = Redactor::default();
    let lines = [
        "-----BEGIN RSA PRIVATE KEY-----",
        "MIIEvQ",
        "AB==",
        "-----END RSA PRIVATE KEY-----",
        "ok",
    ];
    let is_redacted = lines.map(|line| redactor.output(line.as_bytes()).is_some());
    assert_eq!(is_redacted, [false, true, true, false, false]);
}

#[test]
fn a_configured_secret_outlasts_any_number_of_tokens() {
    let mut configuration = Redactor::default();
    configuration.learn_variable("API_KEY", "configured-key", Source::File);
    let mut redactor = Redactor::default();
    redactor.adopt(&configuration);
    for index in 0..20_000 {
        redactor.header("authorization", &format!("Bearer token-{index:05}"));
        redactor.header("authorization", "Bearer still-in-use");
    }
    let text = "configured-key still-in-use token-19999 token-18000".to_owned();
    assert_eq!(redactor.sentence(text), ["[redacted]"; 4].join(" "));
}

#[test]
fn a_fingerprint_finds_its_secret_and_does_not_hold_it() {
    let mut configuration = Redactor::default();
    configuration.learn("laptop/secret");
    let mut laptop = Redactor::default();
    laptop.adopt(&configuration);
    let sent = serde_json::to_string(&laptop.fingerprints("salt")).unwrap();
    assert!(!sent.contains("secret"));

    check(&[r#"{"text":"«laptop\/secret», not laptop/secrex"}"#], |relay, body| {
        relay.set_fingerprints(serde_json::from_str(&sent).unwrap());
        from_server(relay, body)
    });
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn valid_json_stays_valid_and_is_restored(
        secret in r#"[a-c0-2"\\/%,:{}é\n]{6,14}"#,
        before in r#"[a-c"\\ ]{0,4}"#,
        as_written in any::<bool>(),
    ) {
        let body = serde_json::json!({ "a": [format!("{before} {secret} "), 12001200, "b"] });
        let body = body.to_string();
        let mut redactor = Redactor::default();
        redactor.learn(&secret);
        if as_written {
            // Any stretch of the text will do as a secret, even one that crosses its quotes.
            redactor.learn(&body[body.floor_char_boundary(before.len() + 4)..body.len() - 3]);
        }

        let Redacted { bytes, removed, .. } = redactor.server_message(body.as_bytes()).unwrap();

        let first = Json::parse(&bytes).unwrap().get("a").unwrap().elements()[0].as_str().unwrap();
        assert!(!first.contains(&secret));
        assert_eq!(restore(&bytes, &removed), body.as_bytes());
    }
}
