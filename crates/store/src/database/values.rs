//! Rust's values into statements, and back out of rows.

use std::borrow::Cow;

use jiff::Timestamp;
use sqlx::Row as _;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use staple_timeline::{CauseId, RunId, Scope, SessionId};

use crate::{Error, InstanceId, NodeId, Result, ServerId, SessionKey, UserId};

/// PostgreSQL wants to know the type even of a null.
pub enum Value {
    Integer(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
    Boolean(Option<bool>),
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

pub trait Bind: Sized {
    fn bind_nullable(value: Option<Self>) -> Value;

    fn bind(self) -> Value {
        Self::bind_nullable(Some(self))
    }
}

/// A column's name, or its place.
pub trait Index: sqlx::ColumnIndex<SqliteRow> + sqlx::ColumnIndex<PgRow> {}

impl Index for &str {}
impl Index for usize {}

pub trait Column: Sized {
    fn read_nullable(row: &Row, index: impl Index) -> Result<Option<Self>>;

    fn read(row: &Row, index: impl Index) -> Result<Self> {
        Self::read_nullable(row, index)?.ok_or_else(|| Error::Damaged("a value is missing".into()))
    }
}

pub trait FromRow: Sized + 'static {
    fn from_row(row: Row) -> Result<Self>;
}

impl Row {
    pub fn get<T: Column>(&self, index: impl Index) -> Result<T> {
        T::read(self, index)
    }

    /// Text without a copy.
    pub fn text(&self, index: impl Index) -> Result<Option<&str>> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get(index)?,
            Self::Postgres(row) => row.try_get(index)?,
        })
    }
}

impl<T: Bind> Bind for Option<T> {
    fn bind_nullable(value: Option<Self>) -> Value {
        T::bind_nullable(value.flatten())
    }
}

impl<T: Column> Column for Option<T> {
    fn read_nullable(row: &Row, index: impl Index) -> Result<Option<Self>> {
        T::read_nullable(row, index).map(Some)
    }
}

macro_rules! bind {
    ($($kind:ident: $($from:ty),+ => $convert:expr;)*) => {$($(
        impl Bind for $from {
            fn bind_nullable(value: Option<Self>) -> Value {
                Value::$kind(value.map($convert))
            }
        }
    )+)*};
}

bind! {
    Boolean: bool => Into::into;
    Bytes: Vec<u8> => Into::into;
    Integer: i64, u32, u16 => Into::into;
    // Nothing that is counted here comes near the difference between signed and unsigned.
    Integer: u64, usize => |number| i64::try_from(number).unwrap_or(i64::MAX);
    Integer: SessionKey => |key| key.0;
    Integer: CauseId => |cause| cause.0.cast_signed();
    Integer: Timestamp => Timestamp::as_microsecond;
    Text: String, &str, &String => Into::into;
    Text: &InstanceId, &NodeId, &RunId, &Scope, &ServerId, &SessionId, &UserId => ToString::to_string;
}

macro_rules! read {
    ($($($into:ty),+ : $stored:ty => $convert:expr;)*) => {$($(
        impl Column for $into {
            fn read_nullable(row: &Row, index: impl Index) -> Result<Option<Self>> {
                let stored: Option<$stored> = match row {
                    Row::Sqlite(row) => row.try_get(index)?,
                    Row::Postgres(row) => row.try_get(index)?,
                };
                let convert: fn($stored) -> Option<Self> = $convert;
                let out_of_range = || Error::Damaged("a number is out of range".into());
                stored.map(|stored| convert(stored).ok_or_else(out_of_range)).transpose()
            }
        }
    )+)*};
}

read! {
    bool: bool => Some;
    i64: i64 => Some;
    String: String => Some;
    Vec<u8>: Vec<u8> => Some;
    u64, u32, u16: i64 => |number| number.try_into().ok();
    SessionKey: i64 => |key| Some(SessionKey(key));
    Timestamp: i64 => |microseconds| Timestamp::from_microsecond(microseconds).ok();
    InstanceId, NodeId, RunId, ServerId, SessionId, UserId: &str => |text| Some(text.into());
}

impl FromRow for Row {
    fn from_row(row: Row) -> Result<Self> {
        Ok(row)
    }
}

impl<T: Column + 'static> FromRow for T {
    fn from_row(row: Row) -> Result<Self> {
        row.get(0)
    }
}

macro_rules! tuples {
    ($(($($name:ident $place:literal),+))*) => {$(
        impl<$($name: Column + 'static),+> FromRow for ($($name,)+) {
            fn from_row(row: Row) -> Result<Self> {
                Ok(($(row.get::<$name>($place as usize)?,)+))
            }
        }
    )*};
}

tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }

/// PostgreSQL's text cannot hold a NUL, which a name from outside can. The events keep the real one.
pub fn storable(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text.into() }
}
