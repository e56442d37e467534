"""Functions that are large in one way each, as LLVM IR."""

from collections.abc import Callable, Iterable

Lines = list[str]
DECLARATIONS = "declare void @effect()\ndeclare void @fail() noreturn nounwind\n"


def function(body: Iterable[str]) -> str:
    lines = "\n".join(line if line.endswith(":") else f"  {line}" for line in body)
    return f"{DECLARATIONS}define void @grown(ptr %a, ptr %b, i64 %n, i64 %k) {{\nentry:\n{lines}\n  ret void\n}}\n"


def loop(name: str, body: Lines) -> Lines:
    """Counts `%name` from 0 to `%n`."""
    return [
        f"br label %{name}.before",
        f"{name}.before:",
        f"br label %{name}.head",
        f"{name}.head:",
        f"%{name} = phi i64 [ 0, %{name}.before ], [ %{name}.next, %{name}.latch ]",
        *body,
        f"br label %{name}.latch",
        f"{name}.latch:",
        f"%{name}.next = add nuw nsw i64 %{name}, 1",
        f"%{name}.more = icmp slt i64 %{name}.next, %n",
        f"br i1 %{name}.more, label %{name}.head, label %{name}.exit",
        f"{name}.exit:",
    ]


def store(name: str, index: str, value: str = "1", base: str = "%a") -> Lines:
    return [
        f"%{name}.to = getelementptr inbounds i32, ptr {base}, i64 {index}",
        f"store i32 {value}, ptr %{name}.to",
    ]


def copy(name: str, index: str, source: str = "%b", target: str = "%a") -> Lines:
    return [
        f"%{name}.from = getelementptr inbounds i32, ptr {source}, i64 {index}",
        f"%{name}.value = load i32, ptr %{name}.from",
        *store(name, index, f"%{name}.value", target),
    ]


def each(count: int, piece: Callable[[int], Lines]) -> Lines:
    return [line for at in range(count) for line in piece(at)]


def branch(at: int, tested: str) -> Lines:
    return [
        f"%t{at} = icmp slt i64 {tested}, {at}",
        f"br i1 %t{at}, label %then{at}, label %join{at}",
        f"then{at}:",
        *(store(f"s{at}", tested) if at % 10 == 0 else []),
        f"br label %join{at}",
        f"join{at}:",
    ]


