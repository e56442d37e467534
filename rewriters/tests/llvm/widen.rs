use std::process::Command;

use loopfacts_facts::plan::{Operation, Step, WidenGuard};

use crate::harness::*;

const LOOP: &str = r#"
declare void @llvm.experimental.guard(i1, ...)
declare i1 @llvm.experimental.widenable.condition()
declare i32 @llvm.experimental.deoptimize.i32(...)
define i32 @f(i32 %length, i32 %n, i1 %other) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %inside = icmp slt i32 %i, %length
  %both = and i1 %inside, %other
  GUARD
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 -1
}"#;

const CALL: &str = r#"call void (i1, ...) @llvm.experimental.guard(i1 %both) [ "deopt"(i32 %i) ]
  br label %latch"#;

const BRANCH: &str = r#"%wide = call i1 @llvm.experimental.widenable.condition()
  %go = and i1 %both, %wide
  br i1 %go, label %latch, label %bail
bail:
  %result = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"(i32 %i) ]
  ret i32 %result"#;

fn step(names: &Names, condition: &str, kept: &[&str]) -> WidenGuard {
    WidenGuard {
        target: names.loop_at("loop").into(),
        guard: names.user_of(condition),
        block: names.block("entry"),
        precondition: names.at_most(names.read("n"), names.read("length")),
        kept: kept.iter().map(|name| names.value(name)).collect(),
        fixed: names.fixed("inside", true),
    }
}

/// For a few calls, -1 or the iteration that deoptimised.
fn outcomes(module: &str) -> String {
    let passes = "-passes=lower-guard-intrinsic,lower-widenable-condition";
    let lowered = tool(Command::new("opt-22").args(["-S", passes]), module).replace(
        "(...) @llvm.experimental.deoptimize.i32() [ \"deopt\"(i32 %i) ]",
        "@same(i32 %i)",
    );
    let declarations = "int f(int, int, _Bool); int same(int i) { return i; }";
    let calls = r#"printf("%d %d %d %d", f(5, 5, 1), f(3, 5, 1), f(5, 5, 0), f(9, 8, 1));"#;
    run(
        &format!("{lowered}\ndeclare i32 @same(i32)"),
        declarations,
        calls,
    )
}

#[test]
fn a_guard_fails_at_once_or_never() {
    for (guard, condition, kept) in [
        (CALL, "both", &["other"][..]),
        (BRANCH, "go", &["other", "wide"]),
    ] {
        let text = LOOP.replace("GUARD", guard);
        let steps = vec![Step::WidenGuard(step(
            &Names::of(&text, true),
            condition,
            kept,
        ))];
        let output = try_rewrite(&text, AS_IS, steps).unwrap();
        assert_eq!(
            (outcomes(&text), outcomes(&output)),
            ("-1 3 0 -1".into(), "-1 0 0 -1".into())
        );
        assert!(
            !output.contains("%both") && !output.contains("llvm.loop"),
            "{output}"
        );
        // LLVM recognises a widenable branch only if its condition is defined and then used once.
        assert_eq!(
            output.matches("%wide").count(),
            text.matches("%wide").count()
        );
    }
}

#[test]
fn a_guard_that_is_widened_twice_keeps_both_preconditions() {
    let text = LOOP.replace("GUARD", BRANCH);
    let names = Names::of(&text, true);
    let first = step(&names, "go", &["other", "wide"]);
    let precondition = names.at_most(names.read("n"), Operation::Constant(7));
    let second = WidenGuard {
        precondition,
        ..first.clone()
    };
    let steps = vec![Step::WidenGuard(first), Step::WidenGuard(second)];
    assert_eq!(
        outcomes(&try_rewrite(&text, AS_IS, steps).unwrap()),
        "-1 0 0 0"
    );
}

#[test]
fn a_precondition_in_the_guards_own_block_comes_before_it() {
    let text = LOOP.replace("GUARD", CALL);
    let names = Names::of(&text, true);
    let step = WidenGuard {
        block: names.block("loop"),
        ..step(&names, "both", &["other"])
    };
    let output = try_rewrite(&text, AS_IS, vec![Step::WidenGuard(step)]).unwrap();
    assert_eq!(outcomes(&output), "-1 0 0 -1");
}
