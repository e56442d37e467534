use loopfacts_facts::Relation;
use loopfacts_facts::plan::{
    FixedCondition, Operation, REWRITTEN_HINT, Recipe, Role, Split, Step, Target, Version,
};

use crate::harness::*;

/// Traces its state, with a phi fed by a phi and an early exit. `%a` and `%b` are false unless a
/// plan fixes them, so the trace shows which copy ran each iteration.
const TRACE: &str = "
declare void @trace(i64, i64, i1 zeroext, i1 zeroext)
define i64 @f(i64 %n, i64 %stop, i64 %end, i1 %a, i1 %b) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %previous = phi i64 [ -1, %entry ], [ %i, %latch ]
  call void @trace(i64 %i, i64 %previous, i1 %a, i1 %b)
  %early = icmp eq i64 %i, %stop
  br i1 %early, label %done, label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i64 [ %previous, %loop ], [ %next, %latch ]
  ret i64 %result
}";

const DECLARATIONS: &str = r#"long f(long, long, long, _Bool, _Bool);
    void trace(long i, long j, _Bool a, _Bool b) { printf("%ld,%ld%c ", i, j, "-abc"[a + 2 * b]); }"#;

#[test]
fn each_iteration_runs_once_in_the_copy_that_owns_it() {
    let names = Names::of(TRACE, true);
    let calls = r#"for (long n = 1; n < 7; n++) for (long stop = 0; stop < 7; stop++)
        for (long end = -1; end < 8; end++) printf("=%ld\n", f(n, stop, end, 0, 0));"#;
    for (first, has_end) in [
        (0, false),
        (1, false),
        (3, false),
        (0, true),
        (1, true),
        (3, true),
    ] {
        // Gives `%end`, but fails above 5.
        let mut recipe = names.at_most(names.read("end"), Operation::Constant(5));
        recipe.operations.push(names.read("end"));
        let step = Split {
            target: names.loop_at("loop").into(),
            first,
            end: has_end.then_some(recipe),
            fixed_first: names.fixed("a", true),
            fixed_middle: names.fixed("b", true),
        };
        let mut expected = String::new();
        for (n, stop) in (1..7).flat_map(|n| (0..7).map(move |stop| (n, stop))) {
            for end in -1..8 {
                for i in 0..n.min(stop + 1) {
                    let in_middle = !has_end || (end <= 5 && i < end);
                    let copy = if i < i64::from(first) {
                        'a'
                    } else if in_middle {
                        'b'
                    } else {
                        '-'
                    };
                    expected += &format!("{i},{}{copy} ", i - 1);
                }
                expected += &format!("={}\n", if stop < n { stop - 1 } else { n });
            }
        }
        let output = rewritten(TRACE, AS_IS, vec![Step::Split(step)]);
        assert_eq!(
            run(&output, DECLARATIONS, calls),
            expected,
            "{first} {has_end}"
        );
        let Names(facts) = Names::of(&output, true);
        let marked = facts
            .rows(Relation::LoopHint)
            .filter(|row| facts.symbol(row[1]) == REWRITTEN_HINT);
        let loops = 1 + usize::from(first > 1) + usize::from(has_end);
        assert_eq!(
            (facts.rows(Relation::NaturalLoop).len(), marked.count()),
            (loops, loops)
        );
    }
}

/// The inner loop's exit is the outer loop's back edge, and a dead block jumps into both.
const NEST: &str = "
declare void @trace(i64, i64, i1 zeroext, i1 zeroext)
define i64 @f(i64 %n, i64 %m, i64 %unused, i1 %a, i1 %b) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner ], [ 9, %dead ]
  %sum = phi i64 [ 0, %entry ], [ %total, %inner ], [ 9, %dead ]
  %finished = icmp sge i64 %i, %n
  br i1 %finished, label %done, label %before
before:
  %i.next = add i64 %i, 1
  br label %inner
inner:
  %j = phi i64 [ 0, %before ], [ %j.next, %inner ], [ 9, %dead ]
  %partial = phi i64 [ %sum, %before ], [ %total, %inner ], [ 9, %dead ]
  call void @trace(i64 %i, i64 %j, i1 %a, i1 %b)
  %total = add i64 %partial, %j
  %j.next = add i64 %j, 1
  %more = icmp slt i64 %j.next, %m
  br i1 %more, label %inner, label %outer