def blocks_in_loop(size: int) -> str:
    return function(loop("i", each(size // 2, lambda at: branch(at, "%i"))))


def blocks_before_loop(size: int) -> str:
    return function([*each(size // 2, lambda at: branch(at, "%k")), *loop("i", copy("c", "%i"))])


def exits(size: int) -> str:
    def check(at: int) -> Lines:
        return [
            f"%x{at} = add nuw nsw i64 %i, {at}",
            f"%t{at} = icmp ult i64 %x{at}, %k",
            f"br i1 %t{at}, label %pass{at}, label %out",
            f"pass{at}:",
        ]

    return function([*loop("i", [*each(size, check), *copy("c", "%i")]), "br label %out", "out:"])


def loops(size: int) -> str:
    return function(each(size, lambda at: loop(f"i{at}", copy(f"c{at}", f"%i{at}"))))


def inner_loops(size: int) -> str:
    return function(loop("j", each(size, lambda at: loop(f"i{at}", copy(f"c{at}", f"%i{at}")))))


def accesses(size: int) -> str:
    def pair(at: int) -> Lines:
        return [f"%x{at} = add nuw nsw i64 %i, {at}", *copy(f"c{at}", f"%x{at}")]

    return function(loop("i", each(size // 2, pair)))


def pointers(size: int) -> str:
    def pointer(at: int) -> Lines:
        return [f"%q{at} = getelementptr inbounds ptr, ptr %b, i64 {at}", f"%p{at} = load ptr, ptr %q{at}"]

    body = each(size // 2, lambda at: copy(f"c{at}", "%i", f"%p{2 * at}", f"%p{2 * at + 1}"))
    return function([*each(size, pointer), *loop("i", body)])


def switch(size: int) -> str:
    cases = " ".join(f"i64 {at}, label %case{at}" for at in range(size))
    inputs = ", ".join(f"[ {at}, %case{at} ]" for at in range(size))
    body = [
        f"switch i64 %i, label %merge [ {cases} ]",
        *each(size, lambda at: [f"case{at}:", "br label %merge"]),
        "merge:",
        f"%chosen = phi i32 [ -1, %i.head ], {inputs}",
        *store("s", "%i", "%chosen"),
    ]
    return function(loop("i", body))


def nest(size: int) -> str:
    body = copy("c", f"%x{size}")
    for at in range(size, 0, -1):
        body = loop(f"i{at}", [f"%x{at} = add nsw i64 %x{at - 1}, %i{at}", *body])
    return function(["%x0 = add i64 %k, 0", *body])


def chain(size: int) -> str:
    operations = [
        "add nsw i64 {}, %k",
        "add nsw i64 {}, %i",
        "mul nsw i64 {}, 3",
        "sub nsw i64 {}, 7",
        "xor i64 {}, %n",
    ]

    def link(at: int) -> Lines:
        return [f"%x{at + 1} = " + operations[at % 5 if at > size // 2 else at % 2].format(f"%x{at}")]

    return function(loop("i", ["%x0 = add i64 %i, 1", *each(size, link), *copy("c", f"%x{size}")]))


def address_chain(size: int) -> str:
    links = each(size, lambda at: [f"%p{at + 1} = getelementptr inbounds i32, ptr %p{at}, i64 1"])
    return function(
        loop("i", ["%p0 = getelementptr inbounds i32, ptr %a, i64 %i", *links, *copy("c", "%i", "%b", f"%p{size}")])
    )


def checks(size: int) -> str:
    """Bounds checks, of which every other one reads data."""

    def check(at: int) -> Lines:
        index = f"load i64, ptr %c{at}.to" if at % 2 else f"add nuw nsw i64 %i, {at}"
        return [
            *store(f"c{at}", "%i"),
            f"%x{at} = {index}",
            f"%t{at} = icmp ult i64 %x{at}, %k",
            f"br i1 %t{at}, label %pass{at}, label %failed",
            f"pass{at}:",
        ]

    failure = ["failed:", "call void @fail()", "unreachable"]
    return function([*loop("i", each(size, check)), "br label %out", *failure, "out:"])


def guarded_loops(size: int) -> str:
    def guarded(at: int) -> Lines:
        test = [f"%t{at} = icmp sgt i64 %k, {at}", f"br i1 %t{at}, label %go{at}, label %out", f"go{at}:"]
        return [*test, *loop(f"i{at}", copy(f"c{at}", f"%i{at}"))]

    return function(["br label %start", "start:", *each(size, guarded), "br label %out", "out:"])


def rows(size: int) -> str:
    def pair(at: int) -> Lines:
        return [f"%x{at} = add nsw i64 %cell, {at}", *copy(f"c{at}", f"%x{at}")]

    cell = ["%row = mul nsw i64 %j, %k", "%cell = add nsw i64 %row, %i"]
    return function(loop("j", loop("i", [*cell, *each(size // 2, pair)])))


def updates(size: int) -> str:
    def update(at: int) -> Lines:
        return [
            f"%old{at} = load i64, ptr %b",
            f"%new{at} = add i64 %old{at}, 1",
            f"store i64 %new{at}, ptr %b",
            *store(f"s{at}", f"%old{at}"),
        ]

    return function(loop("i", each(size // 3, update)))


def counters(size: int) -> str:
    phis = each(size, lambda at: [f"%x{at} = phi i64 [ {at}, %i.before ], [ %y{at}, %i.latch ]"])
    steps = each(size, lambda at: [f"%y{at} = add nsw i64 %x{at}, {at + 1}", *store(f"s{at}", f"%x{at}")])
    return function(loop("i", [*phis, *steps]))


def interpreter(size: int) -> str:
    def case(at: int) -> Lines:
        return [f"case{at}:", "call void @effect()", f"%y{at} = add i64 %i, {at}", "br label %merge"]

    cases = " ".join(f"i64 {at}, label %case{at}" for at in range(size))
    inputs = ", ".join(f"[ %y{at}, %case{at} ]" for at in range(size))
    merge = ["merge:", f"%chosen = phi i64 [ 0, %i.head ], {inputs}", *store("s", "%chosen")]
    return function(loop("i", [f"switch i64 %k, label %merge [ {cases} ]", *each(size, case), *merge]))


def choices(size: int) -> str:
    def choose(at: int) -> Lines:
        return [
            f"%q{at} = load ptr, ptr %b",
            f"%t{at} = icmp eq i64 %k, {at}",
            f"%p{at + 1} = select i1 %t{at}, ptr %q{at}, ptr %p{at}",
        ]

    first = "%p0 = getelementptr i8, ptr %a, i64 0"
    return function([first, *each(size // 3, choose), *loop("i", copy("c", "%i", "%b", f"%p{size // 3}"))])


def conditions(size: int) -> str:
    def both(at: int) -> Lines:
        return [
            f"%v{at} = load i64, ptr %b",
            f"%t{at} = icmp slt i64 %v{at}, %n",
            f"%all{at + 1} = and i1 %all{at}, %t{at}",
        ]

    test = [
        "%all0 = icmp sgt i64 %n, 0",
        *each(size // 3, both),
        f"br i1 %all{size // 3}, label %go, label %out",
        "go:",
    ]
    return function([*test, *loop("i", copy("c", "%i")), "br label %out", "out:"])


# Each with its full size.
SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "blocks in a loop": (blocks_in_loop, 10_000),
    "blocks before a loop": (blocks_before_loop, 10_000),
    "exits of a loop": (exits, 5_000),
    "bounds checks in a loop": (checks, 5_000),
    "loops after early returns": (guarded_loops, 1_000),
    "loops in a row": (loops, 1_000),
    "loops in a loop": (inner_loops, 1_000),
    "accesses to two arrays": (accesses, 5_000),
    "accesses to distinct pointers": (pointers, 5_000),
    "accesses to rows": (rows, 5_000),
    "accesses to one place": (updates, 5_000),
    "counters": (counters, 5_000),
    "switch cases": (switch, 10_000),
    "switch cases with calls": (interpreter, 10_000),
    "nested loops": (nest, 50),
    "chained operations": (chain, 10_000),
    "chained addresses": (address_chain, 10_000),
    "chained choices": (choices, 10_000),
    "chained conditions": (conditions, 10_000),
}
