//! The error type shared by all crates: a kind, a message for the user, and an optional source.

use std::{fmt, sync::Arc};

/// The result of any fallible operation in Tiltyard.
pub type Result<T> = std::result::Result<T, Error>;

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An argument or the content of a file is malformed or out of range.
    InvalidInput,
    /// A bot, parameter, metric or other name is not declared.
    UnknownName,
    /// The request exceeds a documented size limit.
    LimitExceeded,
    /// A path that the user gave cannot be read or written.
    InaccessiblePath,
    /// A run directory is locked, or holds files or matches that are incompatible with the request.
    RunConflict,
    /// A game, bot or worker crashed, timed out or returned an invalid result.
    GameFailed,
    /// Reading or writing results failed during the run, or the operating system refused a resource.
    Io,
    /// The user cancelled the operation.
    Interrupted,
}

impl ErrorKind {
    /// Whether the request itself is at fault (exit status 2), as opposed to its execution.
    pub fn is_input_error(self) -> bool {
        !matches!(self, Self::GameFailed | Self::Io | Self::Interrupted)
    }
}

/// A failed operation. Its message is complete: it names the cause, including the source's text, and the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    #[source]
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// Returns early with an [`Error`] and a formatted message.
///
/// The kind is [`ErrorKind::InvalidInput`] unless it is named first: `refuse!(LimitExceeded: "…")`.
#[macro_export]
macro_rules! refuse {
    ($kind:ident: $($message:tt)*) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)*)))
    };
    ($($message:tt)*) => { $crate::refuse!(InvalidInput: $($message)*) };
}

impl Error {
    /// An error without a source.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), source: None }
    }

    /// An error of kind [`ErrorKind::InvalidInput`].
    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// An error of kind [`ErrorKind::GameFailed`].
    pub fn game_failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::GameFailed, message)
    }

    /// An error of kind [`ErrorKind::Io`].
    pub fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, message)
    }

    /// An error of kind [`ErrorKind::Interrupted`].
    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// An [`ErrorKind::UnknownName`] error that suggests the most similar of `known`. `noun` is, for example, "bot".
    pub fn unknown_name(noun: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        const MAX_LISTED_NAMES: usize = 16;
        let name: String = name.chars().take(80).collect();
        let known: Vec<String> = known.into_iter().map(|known| known.as_ref().to_owned()).collect();
        let similarity = |known: &str| strsim::jaro_winkler(&name.to_lowercase(), &known.to_lowercase());
        let Some(nearest) = known.iter().rev().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) else {
            return Self::new(ErrorKind::UnknownName, format!("unknown {noun} `{name}`: none is declared, so omit it"));
        };
        let choices = match known.len() {
            2..=MAX_LISTED_NAMES => format!(" The choices are: {}.", known.join(", ")),
            _ => String::new(),
        };
        Self::new(ErrorKind::UnknownName, format!("unknown {noun} `{name}`. Did you mean `{nearest}`?{choices}"))
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Attaches the underlying error, which [`std::error::Error::source`] returns.
    #[must_use]
    pub fn with_source(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }

    /// Prefixes the message with its context, such as a file and line. The kind and source are kept.
    #[must_use]
    pub fn with_context(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// Appends a line to the message, such as the command that resumes a run.
    #[must_use]
    pub fn with_note(self, note: impl fmt::Display) -> Self {
        Self { message: format!("{}\n{note}", self.message), ..self }
    }
}

/// Compares the kind and the message. Sources are not comparable.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message == other.message
    }
}
