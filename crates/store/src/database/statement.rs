//! A statement with its values, and the ways to run one.

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use sqlx::AssertSqlSafe;

use super::values::FromRow;
use super::{On, Row, Value, postgres, storable};
use crate::Result;

/// A statement, and the values of its `$1`, `$2` and so on. Nothing from outside goes in its text.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::database::Sql {
            text: $text.into(),
            values: vec![$($crate::database::Bind::bind($value)),*],
        }
    };
}

pub struct Sql {
    pub text: Cow<'static, str>,
    pub values: Vec<Value>,
}

/// The two drivers have the same methods, but no type in common that is worth its bounds.
macro_rules! query {
    ($text:expr, $values:expr) => {
        $values.into_iter().fold(sqlx::query(AssertSqlSafe($text)), |query, value| match value {
            Value::Integer(number) => query.bind(number),
            Value::Text(text) => query.bind(text.map(|text| storable(&text).into_owned())),
            Value::Bytes(bytes) => query.bind(bytes),
            Value::Boolean(truth) => query.bind(truth),
        })
    };
}

type SqliteQuery = sqlx::query::Query<'static, sqlx::Sqlite, sqlx::sqlite::SqliteArguments>;
type PostgresQuery = sqlx::query::Query<'static, sqlx::Postgres, sqlx::postgres::PgArguments>;

impl Sql {
    /// Gives how many rows the statement changed.
    pub fn run<'a>(self, on: impl Into<On<'a>>) -> BoxFuture<'a, Result<u64>> {
        self.changed(on.into())
    }

    pub fn all<'a, T: FromRow>(
        self,
        on: impl Into<On<'a>>,
    ) -> impl Future<Output = Result<Vec<T>>> + Send + 'a {
        let rows = self.rows(on.into());
        async move { rows.await?.into_iter().map(T::from_row).collect() }
    }

    pub fn optional<'a, T: FromRow>(
        self,
        on: impl Into<On<'a>>,
    ) -> impl Future<Output = Result<Option<T>>> + Send + 'a {
        let rows = self.rows(on.into());
        async move { rows.await?.pop().map(T::from_row).transpose() }
    }

    pub fn one<'a, T: FromRow>(
        self,
        on: impl Into<On<'a>>,
    ) -> impl Future<Output = Result<T>> + Send + 'a {
        let rows = self.rows(on.into());
        async move { T::from_row(rows.await?.pop().ok_or(sqlx::Error::RowNotFound)?) }
    }

    /// For more rows than should be held at once.
    pub fn stream(self, on: On<'_>) -> BoxStream<'_, sqlx::Result<Row>> {
        match on {
            On::SqlitePool(pool) => self.sqlite().fetch(&pool).map_ok(Row::Sqlite).boxed(),
            On::Sqlite(open) => self.sqlite().fetch(open).map_ok(Row::Sqlite).boxed(),
            On::PostgresPool(pool) => self.postgres().fetch(pool).map_ok(Row::Postgres).boxed(),
            On::Postgres(open) => self.postgres().fetch(open).map_ok(Row::Postgres).boxed(),
        }
    }

    fn rows(self, on: On<'_>) -> BoxFuture<'_, Result<Vec<Row>>> {
        let is_remote = matches!(on, On::Postgres(_) | On::PostgresPool(_));
        let rows = self.stream(on).try_collect();
        Box::pin(async move {
            if is_remote { postgres::with_timeout(rows).await } else { Ok(rows.await?) }
        })
    }

    fn changed(self, on: On<'_>) -> BoxFuture<'_, Result<u64>> {
        Box::pin(async move {
            Ok(match on {
                On::SqlitePool(pool) => self.sqlite().execute(&pool).await?.rows_affected(),
                On::Sqlite(open) => self.sqlite().execute(open).await?.rows_affected(),
                On::PostgresPool(pool) => {
                    postgres::with_timeout(self.postgres().execute(pool)).await?.rows_affected()
                }
                On::Postgres(open) => {
                    postgres::with_timeout(self.postgres().execute(open)).await?.rows_affected()
                }
            })
        })
    }

    fn sqlite(self) -> SqliteQuery {
        query!(self.text, self.values)
    }

    fn postgres(self) -> PostgresQuery {
        query!(without_hints(&self.text), self.values)
    }
}

/// SQLite has to be told to use a partial index. PostgreSQL finds it, and has no word for that.
fn without_hints(text: &str) -> String {
    let mut pieces = text.split(" INDEXED BY ");
    let first = pieces.next();
    let rest =
        pieces.map(|piece| piece.trim_start_matches(|character: char| !character.is_whitespace()));
    first.into_iter().chain(rest).collect()
}
