//! Columns that hold the types of other crates as text, so that those crates need not know the database.

use std::ops::{Deref, DerefMut};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// An enum, stored as its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Word<T>(pub T);

/// A document, stored as JSON. Its shape is part of the schema: only a migration changes it incompatibly.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Json<T>(pub T);

pub(crate) trait Text: Sized {
    fn to_text(&self) -> String;
    fn from_text(text: String) -> serde_json::Result<Self>;
}

impl<T: Serialize + DeserializeOwned> Text for Word<T> {
    fn to_text(&self) -> String {
        Json::<T>::write(&self.0).trim_matches('"').to_owned()
    }

    fn from_text(text: String) -> serde_json::Result<Self> {
        serde_json::from_value(text.into()).map(Word)
    }
}

impl<T: Serialize> Json<T> {
    fn write(value: &T) -> String {
        serde_json::to_string(value).expect("stored types have only text as map keys")
    }
}

impl<T: Serialize + DeserializeOwned> Text for Json<T> {
    fn to_text(&self) -> String {
        Json::<T>::write(&self.0)
    }

    fn from_text(text: String) -> serde_json::Result<Self> {
        serde_json::from_str(&text).map(Json)
    }
}

/// Teaches sea-orm a type that implements [`Text`].
macro_rules! text_column {
    ($type:ty $(, $($generics:tt)+)?) => {
        const _: () = {
            use sea_orm::sea_query::{ArrayType, ColumnType, Nullable, ValueType, ValueTypeErr};
            use sea_orm::{ColIdx, DbErr, QueryResult, TryGetError, TryGetable, Value};
            use $crate::columns::Text;

            impl$(<$($generics)+>)? From<$type> for Value {
                fn from(value: $type) -> Value {
                    Text::to_text(&value).into()
                }
            }

            impl$(<$($generics)+>)? TryGetable for $type {
                fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Self, TryGetError> {
                    Text::from_text(String::try_get_by(row, index)?)
                        .map_err(|error| TryGetError::DbErr(DbErr::Json(error.to_string())))
                }
            }

            impl$(<$($generics)+>)? ValueType for $type {
                fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
                    Text::from_text(<String as ValueType>::try_from(value)?).map_err(|_| ValueTypeErr)
                }

                fn type_name() -> String {
                    stringify!($type).to_owned()
                }

                fn array_type() -> ArrayType {
                    ArrayType::String
                }

                fn column_type() -> ColumnType {
                    ColumnType::Text
                }
            }

            impl$(<$($generics)+>)? Nullable for $type {
                fn null() -> Value {
                    String::null()
                }
            }
        };
    };
}
pub(crate) use text_column;

text_column!(Word<T>, T: Serialize + DeserializeOwned);
text_column!(Json<T>, T: Serialize + DeserializeOwned);

impl<T> Deref for Word<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Json<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
