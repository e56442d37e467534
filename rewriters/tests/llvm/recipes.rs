//! Each operation of a recipe, against plain Rust, on the numbers where they go wrong.

use loopfacts_facts::plan::Operation::*;
use loopfacts_facts::plan::{Operator, Recipe, Step, Version};

use crate::harness::*;

/// Returns 1 from the fast copy, and 0 from the slow one.
const PROBE: &str = "
define i32 @f(i64 %a, i64 %b, i64 %expected, i1 %never, ptr %p, i8 %byte) {
entry:
  br label %loop
loop:
  %fast = zext i1 %never to i32
  br i1 %never, label %done, label %latch
latch:
  br i1 %never, label %loop, label %done
done:
  %result = phi i32 [ %fast, %loop ], [ 0, %latch ]
  br i1 %never, label %loads, label %return
loads:
  %inner = load ptr, ptr %p
  %field = load i16, ptr %inner
  br label %return
return:
  ret i32 %result
}";

const DECLARATION: &str = "int f(long, long, long, _Bool, void *, signed char);";
const NUMBERS: [i64; 10] = [
    i64::MIN,
    i64::MIN + 1,
    -9,
    -1,
    0,
    1,
    4,
    200,
    1 << 32,
    i64::MAX,
];

/// Versions the probe on `operations` giving `%expected`. Slots 0 and 1 are `%a` and `%b`.
fn probe(names: &Names, operations: &[loopfacts_facts::plan::Operation]) -> String {
    probe_in(PROBE, names, operations)
}

fn probe_in(
    module: &str,
    names: &Names,
    operations: &[loopfacts_facts::plan::Operation],
) -> String {
    let mut all = vec![names.read("a"), names.read("b")];
    all.extend(operations);
    let last = all.len() - 1;
    all.extend([
        names.read("expected"),
        AtMost(last, last + 1),
        AtMost(last + 1, last),
    ]);
    all.extend([Both(last + 2, last + 3), Require(last + 4)]);
    let step = Version {
        target: names.loop_at("loop").into(),
        precondition: Recipe { operations: all },
        fixed: names.fixed("never", true),
        unwrapped: Vec::new(),
        groups: Vec::new(),
        disjoint: Vec::new(),
    };
    try_rewrite(module, AS_IS, vec![Step::Version(step)]).unwrap()
}

#[test]
fn arithmetic_gives_its_result_or_fails() {
    type Model = fn(i64, i64) -> (i64, bool);
    let names = Names::of(PROBE, true);
    let arithmetic = |operator, checked| {
        vec![Arithmetic {
            operator,
            left: 0,
            right: 1,
            checked,
        }]
    };
    let cases: [(_, Model); 11] = [
        (arithmetic(Operator::Add, true), i64::overflowing_add),
        (arithmetic(Operator::Subtract, true), i64::overflowing_sub),
        (arithmetic(Operator::Multiply, true), i64::overflowing_mul),
        (arithmetic(Operator::Multiply, false), |a, b| {
            (a.wrapping_mul(b), false)
        }),
        (vec![Divide(0, 1)], |a, b| (a.div_euclid(b.max(1)), b <= 0)),
        (vec![Constant(4), Divide(0, 2)], |a, _| {
            (a.div_euclid(4), false)
        }),
        (vec![Min(0, 1)], |a, b| (a.min(b), false)),
        (vec![Max(0, 1)], |a, b| (a.max(b), false)),
        (
            vec![Wrap {
                value: 0,
                bits: 8,
                signed: true,
            }],
            |a, _| ((a as i8).into(), false),
        ),
        (
            vec![Wrap {
                value: 0,
                bits: 8,
                signed: false,
            }],
            |a, _| ((a as u8).into(), false),
        ),
        (
            vec![
                Constant(0),
                AtMost(0, 2),
                AtMost(1, 2),
                Either(3, 4),
                Require(5),
                Min(0, 0),
            ],
            |a, b| (a, a > 0 && b > 0),
        ),
    ];
    for (operations, model) in cases {
        let (mut calls, mut expected) = (String::new(), String::new());
        for (a, b) in NUMBERS.into_iter().flat_map(|a| NUMBERS.map(|b| (a, b))) {
            let (result, fails) = model(a, b);
            for guess in [result, result.wrapping_add(1)] {
                calls += &format!("printf(\"%d\", f({a}ul, {b}ul, {guess}ul, 0, 0, 0));");
                expected.push(if guess == result && !fails { '1' } else { '0' });
            }
        }
        assert_eq!(
            run(&probe(&names, &operations), DECLARATION, &calls),
            expected,
            "{operations:?}"
        );
    }
}

