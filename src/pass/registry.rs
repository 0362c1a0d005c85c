//! Passes by name, and pipelines from strings such as `sroa,gvn-hoist<max_path_length=8>,dce`.

use serde::de::value::{Error as ValueError, MapDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::{IntoPass, Pass, Pipeline};

/// How like a known name another must be, from 0 to 1, to be taken for a misspelling of it.
const MIN_LIKENESS: f64 = 0.8;

/// Why a string is no pipeline.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    /// A name that is not known.
    #[error("there is no {what} called `{name}`{}", suggestion.as_ref().map_or(String::new(), |s| format!("; did you mean `{s}`?")))]
    Unknown {
        /// What was looked for, such as a pass.
        what: &'static str,
        /// The name.
        name: String,
        /// The nearest known name, if any is near.
        suggestion: Option<String>,
    },
    /// The name of a pass of LLVM's, whose work another does here.
    #[error("there is no pass called `{name}`; its work is done by `{replacement}`")]
    Replaced {
        /// The name.
        name: String,
        /// The pass to use.
        replacement: &'static str,
    },
    /// LLVM's way to say what a group of passes runs on, such as `function(...)`.
    #[error("pipelines do not nest, since each pass knows what it runs on; name the passes without `{0}(...)`")]
    Nested(String),
    /// Options that do not fit the pass.
    #[error("in the options of `{pass}`: {message}")]
    Options {
        /// The pass.
        pass: String,
        /// What is wrong with them.
        message: String,
    },
}

crate::ir::debug_as_display!(PipelineError);

impl PipelineError {
    /// The error for a `name` that is not among `known`, with the nearest as a suggestion.
    pub fn unknown<'a>(what: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), other);
        let nearest = known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let suggestion = nearest
            .filter(|nearest| likeness(nearest) > MIN_LIKENESS)
            .map(str::to_owned);
        Self::Unknown {
            what,
            name: name.to_owned(),
            suggestion,
        }
    }
}

/// The `key=value;key=value` between a pass's angle brackets. A bare key is true.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings<'a> {
    text: &'a str,
}

impl Settings<'_> {
    /// An options struct with these fields set and the rest at their defaults, which needs `#[serde(default)]`.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, String> {
        T::deserialize(self).map_err(|error| error.to_string())
    }
}

impl<'de> Deserializer<'de> for Settings<'_> {
    type Error = ValueError;

    /// The value of one setting.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match (self.text.parse(), self.text.parse()) {
            (Ok(truth), _) => visitor.visit_bool(truth),
            (_, Ok(number)) => visitor.visit_u64(number),
            _ => visitor.visit_str(self.text),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        if self.text == "none" {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        let pairs = self.text.split(';').filter(|pair| !pair.trim().is_empty()).map(|pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, "true"));
            let key = key.trim().replace('-', "_");
            match fields.contains(&&*key) {
                true => Ok((key, Settings { text: value.trim() })),
                false => Err(serde::de::Error::unknown_field(&key, fields)),
            }
        });
        visitor.visit_map(MapDeserializer::new(
            pairs.collect::<Result<Vec<_>, ValueError>>()?.into_iter(),
        ))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map enum identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Settings<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type MakePass = dyn Fn(Settings<'_>) -> Result<Pass, String> + Send + Sync;

/// A pass that a pipeline string can name.
pub struct PassEntry {
    /// Its name.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    replaces: &'static [&'static str],
    make: Box<MakePass>,
}

impl PassEntry {
    /// The entry for a pass with no options.
    pub fn new<Kind: ?Sized>(pass: impl IntoPass<Kind>, summary: &'static str) -> Self {
        let pass = pass.into_pass();
        let name = pass.name();
        let make = move |settings: Settings<'_>| match settings.text.trim() {
            "" => Ok(pass.clone()),
            _ => Err("it takes none".to_owned()),
        };
        Self {
            name,
            summary,
            replaces: &[],
            make: Box::new(make),
        }
    }

    /// The entry for a pass that is made from an options struct.
    pub fn with_options<Options: Default + DeserializeOwned, Kind: ?Sized, P: IntoPass<Kind>>(
        make: impl Fn(Options) -> P + Send + Sync + 'static,
        summary: &'static str,
    ) -> Self {
        let name = make(Options::default()).into_pass().name();
        let make = move |settings: Settings<'_>| {
            let options = if settings.text.is_empty() {
                Options::default()
            } else {
                settings.read()?
            };
            Ok(make(options).into_pass())
        };
        Self {
            name,
            summary,
            replaces: &[],
            make: Box::new(make),
        }
    }

    /// This entry, to which the error for any of these other names points.
    #[must_use]
    pub fn replacing(self, names: &'static [&'static str]) -> Self {
        Self {
            replaces: names,
            ..self
        }
    }
}

/// The passes that pipeline strings can name. The built-in ones are [`pipeline::registry`](crate::pipeline::registry).
#[derive(Default)]
pub struct Registry {
    /// The passes. A later entry hides an earlier one of the same name.
    pub entries: Vec<PassEntry>,
}

impl Registry {
    /// The pipeline for names between commas, each perhaps with `<key=value;key=value>` after it.
    pub fn parse(&self, text: &str) -> Result<Pipeline, PipelineError> {
        let steps = text.split(',').map(str::trim).filter(|step| !step.is_empty());
        steps.map(|step| self.pass(step)).collect()
    }

    fn lacks(&self, name: &str) -> PipelineError {
        match self.entries.iter().rfind(|entry| entry.replaces.contains(&name)) {
            Some(entry) => PipelineError::Replaced {
                name: name.to_owned(),
                replacement: entry.name,
            },
            None => PipelineError::unknown("pass", name, self.entries.iter().map(|entry| entry.name)),
        }
    }

    fn pass(&self, step: &str) -> Result<Pass, PipelineError> {
        if let Some((group, _)) = step.split_once('(') {
            return Err(PipelineError::Nested(group.to_owned()));
        }
        let (name, settings) = step.split_once('<').unwrap_or((step, ">"));
        let entry = self
            .entries
            .iter()
            .rfind(|entry| entry.name == name)
            .ok_or_else(|| self.lacks(name))?;
        let settings = settings
            .strip_suffix('>')
            .ok_or_else(|| "`>` is missing; separate options with `;`".to_owned());
        let pass = settings.and_then(|text| (entry.make)(Settings { text }));
        pass.map_err(|message| PipelineError::Options {
            pass: name.to_owned(),
            message,
        })
    }
}
