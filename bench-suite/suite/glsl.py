"""Generates GLSL shaders whose loops branch on their counters. Every loop ends."""

from random import Random

COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
COMMON = """#version 450
layout(push_constant) uniform Pushed { int n, m; uint count; } pushed;
layout(constant_id = 0) const int SIZE = 9;
"""
BUFFER = "layout(std430, set = 0, binding = 0) buffer Data { int data[]; };\n"
STAGES = {
    "comp": ("layout(local_size_x = 1) in;\n" + BUFFER, "data[255] = sum;"),
    "vert": (BUFFER, "gl_Position = vec4(sum);"),
    "frag": (BUFFER + "layout(location = 0) out vec4 colour;\n", "colour = vec4(sum);"),
}


def work(random: Random, counter: str) -> str:
    """A statement whose result shows how often it ran, and in what order."""
    number = random.randint(1, 99)
    return random.choice(
        [
            f"sum = sum * 3 + int({counter}) + {number};",
            f"data[128 + (int({counter}) & 63)] += sum ^ {number};",
            f"sum ^= data[64 + (int({counter}) & 63)]++ + {number};",
        ]
    )


def comparison(random: Random, counter: str, value: str) -> str:
    left, right = random.sample([counter, value], 2)
    return f"{left} {random.choice(COMPARISONS)} {right}"


def plain_loop(random: Random) -> str:
    """Constant bounds and one branch: the kind that spirv-opt peels."""
    start, step, trips = random.randint(-5, 20), random.choice([1, 1, 1, 2, 3, -1, -2]), random.randint(1, 20)
    limit = start + step * trips
    near = random.choice([start + step * random.randint(0, 3), limit - step * random.randint(0, 4)])
    test = comparison(random, "i", str(near + random.choice([0, 0, 1])))
    # spirv-opt leaves a loop alone if it carries a sum.
    body = f"if ({test}) data[200] = data[200] * 3 + i; else data[100 + i] += data[200];"
    goes_on = f"i {'<' if step > 0 else '>'}{random.choice(['', '='])} {limit}"
    if random.random() < 0.25:
        return f"int i = {start};\ndo {{\n{body}\ni += {step};\n}} while ({goes_on});"
    return f"for (int i = {start}; {goes_on}; i += {step}) {{\n{body}\n}}"


def statement(random: Random, counter: str, ends: list[str], depth: int) -> str:
    test = comparison(random, counter, random.choice(ends))
    other = comparison(random, counter, random.choice(ends))
    first, second = work(random, counter), work(random, counter)
    rarely = f"(sum & 7) == {random.randint(0, 7)}"
    choices = [
        *[f"if ({test}) {{ {first} }} else {{ {second} }}"] * 3,
        f"if ({test} {random.choice(['&&', '||'])} {other}) {{ {first} }}",
        f"if ({test} && data[sum & 63] > 20) {{ {first} }}",
        f"sum += {test} ? 5 : 11;",
        f"if ({test}) {{ {first} if ({rarely}) break; }}",
        f"if ({test}) {{ {first} continue; }}",
        f"if ({rarely}) {{ {first} break; }}",
        f"if ({test}) {{ if ({rarely}) return sum; }}",
        f"switch (sum & 3) {{ case 0: {first} case 1: if ({test}) break; {second} break; default: continue; }}",
        f"{{ int held = a; a = sum; sum = held + int({counter}); }}",
    ]
    return hard_loop(random, depth + 1, counter) if depth < 2 and random.random() < 0.2 else random.choice(choices)


def hard_loop(random: Random, depth: int, outer: str = "n") -> str:
    """Bounds known only at run time, early exits, nesting and values that are used afterwards."""
    counter, kind = "ijk"[depth], random.choice(["int", "int", "uint"])
    limit = random.choice(["n", "pushed.m", "SIZE", "7", "pushed.count", outer, "pushed.m * 2", "SIZE + n"])
    limit = f"{kind}({limit}{' & 15' if limit in 'ij' else ''})"
    ends = [f"{kind}({number})" for number in range(3)] + [f"{limit} - {kind}({number})" for number in (1, 2)]
    body = "\n".join(statement(random, counter, ends, depth) for _ in range(random.randint(1, 3)))
    start, step = random.choice([0, 0, 1]), random.choice([1, 1, 1, 2])
    loop = random.choice(
        [
            *[f"for ({counter} = {start}; {counter} < {limit}; {counter} += {step}) {{\n{body}\n}}"] * 3,
            f"for ({counter} = {limit}; {counter} > 0; {counter}--) {{\n{body}\n}}",
            f"for ({counter} = 0; (data[254] += 1), {counter} != {limit}; {counter}++) {{\n{body}\n}}",
            f"{counter} = {start};\ndo {{\n{body}\n}} while (++{counter} < {limit});",
        ]
    )
    return f"{{\n{kind} {counter};\n{loop}\nsum += int({counter});\n}}"


def shader(seed: int, stage: str) -> str:
    """Even seeds give one plain loop, and odd seeds up to two hard nests."""
    random = Random(seed)
    loops = [hard_loop(random, 0) for _ in range(random.randint(1, 2))] if seed % 2 else [plain_loop(random)]
    declarations, result = STAGES[stage]
    return "\n".join(
        [
            COMMON + declarations,
            "int kernel(int n) {\nint sum = 1, a = 2;",
            *loops,
            "return sum + a;\n}",
            f"void main() {{\nint sum = kernel(pushed.n);\n{result}\n}}\n",
        ]
    )
