//! The store's behaviour, on real SQLite files and a real PostgreSQL.

#![cfg(test)]

/// Makes two tests of each function that takes a [`fixture::Place`].
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {
        on_both_databases!(sqlite: $($test),+);
        on_both_databases!(postgres: $($test),+);
    };
    ($kind:ident: $($test:ident),+) => {
        mod $kind {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(&crate::fixture::Place::$kind().await).await;
            }
        )+}
    };
}

mod accounts;
mod fixture;
mod recordings;
mod search;
mod sharing;
