//! Back-edge counts equal the iterations that generated loops really run.
//!
//! Each loop is written twice. The rules see the one with wrap flags. Its twin has none, and
//! reports when the first would have branched on poison.

use crate::harness::{analyse, facts, owner, pick, run, seeded};
use fastrand::Rng;
use loopfacts_facts::expr::{Atom, Expr, Expressions};
use loopfacts_facts::{Relation, Thing};
use std::fmt::Write;

const LOOPS: usize = 2500;
const RUNS: usize = 40;
const FUEL: i128 = 600;
const OUT_OF_FUEL: i128 = -1;
const PREDICATES: [&str; 12] = [
    "eq", "ne", "ne", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge",
];
const BASE: i128 = 1 << 40;

/// The text of one loop, in the parts that the two forms share and do not.
#[derive(Default)]
struct Text {
    entry: String,
    phis: String,
    body: String,
    twin_phis: String,
    twin_body: String,
    /// A loop that never ends may be undefined, so that any count is right.
    may_be_undefined: bool,
}

/// Adds a counter, and gives its tested value, the type of that, and whether it is poison.
fn integer_counter(
    random: &mut Rng,
    text: &mut Text,
    bits: u32,
    n: usize,
) -> (String, String, String) {
    let start = pick(random, &["%a", "%a", "0", "1", "-3", "%b"]);
    let step = pick(
        random,
        &[
            "1", "1", "1", "-1", "-1", "2", "-2", "3", "4", "-5", "6", "7", "%c",
        ],
    );
    let flags = pick(random, &["", "", "nsw", "nuw", "nuw nsw"]);
    text.may_be_undefined |= !flags.is_empty();
    let ty = format!("i{bits}");
    writeln!(
        text.phis,
        "%i{n} = phi {ty} [{start}, %before], [%next{n}, %latch]"
    )
    .unwrap();
    writeln!(text.body, "%next{n} = add {flags} {ty} %i{n}, {step}").unwrap();
    writeln!(
        text.twin_phis,
        "%was{n} = phi i1 [false, %before], [%is{n}, %latch]"
    )
    .unwrap();
    for (flag, kind) in [("nsw", 's'), ("nuw", 'u')] {
        writeln!(
            text.twin_body,
            "%{kind}p{n} = call {{{ty}, i1}} @llvm.{kind}add.with.overflow.{ty}({ty} %i{n}, {ty} {step})
             %{kind}o{n} = extractvalue {{{ty}, i1}} %{kind}p{n}, 1
             %{kind}{n} = and i1 %{kind}o{n}, {}",
            flags.contains(flag)
        )
        .unwrap();
    }
    writeln!(
        text.twin_body,
        "%now{n} = or i1 %s{n}, %u{n}\n%is{n} = or i1 %was{n}, %now{n}"
    )
    .unwrap();
    let (value, poison) = pick(random, &[("i", "was"), ("next", "is")]);
    let value = format!("%{value}{n}");
    let (operation, ty) = match random.u8(..12) {
        0 if bits < 64 => (format!("zext {ty} {value} to i64"), "i64".into()),
        1 if bits < 64 => (format!("sext {ty} {value} to i64"), "i64".into()),
        2 if bits > 8 => (format!("trunc {ty} {value} to i8"), "i8".into()),
        3 => (format!("add {ty} {value}, %c"), ty),
        4 => (format!("sub {ty} %c, {value}"), ty),
        5 => (format!("mul {ty} {value}, 3"), ty),
        6 => (format!("and {ty} {value}, 7"), ty),
        _ => (format!("add {ty} {value}, 0"), ty),
    };
    writeln!(text.body, "%tested{n} = {operation}").unwrap();
    (format!("%tested{n}"), ty, format!("%{poison}{n}"))
}

/// Adds `%limit{n}`, of the integer type `ty`.
fn limit(random: &mut Rng, text: &mut Text, bits: u32, ty: &str, n: usize) {
    let own = format!("i{bits}");
    let plain = match random.u8(..10) {
        0 => format!("add {own} 0, {}", random.i8(-8..8)),
        1 => format!(
            "call {own} @llvm.{}.{own}({own} %b, {own} %c)",
            pick(random, &["smin", "smax", "umin", "umax"])
        ),
        2 => format!(
            "{} {own} %b, 3",
            pick(random, &["udiv", "lshr", "ashr", "shl", "urem", "add"])
        ),
        3 => format!("add {own} %a, %c"),
        _ => format!("add {own} %b, 0"),
    };
    let cast = match ty[1..].parse::<u32>().unwrap().cmp(&bits) {
        std::cmp::Ordering::Less => "trunc",
        std::cmp::Ordering::Equal => "bitcast",
        std::cmp::Ordering::Greater => pick(random, &["zext", "sext"]),
    };
    let converted = if cast == "bitcast" {
        format!("add {ty} %plain{n}, 0")
    } else {
        format!("{cast} {own} %plain{n} to {ty}")
    };
    writeln!(text.entry, "%plain{n} = {plain}\n%limit{n} = {converted}").unwrap();
}

