//! A function of a report, with the module that it is in.

use crate::model::Function;
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Outline<'a> {
    pub function: &'a Function,
    pub module: Option<&'a Path>,
}

impl<'a> Outline<'a> {
    pub fn of(function: &'a Function) -> Self {
        Self {
            function,
            module: None,
        }
    }

    /// What a static function's name is local to.
    pub(super) fn file(&self) -> &'a str {
        let source = self.function.location.as_ref().map(|at| &*at.file);
        self.module
            .and_then(Path::to_str)
            .or(source)
            .unwrap_or_default()
    }
}

impl std::ops::Deref for Outline<'_> {
    type Target = Function;
    fn deref(&self) -> &Function {
        self.function
    }
}
