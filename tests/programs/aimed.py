"""Generates C loops whose stores are aimed at their own bounds, bases and cursors.

Most inputs would send such a loop astray. So each has a twin that checks every step, and the loop
runs only on inputs that its twin survives.
"""

from random import Random

PRELUDE = """
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#define PARAMETERS void *va, void *vend, void *vvalue, void *vbase, size_t *cursor, \\
    intptr_t first, int step, size_t length, int rows
/* At a fixed address, stored pointers are the same in every build. */
#define ARENA ((char *)0x30000000)
enum { SIZE = 4096, FAILED = 1, ASTRAY };
struct kernel { intptr_t (*run)(PARAMETERS), (*twin)(PARAMETERS); int size, is_pointer, step, direction; };
jmp_buf back;
int fuel;
__attribute__((noinline, noreturn)) void fail(void) { longjmp(back, FAILED); }
#define CHECK(holds) if (!(holds)) longjmp(back, ASTRAY)
"""

DRIVER = """
static uint64_t state;
static int next(int below) { state = state * 6364136223846793005u + 1442695040888963407u; return (state >> 33) % below; }
#define ONE_OF(...) ((int[]){__VA_ARGS__})[next(sizeof((int[]){__VA_ARGS__}) / sizeof(int))]
static void put(char *at, intptr_t value, int size) { memcpy(at, &value, size); }

static uint64_t try(const struct kernel *k) {
  static char start[SIZE];
  uint64_t hash = 0;
  for (int run = 0; run < 200; run++) {
    int step = k->step ? k->step : k->direction * ONE_OF(0, 0, 1, 2, 3, -1), size = k->size;
    int stride = step ? step : k->direction, unit = k->is_pointer ? size : 1;
    char *a = ARENA + SIZE / 2, *fields[4];
    intptr_t first = k->is_pointer ? (intptr_t)a : ONE_OF(0, 1, 40);
    /* A field lies out of the way, or where the counter or the number of iterations will index. */
    for (int f = 0; f < 4; f++) {
      int ahead = 1 + next(20);
      int index = next(2) ? ahead : (k->is_pointer ? 0 : first) + ahead * stride;
      fields[f] = next(f ? 6 : 2) ? ARENA + 16 * f : a + (f < 2 ? index * size : index * size & -8);
    }
    memset(ARENA, 0, SIZE);
    put(fields[3], next(3), sizeof(size_t));
    put(fields[2], (intptr_t)a, sizeof a);
    put(fields[1], first + unit * (next(4) ? stride * next(30) : -stride), size);
    put(fields[0], first + unit * (stride * ONE_OF(-3, -1, 0, 1, 1, 2, 5, 18, 25) + ONE_OF(0, 0, 1, -1)), size);
    size_t length = ONE_OF(1, 3, 10, 200, 200);
    int rows = 1 + next(3);
    memcpy(start, ARENA, SIZE);
    fuel = 200;
#define ARGUMENTS a, fields[0], fields[1], fields[2], (size_t *)fields[3], first, step, length, rows
    switch (setjmp(back)) { case 0: k->twin(ARGUMENTS); break; case ASTRAY: continue; }
    memcpy(ARENA, start, SIZE);
    if (!setjmp(back)) hash += k->run(ARGUMENTS);
    for (int i = 0; i < SIZE / 8; i++) hash = (hash ^ hash >> 29) * 1099511628211u + ((uint64_t *)ARENA)[i];
  }
  return hash;
}

int main(void) {
  if (mmap(ARENA, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != ARENA) abort();
  for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
    int status;
    if (!fork()) {
      alarm(5), state = SEED;
      printf("%016llx\\n", (unsigned long long)try(kernels + k));
      exit(0);
    }
    wait(&status);
    if (status) puts("stopped"), fflush(stdout);
  }
}
"""


def kernel(random: Random, name: str) -> str:
    """The loop, its twin and their entry in the driver's table."""
    type_ = random.choice(["int", "int", "unsigned", "intptr_t", "size_t", "void **", "void **"])
    is_pointer, direction = type_ == "void **", random.choice([1, 1, -1])
    step = direction * random.choice([0, 1, 1, 2, 3, 4])
    test = random.choice(["!=", "!=", *(["<", "<="] if direction > 0 else [">", ">="])])
    limit = random.choice(["*end"] * 5 + ["limit"])
    own = "(T *)i" if is_pointer else "a + (intptr_t)i"
    places = [own, own, own, "a + j", "a + j", "*base + j", "a + (*cursor)++"]
    statements = ["TICK;"]
    if random.random() < 0.3:
        statements.append("if ((size_t)j >= length) fail();")
    for place in random.sample(places, random.choice([1, 1, 1, 2])):
        statements.append(f"{{ T stored = *value, *at = {place}; STORE(at, stored); }}")
    body, advance = " ".join(statements), f"i += {step or 'step'}, j++"
    loop = random.choice(
        [f"for (; i {test} {limit}; {advance}) {{ {body} }}"] * 2
        + [f"do {{ {body} }} while ({advance}, i {test} {limit});"]
    )
    run = f"{{ T i = (T)first; intptr_t j = 0; {loop} sum += (intptr_t)i + j; }}"
    if random.random() < 0.25:
        # The next run reads what this one may overwrite.
        run = f"for (int row = 0; row < rows; row++) {{ T *seed = a + 3 * row; STORE(seed, (T)first); {run} value = seed; }}"
    text = (
        f"{{ typedef {type_} T; T *a = va, *end = vend, *value = vvalue, **base = vbase, limit = *end;\n"
        f"  intptr_t sum = 0; {run} return sum; }}\n"
    )
    inside = "CHECK((uintptr_t)at - (uintptr_t)ARENA <= SIZE - sizeof(T) && (uintptr_t)at % sizeof(T) == 0)"
    return (
        f"#undef TICK\n#undef STORE\n#define TICK\n#define STORE(at, stored) *at = stored\n"
        f"__attribute__((noinline)) intptr_t {name}(PARAMETERS) {text}"
        f"#undef TICK\n#undef STORE\n#define TICK CHECK(fuel--)\n#define STORE(at, stored) {inside}; *at = stored\n"
        f"__attribute__((noinline, optnone)) intptr_t twin_{name}(PARAMETERS) {text}"
        f"#define {name.upper()} {{{name}, twin_{name}, sizeof({type_}), {int(is_pointer)}, {step}, {direction}}}\n"
    )


def program(kernels: list[str]) -> str:
    """The kernels are named `k0`, `k1` and so on. It prints one hash for each."""
    entries = ", ".join(f"K{index}" for index in range(len(kernels)))
    return f"{PRELUDE}{''.join(kernels)}struct kernel kernels[] = {{{entries}}};\n{DRIVER}"