fn pointer_counter(
    random: &mut Rng,
    text: &mut Text,
    bits: u32,
    n: usize,
) -> (String, String, String) {
    let (flags, element) = (
        pick(random, &["", "inbounds"]),
        pick(random, &["i8", "i32", "[3 x i32]"]),
    );
    let (step, unit) = (
        pick(random, &[1, 1, -1, 2]),
        pick(random, &[element, element, "i8"]),
    );
    text.may_be_undefined |= !flags.is_empty();
    let narrow = if bits > 8 {
        format!("trunc i{bits} %b to i8")
    } else {
        format!("add i{bits} %b, 0")
    };
    writeln!(
        text.entry,
        "%size{n} = {narrow}\n%limit{n} = getelementptr {flags} {unit}, ptr %p, i{} %size{n}",
        bits.min(8)
    )
    .unwrap();
    writeln!(
        text.phis,
        "%i{n} = phi ptr [%p, %before], [%next{n}, %latch]"
    )
    .unwrap();
    writeln!(
        text.body,
        "%next{n} = getelementptr {flags} {element}, ptr %i{n}, i64 {step}"
    )
    .unwrap();
    (
        format!("%{}{n}", pick(random, &["i", "next"])),
        "ptr".into(),
        "false".into(),
    )
}

struct Generated {
    bits: u32,
    analysed: String,
    twin: String,
    may_be_undefined: bool,
}

fn generate(random: &mut Rng, index: usize) -> Generated {
    let (bits, mut text) = (pick(random, &[4, 8, 8, 16, 32, 64, 64]), Text::default());
    let mut poisons = ["false".to_owned(), "false".to_owned()];
    let used = pick(
        random,
        &[[true, false], [false, true], [false, true], [true, true]],
    );
    let mut jumps = ["br label %latch".to_owned(), "br label %loop".to_owned()];
    for n in (0..2).filter(|&n| used[n]) {
        let (tested, ty, poison) = if random.u8(..6) == 0 {
            pointer_counter(random, &mut text, bits, n)
        } else {
            let counter = integer_counter(random, &mut text, bits, n);
            limit(random, &mut text, bits, &counter.1, n);
            counter
        };
        let mut operands = [tested, format!("%limit{n}")];
        random.shuffle(&mut operands);
        let predicate = pick(random, &PREDICATES);
        writeln!(
            text.body,
            "%test{n} = icmp {predicate} {ty} {}, {}",
            operands[0], operands[1]
        )
        .unwrap();
        let mut targets = [["%latch", "%loop"][n], "%done"];
        random.shuffle(&mut targets);
        (poisons[n], jumps[n]) = (
            poison,
            format!("br i1 %test{n}, label {}, label {}", targets[0], targets[1]),
        );
    }
    let progress = pick(random, &["", "", "mustprogress"]);
    let guard = match random.bool() {
        true => format!(
            "%enter = icmp {} i{bits} {}, %b",
            pick(random, &PREDICATES),
            pick(random, &["%a", "0"])
        ),
        false => "%enter = or i1 true, true".into(),
    };
    let Text {
        entry,
        phis,
        body,
        twin_phis,
        twin_body,
        may_be_undefined,
    } = text;
    let ([top, bottom], [top_poison, bottom_poison]) = (jumps, poisons);
    let start = format!(
        "{entry}{guard}\nbr i1 %enter, label %before, label %skip\nbefore:\nbr label %loop\nloop:\n{phis}"
    );
    let analysed = format!(
        "define void @f{index}(i{bits} %a, i{bits} %b, i{bits} %c, ptr %p) {progress} {{\n{start}{body}{top}
         latch:\n{bottom}\ndone:\nret void\nskip:\nret void\n}}\n"
    );
    let unflagged = |text: &str| {
        text.replace("nsw", "")
            .replace("nuw", "")
            .replace("inbounds", "")
    };
    let narrowed = ["a", "b", "c"]
        .map(|name| format!("%{name} = trunc i128 %wide.{name} to i{bits}\n"))
        .concat();
    let twin = unflagged(&format!(
        "define i64 @f{index}(i128 %wide.a, i128 %wide.b, i128 %wide.c) {{
         {narrowed}%p = inttoptr i64 {BASE} to ptr\n{}{twin_phis}%taken = phi i64 [0, %before], [%more, %latch]
         {body}{twin_body}%more = add i64 %taken, 1\n%tired = icmp eq i64 %taken, {FUEL}
         br i1 %tired, label %out, label %fresh\nfresh:\nbr i1 {top_poison}, label %skip, label %top\ntop:\n{}
         bottom:\nbr i1 {bottom_poison}, label %skip, label %latch\nlatch:\n{bottom}
         done:\nret i64 %taken\nout:\nret i64 {OUT_OF_FUEL}\nskip:\nret i64 -2\n}}\n",
        start,
        top.replace("%latch", "%bottom"),
    ));
    Generated {
        bits,
        analysed,
        twin,
        may_be_undefined: may_be_undefined || !progress.is_empty(),
    }
}

