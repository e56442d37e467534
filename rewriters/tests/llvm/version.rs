use std::process::Command;

use loopfacts_facts::plan::{Operation, Operator, REWRITTEN_HINT, Recipe, Step, Version};
use loopfacts_facts::{Loop, Relation, Value};
use loopfacts_rewriters::llvm::Options;

use crate::harness::*;

/// Adds `*k` to each element. The exit block has another predecessor, and two parallel edges.
const ADD: &str = "
define i32 @f(ptr %a, ptr %k, i64 %n) {
entry:
  %empty = icmp slt i64 %n, 1
  br i1 %empty, label %done, label %before
before:
  br label %loop
loop:
  %i = phi i64 [ 0, %before ], [ %next, %latch ]
  %gain = load i32, ptr %k
  %at = getelementptr i32, ptr %a, i64 %i
  %old = load i32, ptr %at
  %new = add i32 %old, %gain
  store i32 %new, ptr %at
  switch i32 %new, label %latch [ i32 -1, label %done
                                  i32 -2, label %done ]
latch:
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  %last = phi i32 [ 0, %entry ], [ %old, %loop ], [ %old, %loop ], [ %new, %latch ]
  ret i32 %last
}

define i32 @untouched(i32 %x) noinline optnone {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  ret i32 %y
}

