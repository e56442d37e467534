//! Splits text into tokens.

use crate::error::Fault;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Number,
    Text,
    /// `.decl`, `#include` and the like.
    Directive,
    Punctuation,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
}

pub(super) const DIRECTIVES: [&str; 14] = [
    ".decl",
    ".type",
    ".input",
    ".output",
    ".printsize",
    ".functor",
    ".include",
    ".pragma",
    ".plan",
    ".once",
    ".comp",
    ".init",
    ".override",
    ".limitsize",
];

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'?'
}

fn run(bytes: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..]
        .iter()
        .take_while(|&&byte| belongs(byte))
        .count()
}

/// The tokens of a file; the last is [`Class::End`].
pub(super) fn tokens<'a>(file: u32, text: &'a str, faults: &mut Vec<Fault>) -> Vec<Token<'a>> {
    let bytes = text.as_bytes();
    let span = |start: usize, end: usize| Span {
        file,
        start: start as u32,
        end: end as u32,
    };
    let mut tokens = Vec::with_capacity(text.len() / 6);
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        let scanned = match bytes[at..] {
            [byte, ..] if byte.is_ascii_whitespace() => Ok((None, at + 1)),
            [b'/', b'/', ..] => Ok((None, run(bytes, at, |byte| byte != b'\n'))),
            [b'/', b'*', ..] => match text[at + 2..].find("*/") {
                Some(length) => Ok((None, at + length + 4)),
                None => Err(("this comment is never closed", 2, bytes.len())),
            },
            [b'"', ..] => match string_end(bytes, at) {
                Some(end) => Ok((Some(Class::Text), end)),
                None => Err((
                    "this string is not closed on its line",
                    1,
                    run(bytes, at, |byte| byte != b'\n'),
                )),
            },
            [b'0'..=b'9', ..] => Ok((Some(Class::Number), number_end(bytes, at))),
            [byte, ..] if is_word(byte) => Ok((Some(Class::Word), run(bytes, at, is_word))),
            [b'.' | b'#', b'a'..=b'z', ..] if is_directive(text, at) => {
                Ok((Some(Class::Directive), run(bytes, at + 1, is_word)))
            }
            [b':', b'-', ..]
            | [b'<', b':' | b'=', ..]
            | [b'>' | b'!', b'=', ..]
            | [b'@', b'@', ..] => Ok((Some(Class::Punctuation), at + 2)),
            [byte, ..] if byte.is_ascii_punctuation() => Ok((Some(Class::Punctuation), at + 1)),
            _ => {
                let width = text[at..].chars().next().map_or(1, char::len_utf8);
                Err((
                    "this character has no meaning outside a string or comment",
                    width,
                    run(bytes, at, |byte| byte != b'\n'),
                ))
            }
        };
        match scanned {
            Ok((class, end)) => {
                tokens.extend(class.map(|class| Token {
                    class,
                    text: &text[start..end],
                    span: span(start, end),
                }));
                at = end;
            }
            Err((message, width, resume)) => {
                faults.push(Fault::new(span(start, start + width), message));
                at = resume;
            }
        }
    }
    let end = tokens.last().map_or(0, |last| last.span.end as usize);
    tokens.push(Token {
        class: Class::End,
        text: "",
        span: span(end, end),
    });
    tokens
}

/// Tells `.input r` from the full stop and atom in `a(1).input(2).`
fn is_directive(text: &str, at: usize) -> bool {
    let end = run(text.as_bytes(), at + 1, is_word);
    let starts_word = text[..at]
        .chars()
        .next_back()
        .is_none_or(char::is_whitespace);
    // As in `.output graph.input`.
    if text[..at].bytes().next_back().is_some_and(is_word) && text[at..].starts_with('.') {
        return false;
    }
    text[at..].starts_with('#')
        || (!text[end..].starts_with('(') && (starts_word || DIRECTIVES.contains(&&text[at..end])))
}

fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let mut end = run(bytes, start, is_word);
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = run(bytes, end + 1, is_word);
        if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end - 1..] {
            end = run(bytes, end + 1, is_word);
        }
    }
    end
}

/// The string that a quoted token stands for. Unknown escapes stay as written, for patterns.
pub(super) fn unquote(token: &str) -> String {
    let mut text = String::with_capacity(token.len());
    let mut characters = token[1..token.len() - 1].chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some(escaped @ ('"' | '\'' | '\\')) => text.push(escaped),
            other => text.extend(['\\'].into_iter().chain(other)),
        }
    }
    text
}
