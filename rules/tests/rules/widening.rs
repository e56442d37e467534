//! Proves each widened guard at three bits: for all inputs, if the precondition passes, then so does
//! the check in every iteration.

use crate::harness::{analyse, facts};
use loopfacts_facts::Relation;
use loopfacts_facts::plan::{Operation, Step};
use loopfacts_rules::PLAN_RELATIONS;

const BITS: u32 = 3;
const LATCHES: [&str; 9] = ["ult", "ule", "slt", "sle", "ne", "ugt", "uge", "sgt", "sge"];
const CHECKS: [&str; 4] = ["ult", "sle", "sge", "ne"];

#[derive(Clone, Copy, Debug)]
struct Shape {
    /// The latch counts at this width; the check is made at `BITS`.
    counter_bits: u32,
    step: i64,
    latch: &'static str,
    tests_next: bool,
    /// The index is `scale * counter + offset`.
    scale: i64,
    check: &'static str,
}

fn cut(value: i64, bits: u32, signed: bool) -> i64 {
    if signed {
        value << (64 - bits) >> (64 - bits)
    } else {
        value & ((1 << bits) - 1)
    }
}

fn compare(predicate: &str, left: i64, right: i64, bits: u32) -> bool {
    let [left, right] = [left, right].map(|value| cut(value, bits, predicate.starts_with('s')));
    match &predicate[1..] {
        "lt" => left < right,
        "le" => left <= right,
        "gt" => left > right,
        "ge" => left >= right,
        _ => left != right,
    }
}

impl Shape {
    fn all() -> Vec<Shape> {
        let mut shapes = Vec::new();
        for (counter_bits, step, scale) in [
            (3, 1, 1),
            (3, -1, 1),
            (3, 2, 1),
            (3, -2, 1),
            (3, 1, -1),
            (3, 1, 2),
            (4, 1, 1),
            (4, -1, 1),
        ] {
            for (latch, check) in LATCHES
                .into_iter()
                .flat_map(|latch| CHECKS.map(|check| (latch, check)))
            {
                shapes.extend([false, true].map(|tests_next| Shape {
                    counter_bits,
                    step,
                    latch,
                    tests_next,
                    scale,
                    check,
                }));
            }
        }
        shapes
    }

    fn ir(&self, index: usize) -> String {
        let Shape {
            counter_bits,
            step,
            latch,
            scale,
            check,
            ..
        } = self;
        let (wide, tested) = (
            format!("i{counter_bits}"),
            if self.tests_next { "%next" } else { "%i" },
        );
        let narrow = if *counter_bits > BITS {
            format!("trunc {wide} %i to i3")
        } else {
            "add i3 %i, 0".into()
        };
        format!(
            "define void @f{index}({wide} %start, {wide} %limit, i3 %length, i3 %offset) {{\nentry:\nbr label %loop
             loop:\n%i = phi {wide} [%start, %entry], [%next, %loop]\n%narrow = {narrow}\n%scaled = mul i3 %narrow, {scale}
             %index = add i3 %scaled, %offset\n%ok = icmp {check} i3 %index, %length
             call void (i1, ...) @llvm.experimental.guard(i1 %ok) [\"deopt\"()]
             %next = add {wide} %i, {step}\n%more = icmp {latch} {wide} {tested}, %limit
             br i1 %more, label %loop, label %done\ndone:\nret void\n}}\n"
        )
    }

    /// Whether the check always passes. After all values of the counter, the loop only repeats.
    fn always_passes(&self, [start, limit, length, offset]: [i64; 4]) -> bool {
        for counter in (0..1 << self.counter_bits).map(|k| start + k * self.step) {
            if !compare(self.check, self.scale * counter + offset, length, BITS) {
                return false;
            }
            if !compare(
                self.latch,
                counter + self.step * i64::from(self.tests_next),
                limit,
                self.counter_bits,
            ) {
                break;
            }
        }
        true
    }
}

#[test]
fn a_widened_guard_passes_only_if_every_check_does() {
    let shapes = Shape::all();
    let ir: String = shapes
        .iter()
        .enumerate()
        .map(|(index, shape)| shape.ir(index))
        .collect();
    let functions = facts(
        &(ir + "declare void @llvm.experimental.guard(i1, ...)"),
        true,
    );
    let plans = analyse(&functions, &[("force", 1)], PLAN_RELATIONS)
        .steps()
        .unwrap();
    for (index, shape) in shapes.iter().enumerate() {
        let towards_limit = shape.latch == "ne" || shape.latch.contains('l') == (shape.step > 0);
        let Some([Step::WidenGuard(widening)]) = plans.get(&(index as u32)).map(Vec::as_slice)
        else {
            assert!(!towards_limit, "{shape:?} is not widened");
            continue;
        };
        let arguments: Vec<i64> = functions[index]
            .rows(Relation::Argument)
            .map(|row| row[0])
            .collect();
        let widths = [shape.counter_bits, shape.counter_bits, BITS, BITS];
        let mut passed = 0;
        for mut packed in 0..1i64 << widths.iter().sum::<u32>() {
            let inputs = widths.map(|bits| {
                let input = cut(packed, bits, false);
                packed >>= bits;
                input
            });
            let outcome = widening.precondition.evaluate(|operation| {
                let Operation::Read { value, signed } = operation else {
                    panic!("{operation:?} in a guard")
                };
                let at = arguments
                    .iter()
                    .position(|&argument| argument == value.0.into())
                    .unwrap();
                cut(inputs[at], widths[at], signed)
            });
            assert!(
                outcome.is_none() || shape.always_passes(inputs),
                "{shape:?} on {inputs:?}"
            );
            passed += usize::from(outcome.is_some());
        }
        assert!(passed > 100, "{shape:?} deoptimises on nearly every input");
    }
}