dead:
  br i1 %a, label %outer, label %inner
done:
  %result = phi i64 [ %sum, %outer ]
  ret i64 %result
}";

fn version(target: impl Into<Target>, precondition: Recipe, fixed: Vec<FixedCondition>) -> Step {
    Step::Version(Version {
        target: target.into(),
        precondition,
        fixed,
        unwrapped: vec![],
        groups: vec![],
        disjoint: vec![],
    })
}

fn split(
    target: impl Into<Target>,
    first: u32,
    end: Operation,
    fixed: Vec<FixedCondition>,
) -> Step {
    Step::Split(Split {
        target: target.into(),
        first,
        end: Some(Recipe {
            operations: vec![end],
        }),
        fixed_first: vec![],
        fixed_middle: fixed,
    })
}

#[test]
fn steps_compose_and_iterations_count_across_copies() {
    let names = Names::of(NEST, true);
    let (outer, inner) = (names.loop_at("outer"), names.loop_at("inner"));
    let steps = vec![
        version(
            outer,
            names.at_most(names.read("m"), Operation::Constant(4)),
            vec![],
        ),
        split(outer, 2, Operation::Constant(5), vec![]),
        version(
            inner,
            names.at_most(Operation::Constant(3), Operation::Iteration(outer)),
            names.fixed("a", true),
        ),
        // `%i` is a phi that the steps above have rebuilt.
        split(inner, 1, names.read("i"), names.fixed("b", true)),
    ];
    let mut expected = String::new();
    for m in 1..6 {
        for (i, j) in (0..6).flat_map(|i| (0..m).map(move |j| (i, j))) {
            let fast = m <= 4 && (3..5).contains(&i);
            let copy = if !fast {
                '-'
            } else if (1..i).contains(&j) {
                'c'
            } else {
                'a'
            };
            expected += &format!("{i},{j}{copy} ");
        }
        expected += &format!("={}\n", 6 * m * (m - 1) / 2);
    }
    let calls = r#"for (long m = 1; m < 6; m++) printf("=%ld\n", f(6, m, 0, 0, 0));"#;
    assert_eq!(
        run(&rewritten(NEST, AS_IS, steps), DECLARATIONS, calls),
        expected
    );
}

#[test]
fn a_step_can_name_a_loop_that_earlier_steps_made() {
    let names = Names::of(NEST, true);
    let (outer, inner) = (names.loop_at("outer"), names.loop_at("inner"));
    let within = |copies: &[_], original| Target {
        copies: copies.to_vec(),
        original,
    };
    let copies = [(outer, Role::Fallback), (outer, Role::Last)];
    let small = || names.at_most(names.read("m"), Operation::Constant(2));
    let late = names.at_most(Operation::Constant(4), Operation::Iteration(outer));
    let on_copy = version(within(&copies, inner), late, names.fixed("a", true));
    let steps = vec![
        version(outer, small(), vec![]),
        split(
            within(&copies[..1], outer),
            0,
            Operation::Constant(2),
            vec![],
        ),
        on_copy.clone(),
        split(
            within(&copies, inner),
            1,
            names.read("i"),
            names.fixed("b", true),
        ),
    ];
    let mut expected = String::new();
    for m in 1..6 {
        for (i, j) in (0..6).flat_map(|i| (0..m).map(move |j| (i, j))) {
            let copy = match (m > 2 && i >= 4, (1..i).contains(&j)) {
                (false, _) => '-',
                (true, true) => 'c',
                (true, false) => 'a',
            };
            expected += &format!("{i},{j}{copy} ");
        }
        expected += &format!("={}\n", 6 * m * (m - 1) / 2);
    }
    let calls = r#"for (long m = 1; m < 6; m++) printf("=%ld\n", f(6, m, 0, 0, 0));"#;
    assert_eq!(
        run(&rewritten(NEST, AS_IS, steps), DECLARATIONS, calls),
        expected
    );

    let error = try_rewrite(NEST, AS_IS, vec![on_copy])
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("a copy that no earlier step made"),
        "{error}"
    );
}
