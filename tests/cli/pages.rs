use crate::harness::{Folder, ROOT};
use std::fs;

#[test]
fn the_reference_pages_match_the_rules() {
    for topic in ["reasons", "relations", "settings"] {
        let page = fs::read_to_string(format!("{ROOT}/docs/{topic}.md")).unwrap();
        let made = Folder::new().ok(&format!("loopfacts docs {topic}"));
        assert!(
            page == made,
            "run: cargo run -- docs {topic} > docs/{topic}.md"
        );
    }
}
