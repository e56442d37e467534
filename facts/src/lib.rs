//! What extractors, rules and rewriters exchange.
