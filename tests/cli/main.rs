//! The command line and the library, used as a user would.

mod added_analysis;
mod advice;
mod analyze;
mod bad_input;
mod ending;
mod examples;
mod fact_files;
mod formats;
mod growth;
mod harness;
mod help;
mod limits;
mod lints;
mod lost_files;
mod mistakes;
mod ordinary_files;
mod pages;
mod query;
mod rewrite;
mod samples;
mod scops;
mod sources;
mod symbols;
mod unwinding;
mod whole_program;
mod why;
