//! What `rewrite` makes of a shader.

use crate::{Folder, HEAD, ROOT, assert_has, swap_bytes};

const BOTH_ENDS: &str = "for (int i = 0; i < pushed.n; i++) {
  if (i == 0) data[0] = 1111;
  if (i == pushed.n - 1) data[1] = 2222;
  data[i + 2] += 3333;
}";

#[test]
fn the_traps_compute_what_they_did() {
    let table =
        Folder::new().run(r#"python3 -B "$SUITE/bench.py" shaders "$SUITE"/shaders/*.comp"#);
    assert_has(&table, "| shaders | 10 |");
    assert_has(&table, "| run before and after | 10 |");
}

#[test]
fn generated_shaders_compute_what_they_did() {
    let table = Folder::new().run(r#"python3 -B "$SUITE/bench.py" shaders --count 20"#);
    assert!(!table.contains("| peeled by spirv-opt | 0 |"), "{table}");
}

#[test]
fn each_copy_keeps_only_the_branches_it_needs() {
    let folder = Folder::with_shader(BOTH_ENDS);
    let said = folder.run("loopfacts rewrite a.spv -o b.spv && spirv-val b.spv");
    assert_has(&said, "peeled the first iteration and the last iteration");
    let text = folder.run("spirv-dis b.spv");
    let uses = |part| text.matches(part).count();
    assert_eq!([uses("OpLoopMerge"), uses(" %int_3333\n")], [3, 3]);
    assert_eq!([uses(" %int_1111\n"), uses(" %int_2222\n")], [2, 2]);
    assert_eq!(uses("OpIEqual"), 3);
}

#[test]
fn a_second_run_changes_nothing() {
    let folder = Folder::with_shader(BOTH_ENDS);
    folder.run("loopfacts rewrite a.spv -o b.spv && loopfacts rewrite --force b.spv -o c.spv");
    assert_ne!(folder.read("a.spv"), folder.read("b.spv"));
    assert_eq!(folder.read("b.spv"), folder.read("c.spv"));
}

#[test]
fn the_growth_limit_is_a_setting() {
    let folder = Folder::with_shader(BOTH_ENDS);
    folder.run("loopfacts rewrite --set peel-max-growth=5 a.spv -o b.spv");
    assert_eq!(folder.read("a.spv"), folder.read("b.spv"));
}

#[test]
fn the_byte_order_is_kept() {
    let folder = Folder::with_shader(BOTH_ENDS);
    folder.write("big.spv", swap_bytes(&folder.read("a.spv")));
    folder.run("loopfacts rewrite a.spv -o b.spv && loopfacts rewrite big.spv -o c.spv");
    assert_eq!(folder.read("c.spv"), swap_bytes(&folder.read("b.spv")));
}

#[test]
fn copies_keep_decorations_and_controls() {
    let folder = Folder::new();
    let said =
        folder.run(r#"loopfacts rewrite "$SUITE/shaders/blur.frag" -o b.spv && spirv-val b.spv"#);
    assert_has(&said, "peeled the first iteration and the last iteration");
    let text = folder.run("spirv-dis b.spv");
    assert_eq!(text.matches(" DontUnroll").count(), 3);
    let sums: Vec<_> = text
        .lines()
        .filter(|line| line.contains("OpFAdd %v4float"))
        .collect();
    assert_eq!(sums.len(), 3);
    for sum in sums {
        let id = sum.split_whitespace().next().unwrap();
        assert_has(&text, &format!("OpDecorate {id} RelaxedPrecision"));
    }
}

#[test]
fn copies_promise_no_least_number_of_iterations() {
    let folder = Folder::with_shader(BOTH_ENDS);
    let text = folder.run(
        "glslangValidator -V --target-env vulkan1.2 a.comp -o a.spv
         spirv-dis a.spv | sed '/OpLoopMerge/s/None/MinIterations|MaxIterations|IterationMultiple 4 64 2/' > a.txt &&
         spirv-as --target-env vulkan1.2 a.txt -o a.spv &&
         loopfacts rewrite a.spv -o b.spv && spirv-val b.spv && spirv-dis b.spv",
    );
    assert_eq!(text.matches(" MaxIterations 64\n").count(), 3, "{text}");
}

#[test]
fn a_pointer_from_inside_the_loop_is_computed_again_after_it() {
    let folder = Folder::with_shader(
        "int i = 0; do { if (i == 0) data[9] = 1; data[i] += 2; } while (++i < pushed.n);",
    );
    let text = folder.run("spirv-dis a.spv");
    let store = text
        .lines()
        .rfind(|line| line.contains("OpStore") && !line.contains("%i "))
        .unwrap();
    folder.write(
        "a.txt",
        text.replace("OpReturn\n", &format!("{store}\nOpReturn\n")),
    );
    let said = folder.run(
        "spirv-as --target-env vulkan1.0 a.txt -o a.spv && loopfacts rewrite a.spv -o b.spv && spirv-val b.spv",
    );
    assert_has(&said, "rewrote 1 of 1");
}

#[test]
fn a_storage_only_value_that_leaves_the_loop_keeps_it_whole() {
    let folder = Folder::new();
    folder.run(&format!(
        "spirv-as --target-env vulkan1.1 '{ROOT}/rules/tests/fixtures/shader_storage_only.spvasm' -o a.spv &&
         loopfacts rewrite --force a.spv -o b.spv"
    ));
    assert_eq!(folder.read("a.spv"), folder.read("b.spv"));
    let reasons = folder.loops("a.spv")[0]["peel"].to_string();
    assert_has(&reasons, "value-cannot-merge");
}

#[test]
fn a_uniform_is_read_only_where_the_original_would_read_it() {
    let folder = Folder::new();
    folder.write(
        "a.comp",
        format!(
            "{HEAD}layout(binding = 1) uniform Rare {{ int extra; }} rare;
            void main() {{
              if (data[7] > 0) data[8] = rare.extra;
              {BOTH_ENDS}
            }}"
        ),
    );
    let text = folder.run(
        "glslangValidator -V a.comp -o a.spv && loopfacts rewrite a.spv -o b.spv &&
         spirv-val b.spv && spirv-dis b.spv",
    );
    assert_has(&text, "peeled the first iteration and the last iteration");
    let (ahead, guarded) = text.split_once("OpBranchConditional").unwrap();
    assert_has(guarded, "OpAccessChain %_ptr_Uniform_int %rare");
    assert!(!ahead.contains("OpAccessChain %_ptr_Uniform_int %rare"));
}
