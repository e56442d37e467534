//! Accesses that are called disjoint never overlap, in generated nests that record their addresses.

use crate::harness::{Naming, analyse, facts, owner, pick, run, seeded};
use fastrand::Rng;
use loopfacts_facts::expr::Names;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

const NESTS: usize = 400;

/// `%p` and `%q` may overlap, as may `%ints` and `%ints2`, and `%pairs` and `%pairs2`. `%own` is
/// `noalias`, `%hidden` never escapes, and `%found` is `%shown` or `%p`.
const PROLOGUE: &str = "(ptr %p, ptr %q, ptr noalias %own, ptr %ints, ptr %ints2, ptr %floats, ptr %pairs, ptr %pairs2, i1 %flip) {
entry:
  %hidden.start = alloca [1024 x i8]
  %hidden = getelementptr inbounds i8, ptr %hidden.start, i64 512
  %shown.start = alloca [1024 x i8]
  %shown = getelementptr inbounds i8, ptr %shown.start, i64 512
  %global = getelementptr inbounds i8, ptr @global, i64 512
  %kept = select i1 %flip, ptr %shown, ptr %p
  store ptr %kept, ptr @slot
  %found = load ptr, ptr @slot
  %either = select i1 %flip, ptr %hidden, ptr %q
  %handed = call ptr @identity(ptr %own)
  call void @llvm.experimental.noalias.scope.decl(metadata !22)
  call void @mark(i32 0)
  br label %outer
outer:
  %i = phi i64 [0, %entry], [%i.next, %latch]
  %swapped = phi ptr [%p, %entry], [%other, %latch]
  %other = phi ptr [%global, %entry], [%swapped, %latch]
";

const DECLARATIONS: &str = r#"
@global = global [1024 x i8] zeroinitializer
@slot = global ptr null
declare void @mark(i32) memory(inaccessiblemem: readwrite)
declare void @touch(i32, ptr, i64)
declare ptr @identity(ptr)
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = !{!21}
!30 = distinct !{!30}
!31 = distinct !{!31, !30}
!32 = !{!31}
"#;

/// One access, and after it a comment that the recording twin turns into a call.
fn access(random: &mut Rng, n: usize, inner: bool) -> String {
    let (i, j) = (
        pick(random, &[0, 0, 1, 2, 4, -1]),
        if inner {
            pick(random, &[0, 1, 1, 2, -2])
        } else {
            0
        },
    );
    let mut index = [i, j, random.i32(-2..3)];
    let untyped = [
        "%p", "%q", "%own", "%hidden", "%shown", "%global", "%found", "%either", "%handed",
        "%swapped", "%p",
    ];
    let (base, unit, field, size, tags) = match random.u8(..12) {
        0 => (pick(random, &["%ints", "%ints2"]), 4, 0, 4, ", !tbaa !11"),
        1 => ("%floats", 4, 0, 4, ", !tbaa !12, !alias.scope !22"),
        2 => (
            pick(random, &["%ints", "%pairs"]),
            1,
            0,
            1,
            ", !tbaa !10, !noalias !22",
        ),
        3 => (
            pick(random, &["%pairs", "%pairs2"]),
            8,
            0,
            4,
            pick(random, &[", !tbaa !13", ", !tbaa !11"]),
        ),
        4 => (pick(random, &["%pairs", "%pairs2"]), 8, 4, 4, ", !tbaa !14"),
        // Apart in each iteration, as an inlined `restrict` call would have it, but not across them.
        5 | 6 if inner => {
            let (element, tags) = pick(random, &[(0, ", !alias.scope !32"), (1, ", !noalias !32")]);
            index = [0, 1, element];
            ("%q", 4, 0, 4, tags)
        }
        7 => {
            index = [4, 2, index[2]];
            ("%p", 4, 0, pick(random, &[4, 4, 8]), "")
        }
        _ => (
            pick(random, &untyped),
            pick(random, &[2, 4, 4, 8]),
            0,
            pick(random, &[1, 2, 4, 4, 8]),
            "",
        ),
    };
    let [i, j, offset] = index.map(|times| times * unit);
    let (flags, bits, counter) = (
        pick(random, &["nsw", "nsw", ""]),
        8 * size,
        if inner { "%j" } else { "0" },
    );
    let operation = match random.bool() {
        true => format!("store i{bits} 1, ptr %at{n}, align 1{tags}"),
        false => format!("%v{n} = load i{bits}, ptr %at{n}, align 1{tags}"),
    };
    format!(
        "%x{n} = mul {flags} i64 %i, {i}\n%y{n} = mul {flags} i64 {counter}, {j}\n%z{n} = add {flags} i64 %x{n}, %y{n}
         %o{n} = add {flags} i64 %z{n}, {}\n%at{n} = getelementptr {} i8, ptr {base}, i64 %o{n}\n{operation}
         ;call void @touch(i32 {n}, ptr %at{n}, i64 {size})\n",
        offset + field,
        pick(random, &["inbounds", "inbounds", ""]),
    )
}

