//! Memory that has two names.

use crate::{Folder, ROOT};
use serde_json::Value;

fn counts(folder: &Folder, file: &str) -> Vec<Value> {
    let loops = folder.loops(file).into_iter();
    loops.map(|each| each["trip_count"].clone()).collect()
}

#[test]
fn two_blocks_with_one_binding_are_one_buffer() {
    let folder = Folder::new();
    folder.run(&format!(
        "cp '{ROOT}/tests/shaders/inputs/one_binding.comp' one.comp &&
         sed '/Words/s/binding = 0/binding = 1/' one.comp > two.comp"
    ));
    assert_eq!(counts(&folder, "one.comp"), [Value::Null]);
    assert!(counts(&folder, "two.comp")[0].is_string());
}

#[test]
fn a_kernels_parameters_alias_unless_they_are_restrict() {
    let folder = Folder::new();
    folder.run(&format!(
        r#"cp '{ROOT}/tests/shaders/inputs/parameters.spvasm' a.txt &&
         sed '/OpName %out/a OpDecorate %bound Restrict' a.txt > b.txt &&
         spirv-as a.txt -o a.spv && spirv-as b.txt -o b.spv"#
    ));
    assert_eq!(counts(&folder, "a.spv"), [Value::Null]);
    assert!(counts(&folder, "b.spv")[0].is_string());
}