/// Near each other and near the ends of the type, where wrapping shows within the fuel.
fn inputs(random: &mut Rng, bits: u32) -> [i64; 3] {
    let half = 1i128 << (bits - 1);
    let mut near =
        |centre: i128| ((centre + random.i128(-12..13) + half).rem_euclid(2 * half) - half) as i64;
    let (low, high, small) = ([near(0), near(0)], [near(half), near(half)], near(0));
    let [a, b] = pick(
        random,
        &[low, low, high, [low[0], high[0]], [high[0], low[0]]],
    );
    [a, b, pick(random, &[small, small, small, high[1]])]
}

/// Sums may overflow inside a wrap-around, where only the low bits count.
fn value_at(table: &mut Expressions, expr: Expr, argument: &dyn Fn(i64) -> i128) -> i128 {
    let (constant, terms) = table.terms(expr).unwrap();
    terms.into_iter().fold(constant, |sum, (atom, times)| {
        let atom = table.as_atom(atom).unwrap().clone();
        let operands = atom
            .operands()
            .into_iter()
            .map(|operand| value_at(table, operand, argument));
        let operands: Vec<i128> = operands.collect();
        let value = match atom {
            Atom::Variable(variable) => argument(variable.value),
            Atom::Iteration { .. } => panic!("a count changes in its loop"),
            Atom::Wrap { width, .. } => {
                (operands[0] - width.range().low).rem_euclid(1 << width.bits) + width.range().low
            }
            Atom::Quotient(..) => operands[0].div_euclid(operands[1]),
            Atom::Min(_) => *operands.iter().min().unwrap(),
            Atom::Max(_) => *operands.iter().max().unwrap(),
            Atom::Product(_) => operands.into_iter().fold(1, i128::wrapping_mul),
        };
        sum.wrapping_add(value.wrapping_mul(times))
    })
}

#[test]
fn counts_equal_the_iterations_that_run() {
    let random = &mut seeded();
    let loops: Vec<Generated> = (0..LOOPS).map(|index| generate(random, index)).collect();
    let functions = facts(
        &loops.iter().map(|one| &*one.analysed).collect::<String>(),
        true,
    );
    let analysis = analyse(
        &functions,
        &[],
        &["backedge_count", "max_backedge_count", "violation"],
    );
    assert_eq!(analysis.rows::<2>("violation").count(), 0);
    let exact: Vec<usize> = analysis
        .rows("backedge_count")
        .map(|[id, _]| owner(id))
        .collect();
    let mut bounds: Vec<_> = analysis
        .rows("max_backedge_count")
        .map(|[id, count]| (owner(id), count))
        .collect();
    bounds.sort();

    let (mut twins, mut declarations, mut table, mut runs) =
        (String::new(), String::new(), String::new(), Vec::new());
    for &(index, count) in &bounds {
        twins += &loops[index].twin;
        writeln!(declarations, "twin f{index};").unwrap();
        for [a, b, c] in (0..RUNS).map(|_| inputs(random, loops[index].bits)) {
            writeln!(table, "{{f{index}, {a}, {b}, {c}}},").unwrap();
            runs.push((index, count, [a, b, c]));
        }
    }
    let main = format!(
        "#include <stdio.h>\ntypedef long twin(__int128, __int128, __int128);\n{declarations}
         struct {{ twin *f; long a, b, c; }} runs[] = {{ {table} }};
         int main(void) {{ for (int i = 0; i < {}; i++) printf(\"%ld\\n\", runs[i].f(runs[i].a, runs[i].b, runs[i].c)); }}",
        runs.len()
    );
    let (output, table) = (run(&twins, &main), &mut analysis.arithmetic.table());
    let mut long_runs = 0;
    for (taken, (index, count, inputs)) in output
        .lines()
        .map(|line| line.parse::<i128>().unwrap())
        .zip(runs)
    {
        let one = &loops[index];
        if taken < OUT_OF_FUEL || taken == OUT_OF_FUEL && one.may_be_undefined {
            continue;
        }
        let count = table.get(count).unwrap();
        let claimed = value_at(table, count, &|id| {
            let mut arguments = functions[index].rows(Relation::Argument);
            let row = arguments.find(|row| row[0] == Thing::split(id).1.0.into());
            inputs
                .get(row.unwrap()[2] as usize)
                .map_or(BASE, |&input| input.into())
        });
        let right = match taken {
            OUT_OF_FUEL => claimed >= FUEL,
            _ => claimed == taken || claimed > taken && !exact.contains(&index),
        };
        assert!(
            right,
            "claimed {claimed}, ran {taken}, on {inputs:?}:\n{}",
            one.analysed
        );
        long_runs += usize::from(taken > 1);
    }
    assert!(
        exact.len() > LOOPS / 5 && long_runs > LOOPS,
        "{} counts, {long_runs} runs",
        exact.len()
    );
}
