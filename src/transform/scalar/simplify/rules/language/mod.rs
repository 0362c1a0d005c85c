//! The compiler of the rule language, which docs/peepholes.md describes.
//!
//! ```text
//! text --source--> one rule a line --syntax--> expressions --lower--> typed terms --tree--> decision tree
//! ```
//!
//! The build script runs it on the built-in rules and the library on a user's, so it uses nothing but `std`.

mod lower;
mod source;
mod syntax;
pub mod tables;
mod tree;
mod types;
pub mod vocabulary;

use std::fmt;

use syntax::Definitions;
use tables::Tables;

/// The definitions that every file may use.
const PRELUDE: &str = include_str!("prelude.rules");

/// Why a text is no valid set of rules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleError {
    /// The name that the text was given.
    pub file: String,
    /// The line on which the rule starts, counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

impl std::error::Error for RuleError {}

/// Gathers files of rules into one set of tables.
pub struct Compiler {
    prelude: Definitions,
    output: lower::Output,
    last_file: String,
}

impl Compiler {
    pub fn new() -> Self {
        let mut prelude = Definitions::default();
        for statement in source::statements(PRELUDE) {
            prelude.define(&statement.text).expect("the prelude is valid");
        }
        Self {
            prelude,
            output: lower::Output::default(),
            last_file: String::new(),
        }
    }

    /// Adds the rules of one file. Its definitions end with it.
    pub fn add(&mut self, file: &str, text: &str) -> Result<(), RuleError> {
        let mut definitions = self.prelude.clone();
        self.last_file = file.to_owned();
        for statement in source::statements(text) {
            let outcome = if statement.text.starts_with("def ") {
                definitions.define(&statement.text)
            } else {
                self.add_rule(&definitions, &format!("{file}:{}", statement.line), &statement.text)
            };
            outcome.map_err(|message| RuleError {
                file: file.to_owned(),
                line: statement.line,
                message,
            })?;
        }
        Ok(())
    }

    fn add_rule(&mut self, definitions: &Definitions, place: &str, text: &str) -> Result<(), String> {
        for alternative in source::alternatives(text)? {
            let rule = syntax::parse_rule(definitions, &alternative)?;
            self.output.add(place, &alternative, &rule)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Tables, RuleError> {
        let mut tables = self.output.tables;
        tree::grow(&mut tables).map_err(|message| RuleError {
            file: self.last_file,
            line: 1,
            message,
        })?;
        Ok(tables)
    }
}