!0 = distinct !{!0, !1}
!1 = !{!\"llvm.loop.mustprogress\"}";

const ADD_DECLARATION: &str = "int f(int *, int *, long);";
const ADD_CALLS: &str = r#"
    for (int k = 0; k < 8; k++) for (int n = 0; n < 6; n++) {
        int a[] = {1, 2, 3, -9, 5, 6, 7, 8};
        printf("%d:", f(a, a + k, n));
        for (int i = 0; i < 8; i++) printf(" %d", a[i]);
    }"#;

fn plain(target: Loop) -> Version {
    let (precondition, fixed, unwrapped, groups, disjoint) = Default::default();
    Version {
        target: target.into(),
        precondition,
        fixed,
        unwrapped,
        groups,
        disjoint,
    }
}

/// `k` is apart from `a` if it lies beyond `a[n]`.
fn add_step(names: &Names) -> Version {
    let arithmetic = |operator, left, right| Operation::Arithmetic {
        operator,
        left,
        right,
        checked: true,
    };
    let mut operations = vec![
        names.read("a"),
        names.read("k"),
        names.read("n"),
        Operation::Constant(4),
    ];
    operations.extend([
        arithmetic(Operator::Multiply, 2, 3),
        arithmetic(Operator::Add, 0, 4),
    ]);
    operations.extend([Operation::AtMost(5, 1), Operation::Require(6)]);
    Version {
        precondition: Recipe { operations },
        groups: vec![
            vec![names.value("gain")],
            vec![names.value("old"), names.user_of("new")],
        ],
        disjoint: vec![(0, 1)],
        ..plain(names.loop_at("loop"))
    }
}

#[test]
fn behaviour_is_kept_and_only_the_fast_copy_gains() {
    let expected = run(ADD, ADD_DECLARATION, ADD_CALLS);
    for as_is in [true, false] {
        let step = Step::Version(add_step(&Names::of(ADD, as_is)));
        let output = rewritten(
            ADD,
            Options {
                as_is,
                instrument: false,
            },
            vec![step],
        );
        assert_eq!(run(&output, ADD_DECLARATION, ADD_CALLS), expected);
        let hoisted = tool(
            Command::new("opt-22").args(["-S", "-passes=loop-mssa(licm)"]),
            &output,
        );
        assert!(
            block(&hoisted, "loop.to.fast").contains("%gain = load"),
            "{hoisted}"
        );
        assert!(
            block(&hoisted, "loop.slow").contains("%gain.slow = load"),
            "{hoisted}"
        );
        assert_eq!(
            block(&output, "loop.to.fast")
                .matches("noalias.scope.decl")
                .count(),
            2
        );
    }
}

#[test]
fn a_missing_precondition_shows() {
    let step = Version {
        precondition: Recipe::default(),
        ..add_step(&Names::of(ADD, true))
    };
    let output = rewritten(ADD, AS_IS, vec![Step::Version(step)]);
    assert_ne!(
        run(&output, ADD_DECLARATION, ADD_CALLS),
        run(ADD, ADD_DECLARATION, ADD_CALLS)
    );
}

#[test]
fn both_copies_are_marked_and_other_functions_are_not_normalised() {
    let step = Step::Version(add_step(&Names::of(ADD, false)));
    let output = rewritten(ADD, Options::default(), vec![step]);
    let Names(facts) = Names::of(&output, true);
    for hint in ["mustprogress", REWRITTEN_HINT, "licm_versioning.disable"] {
        let rows = facts
            .rows(Relation::LoopHint)
            .filter(|row| facts.symbol(row[1]) == hint);
        assert_eq!(rows.count(), 2, "{hint}");
    }
    let untouched = |text: &str| {
        text.split("@untouched")
            .nth(1)
            .unwrap()
            .split('}')
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        untouched(&output),
        untouched(&parse(ADD).to_text().unwrap())
    );
    assert_eq!(output.matches("{ noinline optnone }").count(), 1);
}

#[test]
fn an_instrumented_program_counts_its_checks() {
    let odd = ADD
        .replace("%loop", r#"%"%s\22""#)
        .replace("\nloop:", "\n\"%s\\22\":");
    let mut step = add_step(&Names::of(ADD, true));
    step.target = Names::of(&odd, true).loop_at("%s\"").into();
    let output = rewritten(
        &odd,
        Options {
            instrument: true,
            ..AS_IS
        },
        vec![Step::Version(step)],
    );
    let folder = tempfile::tempdir().unwrap();
    let printed = run_in(folder.path(), &output, ADD_DECLARATION, ADD_CALLS);
    assert_eq!(printed, run(ADD, ADD_DECLARATION, ADD_CALLS));
    // Of the 8 * 5 calls that enter the loop, 7 + 6 + 5 + 4 + 3 have `k >= n`.
    let counts = std::fs::read_to_string(folder.path().join("counts")).unwrap();
    assert_eq!(counts, "loopfacts: f:%s\" passed 25 failed 15\n");
}

#[test]
fn scopes_and_groups_of_the_loop_are_renewed_and_others_are_kept() {
    let text = "
        define void @f(ptr %a, ptr %b, i1 %more) {
        entry:
          br label %loop
        loop:
          call void @llvm.experimental.noalias.scope.decl(metadata !{!1})
          %x = load i32, ptr %a, !alias.scope !{!1, !2}, !llvm.access.group !{!3, !4}
          %y = load i32, ptr %b, !noalias !{!1}, !llvm.access.group !3
          br i1 %more, label %loop, label %done, !llvm.loop !5
        done:
          ret void
        }
        !0 = distinct !{!0}
        !1 = distinct !{!1, !0}
        !2 = distinct !{!2, !0}
        !3 = distinct !{}
        !4 = distinct !{}
        !5 = distinct !{!5, !{!\"llvm.loop.parallel_accesses\", !3}}";
    let step = Step::Version(plain(Names::of(text, true).loop_at("loop")));
    let names = Names::of(&rewritten(text, AS_IS, vec![step]), true);
    let tags = |relation, id: u32| -> Vec<i64> {
        names
            .0
            .rows(relation)
            .filter(|row| row[0] == id.into())
            .map(|row| row[1])
            .collect()
    };
    let [original, copy] = ["", ".slow"].map(|suffix| {
        let [x, y] = ["x", "y"].map(|name| names.value(&format!("{name}{suffix}")).0);
        let (scopes, groups) = (
            tags(Relation::InAliasScope, x),
            tags(Relation::AccessGroup, x),
        );
        assert_eq!(tags(Relation::DeclaresScope, x - 1), scopes[..1]);
        assert_eq!(tags(Relation::OutsideAliasScope, y), scopes[..1]);
        assert_eq!(tags(Relation::AccessGroup, y), groups[..1]);
        let own = names.loop_at(&format!("loop{suffix}")).0;
        assert_eq!(tags(Relation::LoopParallelGroup, own), groups[..1]);
        [scopes, groups]
    });
    for (original, copy) in original.iter().zip(&copy) {
        assert!(original[0] != copy[0] && original[1] == copy[1]);
    }
}

#[test]
fn a_copy_has_positions_and_variables() {
    let text = include_str!("debug.ll");
    let step = Step::Version(plain(Names::of(text, true).loop_at("loop")));
    let output = rewritten(text, AS_IS, vec![step]);
    let (original, copy) = (block(&output, "loop"), block(&output, "loop.slow"));
    assert_eq!(
        copy.matches("!dbg").count(),
        original.matches("!dbg").count()
    );
    assert_eq!(original.matches("#dbg_").count(), 4);
    let records: Vec<_> = copy
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("#dbg_"))
        .collect();
    if !parse(text).with(|ir| ir.reads_debug_records()) {
        return assert!(records.is_empty());
    }
    let expected = [
        ("#dbg_value(i64 %i.slow,", "!DIExpression()"),
        (
            "#dbg_value(i1 poison,",
            "!DIExpression(DW_OP_LLVM_fragment, 0, 32)",
        ),
        ("#dbg_value(i64 %i.slow,", "!DIExpression()"),
        (
            "#dbg_value(i64 %next.slow,",
            "!DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value)",
        ),
    ];
    assert_eq!(records.len(), expected.len(), "{copy}");
    for (record, (start, expression)) in records.iter().zip(expected) {
        assert!(
            record.starts_with(start) && record.contains(expression),
            "{record}"
        );
    }
}

#[test]
fn a_plan_that_does_not_fit_is_an_error() {
    let names = Names::of(ADD, true);
    let good = add_step(&names);
    let recipe = |operations| Version {
        precondition: Recipe { operations },
        ..good.clone()
    };
    let cases = [
        (plain(Loop(999)), "a loop that does not exist"),
        (
            recipe(vec![Operation::Read {
                value: Value(999),
                signed: true,
            }]),
            "value that does not",
        ),
        (
            recipe(vec![Operation::Constant(1), Operation::Require(0)]),
            "not an earlier boolean",
        ),
        (recipe(vec![Operation::Min(0, 0)]), "not an earlier number"),
        (recipe(vec![names.read("new")]), "does not dominate"),
        (
            Version {
                fixed: names.fixed("n", true),
                ..good.clone()
            },
            "non-boolean",
        ),
        (
            Version {
                disjoint: vec![(0, 2)],
                ..good.clone()
            },
            "groups that do not exist",
        ),
    ];
    for (step, complaint) in cases {
        let error = try_rewrite(ADD, AS_IS, vec![Step::Version(step)])
            .unwrap_err()
            .to_string();
        assert!(error.contains(complaint), "{error}");
    }
    let no_preheader = ADD.replace("br label %loop", "br i1 %empty, label %before, label %loop");
    let step = Step::Version(plain(Names::of(&no_preheader, true).loop_at("loop")));
    let error = try_rewrite(&no_preheader, AS_IS, vec![step]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the plan for f copies a loop that has no preheader"
    );
}
