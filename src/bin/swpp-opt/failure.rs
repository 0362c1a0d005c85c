//! Why the command stops, and how that is shown.

use std::error::Error;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use swpp_midend::text::ParseError;

pub enum Failure {
    /// A fault at a place in the file with this name.
    Source(String, Box<ParseError>),
    Other(Box<dyn Error>),
}

impl<E: Into<Box<dyn Error>>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let message = match self {
            Self::Source(file, error) => render(&file, &error),
            Self::Other(error) => format!("error: {error}"),
        };
        // If even this cannot be written, the status is all that is left to say it.
        let _ = writeln!(std::io::stderr(), "{message}");
        ExitCode::FAILURE
    }
}

fn render(file: &str, error: &ParseError) -> String {
    let line = &error.source_line;
    let start = line
        .char_indices()
        .nth(error.column.saturating_sub(1))
        .map_or(line.len(), |(at, _)| at);
    let end = line.ceil_char_boundary(start + error.span.len());
    let snippet = Snippet::source(line)
        .line_start(error.line)
        .path(file)
        .annotation(AnnotationKind::Primary.span(start..end));
    let renderer = if std::io::stderr().is_terminal() {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[Level::ERROR.primary_title(&error.message).element(snippet)])
}