#[test]
fn narrow_values_extend_as_asked() {
    let names = Names::of(PROBE, true);
    for (signed, expected) in [(true, "10"), (false, "01")] {
        let module = probe(
            &names,
            &[Read {
                value: names.value("byte"),
                signed,
            }],
        );
        let calls = r#"printf("%d%d", f(0, 0, -1, 0, 0, -1), f(0, 0, 255, 0, 0, -1));"#;
        assert_eq!(run(&module, DECLARATION, calls), expected);
    }
}

#[test]
fn loads_chain_and_never_run_after_a_failure() {
    let names = Names::of(PROBE, true);
    let (inner, field) = (names.value("inner"), names.value("field"));
    let operations = [
        AtMost(0, 1),
        Require(2),
        Constant(0),
        Load {
            like: inner,
            base: names.value("p"),
            offset: 4,
            signed: false,
        },
        Load {
            like: field,
            base: inner,
            offset: 1,
            signed: true,
        },
    ];
    let calls = r#"short fields[] = {5, -7}, *p = fields;
        printf("%d%d%d", f(0, 2, -7, 0, &p, 0), f(0, 2, 5, 0, &p, 0), f(3, 2, -7, 0, 0, 0));"#;
    assert_eq!(run(&probe(&names, &operations), DECLARATION, calls), "100");
}

#[test]
fn narrow_targets_divide_and_multiply_exactly_or_fail_past_32_bits() {
    type Model = fn(i64, i64) -> Option<i64>;
    let names = Names::of(PROBE, true);
    let product = Arithmetic {
        operator: Operator::Multiply,
        left: 0,
        right: 1,
        checked: true,
    };
    let cases: [(_, Model); 2] = [
        (Divide(0, 1), |a, b| {
            let fits = (-1 << 32..1 << 32).contains(&a) && (1..1 << 32).contains(&b);
            fits.then(|| a.div_euclid(b))
        }),
        (product, |a, b| {
            let fits = i32::try_from(a).is_ok() && (-1 << 32..1 << 32).contains(&b);
            a.checked_mul(b)
                .filter(|&result| fits && result != i64::MIN)
        }),
    ];
    let edges = [-1 << 32, -1 << 31, 3, 1 << 31, (1 << 32) - 1];
    let numbers = [&NUMBERS[..], &edges].concat();
    for (triple, (operation, model)) in ["i386", "armv7"].iter().flat_map(|t| cases.map(|c| (t, c)))
    {
        let (mut calls, mut expected) = (String::new(), String::new());
        for (&a, &b) in numbers
            .iter()
            .flat_map(|a| numbers.iter().map(move |b| (a, b)))
        {
            let result = model(a, b);
            let guess = result.unwrap_or(a.wrapping_mul(b));
            calls += &format!("printf(\"%d\", f({a}ul, {b}ul, {guess}ul, 0, 0, 0));");
            expected.push(if result.is_some() { '1' } else { '0' });
        }
        // The code is that of the narrow target, and runs here.
        let module = probe_in(
            &format!("target triple = \"{triple}\"{PROBE}"),
            &names,
            &[operation],
        );
        let portable = Vec::from_iter(module.lines().filter(|line| !line.starts_with("target ")));
        assert_eq!(
            run(&portable.join("\n"), DECLARATION, &calls),
            expected,
            "{triple}"
        );
    }
}
