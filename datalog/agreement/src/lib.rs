//! Programs in both their forms, for the tests of this crate.

use loopfacts_datalog::compiled::Compiled;

pub struct Case {
    pub name: &'static str,
    pub text: &'static str,
    pub compiled: Compiled,
}

pub static CASES: &[Case] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));
