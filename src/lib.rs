//! A loop analyser and optimiser whose analyses are Datalog rules.
