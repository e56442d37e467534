//! The workspace, and the commands that follow edits: `watch`, `diff` and `lsp`.

mod diff;
mod editor;
#[allow(dead_code)]
#[path = "../cli/harness.rs"]
mod harness;
mod watch;
mod workspace;

/// Counted and in a SCoP until `p[i]` becomes a store that may reach the bound.
const FILL: &str = r#"#include "element.h"
struct buffer { int length; };
void fill(struct buffer *b, element *p) {
  for (int i = 0; i < b->length; i++)
    p[i] = i;
}
void scale(float *x, int n) {
  for (int i = 0; i < n; i++)
    x[i] *= 3;
}
"#;
const HARMLESS: &str = "typedef float element;\n";
const ALIASING: &str = "typedef char element;\n";