fn nest(random: &mut Rng, index: usize) -> String {
    let outer: String = (0..2).map(|n| access(random, n, false)).collect();
    let inner: String = (2..8).map(|n| access(random, n, true)).collect();
    format!(
        "define void @f{index}{PROLOGUE}{outer}call void @mark(i32 1)\nbr label %inner
         inner:\n%j = phi i64 [0, %outer], [%j.next, %inner]\ncall void @mark(i32 2)
         call void @llvm.experimental.noalias.scope.decl(metadata !32)\n{inner}
         %j.next = add nuw nsw i64 %j, 1\n%more = icmp ult i64 %j.next, 4\nbr i1 %more, label %inner, label %latch
         latch:\n%i.next = add nuw nsw i64 %i, 1\n%again = icmp ult i64 %i.next, 3\nbr i1 %again, label %outer, label %done
         done:\nret void\n}}\n"
    )
}

/// Prints each pair of accesses that overlaps within a run of the outer loop (0), a run of the
/// inner one (1) or one iteration of that (2).
const RECORDER: &str = r#"
#include <stdio.h>
typedef void nest(char *, char *, char *, char *, char *, char *, char *, char *, _Bool);
static struct { int id; char *at; long size; } seen[256];
static int count, since[3], current;
void *identity(void *pointer) { return pointer; }
void mark(int level) { if (!level) count = 0; for (; level < 3; level++) since[level] = count; }
void touch(int id, char *at, long size) {
  for (int i = 0; i < count; i++)
    for (int level = 0; level < 3; level++)
      if (i >= since[level] && at < seen[i].at + seen[i].size && seen[i].at < at + size)
        printf("%d %d at%d at%d\n", current, level, seen[i].id, id);
  seen[count].id = id, seen[count].at = at, seen[count++].size = size;
}
extern char global[];
static char memory[5][1024];
static void run(nest *f) {
  for (int shift = 0; shift < 4; shift++) {
    char *p = shift == 3 ? global + 512 : memory[0] + 512, *ints = memory[2] + 512, *pairs = memory[4] + 512;
    f(p, p + 3 * shift, memory[1] + 512, ints, ints + 4 * shift, memory[3] + 512, pairs, pairs + 8 * shift, shift & 1);
  }
  current++;
}
"#;

#[test]
fn accesses_called_disjoint_never_overlap() {
    let random = &mut seeded();
    let nests: Vec<String> = (0..NESTS).map(|index| nest(random, index)).collect();
    let ir = nests.concat() + DECLARATIONS;
    let mut main = format!("{RECORDER}int main(void) {{");
    (0..NESTS).for_each(|index| writeln!(main, "nest f{index}; run(f{index});").unwrap());
    let output = run(&ir.replace(";call", "call"), &(main + "}"));
    let overlaps: HashSet<&str> = output.lines().collect();

    let functions = facts(&ir, true);
    let analysis = analyse(
        &functions,
        &[],
        &[
            "disjoint_across",
            "disjoint_in_iteration",
            "access",
            "independent",
            "violation",
        ],
    );
    let naming = Naming::of(&functions);
    let pointers: HashMap<_, _> = analysis
        .rows("access")
        .map(|[access, _, pointer, _]| (access, naming.value(pointer)))
        .collect();
    let overlap = |level: usize, first, second| {
        let line = |a, b| format!("{} {level} {} {}", owner(first), pointers[&a], pointers[&b]);
        overlaps.contains(&*line(first, second)) || overlaps.contains(&*line(second, first))
    };
    let mut only_within_an_iteration = 0;
    for (relation, inner_level) in [("disjoint_across", 1), ("disjoint_in_iteration", 2)] {
        for [in_loop, first, second] in analysis.rows(relation) {
            let level = if naming.value(in_loop) == "outer" {
                0
            } else {
                inner_level
            };
            let text = &nests[owner(first)];
            assert!(
                !overlap(level, first, second),
                "{relation} {} {}:\n{text}",
                pointers[&first],
                pointers[&second]
            );
            only_within_an_iteration += usize::from(level == 2 && overlap(1, first, second));
        }
    }
    let evidence: HashSet<&str> = analysis
        .rows("independent")
        .map(|[_, _, _, kind]| analysis.text(kind))
        .collect();
    assert_eq!(
        evidence,
        HashSet::from(["objects", "offsets", "strides", "types", "scopes"])
    );
    assert!(only_within_an_iteration > 20);
    assert_eq!(analysis.rows::<2>("violation").count(), 0);
}
