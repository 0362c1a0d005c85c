//! Why the command stops, and how that is shown.

use std::error::Error;
use std::io::{ErrorKind, IsTerminal};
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
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Other(error) if error.downcast_ref().is_some_and(|e: &std::io::Error| e.kind() == ErrorKind::BrokenPipe))
    }

    pub fn report(self) -> ExitCode {
        match self {
            // Whoever reads the output has seen enough, as `head` does.
            _ if self.is_closed_pipe() => return ExitCode::SUCCESS,
            Self::Source(file, error) => eprintln!("{}", render(&file, &error)),
            Self::Other(error) => eprintln!("error: {error}"),
        }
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
