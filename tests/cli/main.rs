//! The command line and the library, used as a user would.

mod analyze;
mod bad_input;
mod fact_files;
mod formats;
mod harness;
mod pages;
mod query;
mod rewrite;
mod scops;
mod why;
