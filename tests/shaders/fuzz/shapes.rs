//! Modules that are deep, long or circular in one way each.

use super::target;
use crate::Folder;

const LONG: usize = 10_000;

/// A counted loop that stores `%value`, with more annotations, globals and code in its body.
fn module(annotations: &str, globals: &str, body: &str) -> String {
    format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        {annotations}
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %pointer = OpTypePointer Private %int
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %nine = OpConstant %int 9
        %sink = OpVariable %pointer Private
        {globals}
        %main = OpFunction %void None %action
        %entry = OpLabel
        OpBranch %head
        %head = OpLabel
        %i = OpPhi %int %zero %entry %next %latch
        OpLoopMerge %exit %latch None
        OpBranch %body
        %body = OpLabel
        {body}
        OpStore %sink %value
        OpBranch %latch
        %latch = OpLabel
        %next = OpIAdd %int %i %one
        %more = OpSLessThan %bool %next %nine
        OpBranchConditional %more %head %exit
        %exit = OpLabel
        OpReturn
        OpFunctionEnd"#
    )
}

/// The line for each number below `count`, with that for `#` and the next for `^`.
fn chain(count: usize, line: &str) -> String {
    let numbered = |at: usize| {
        line.replace('#', &at.to_string())
            .replace('^', &(at + 1).to_string())
    };
    (0..count).map(|at| numbered(at) + "\n").collect()
}

fn shapes(n: usize) -> Vec<String> {
    let plain = "%value = OpIAdd %int %i %one";
    let from_last = format!("%value = OpIAdd %int %i %x{n}");
    let code = |first: &str, line, last: &str| format!("%x0 = {first}\n{}{last}", chain(n, line));
    let variable = format!("%p = OpTypePointer Private %x{n}\n%v = OpVariable %p Private");
    let element = format!(
        "%e = OpAccessChain %pointer %v {}\n%value = OpLoad %int %e",
        "%zero ".repeat(n + 1)
    );
    let load_last = format!("%value = OpLoad %int %x{n}");
    let callees = "%f# = OpFunction %void None %action\n%l# = OpLabel\n%c# = OpFunctionCall %void %f^\nOpReturn\nOpFunctionEnd";
    let selections = chain(
        n,
        "OpSelectionMerge %m# None\nOpBranchConditional %c %t# %m#\n%t# = OpLabel",
    );
    let merges: String = (0..n)
        .rev()
        .map(|at| format!("OpBranch %m{at}\n%m{at} = OpLabel\n"))
        .collect();
    vec![
        module(
            "",
            &code("OpTypeStruct %int", "%x^ = OpTypeStruct %x#", &variable),
            &element,
        ),
        module(
            "",
            &code(
                "OpTypeArray %int %nine",
                "%x^ = OpTypeArray %x# %nine",
                &variable,
            ),
            &element,
        ),
        module(
            "",
            &code(
                &format!("OpTypeStruct %x{n}"),
                "%x^ = OpTypeStruct %x# %x#",
                &variable,
            ),
            &element,
        ),
        module(
            "",
            &code(
                "OpSpecConstant %int 1",
                "%x^ = OpSpecConstantOp %int IMul %x# %x#",
                "",
            ),
            &from_last,
        ),
        module(
            "",
            &code(
                &format!("OpSpecConstantOp %int SNegate %x{n}"),
                "%x^ = OpSpecConstantOp %int IAdd %x# %x#",
                "",
            ),
            &from_last,
        ),
        module(
            "",
            &code(
                &format!("OpCopyObject %pointer %x{n}"),
                "%x^ = OpAccessChain %pointer %x#",
                "",
            ),
            &load_last,
        ),
        module(
            "",
            "",
            &code(
                "OpIAdd %int %i %one",
                "%x^ = OpIMul %int %x# %x#",
                &from_last,
            ),
        ),
        module(
            "",
            "",
            &code(
                "OpCopyObject %int %i",
                "%x^ = OpCopyObject %int %x#",
                &from_last,
            ),
        ),
        module(
            "",
            "",
            &code(
                "OpAccessChain %pointer %sink",
                "%x^ = OpAccessChain %pointer %x#\n%y# = OpLoad %int %x#",
                &load_last,
            ),
        ),
        module(
            "",
            &chain(n, callees).replace(&format!("%void %f{n}\n"), "%void %main\n"),
            &format!("%call = OpFunctionCall %void %f0\n{plain}"),
        ),
        module(
            "",
            "",
            &format!("%c = OpIEqual %bool %i %zero\n{selections}{merges}{plain}"),
        ),
        module(
            "",
            "",
            "OpBranch %on\n%dead = OpLabel\n%x = OpAccessChain %pointer %x\n%y = OpLoad %int %x\nOpReturn\n%on = OpLabel\n%value = OpLoad %int %sink",
        ),
        module(
            &format!(
                "OpDecorate %g Restrict\n%g = OpDecorationGroup\n{}",
                chain(n, "OpGroupDecorate %g %g %sink")
            ),
            "",
            plain,
        ),
    ]
}

#[test]
fn deep_long_and_circular_modules_are_read() {
    let folder = Folder::new();
    for size in [3, LONG] {
        for (number, text) in shapes(size).into_iter().enumerate() {
            folder.write("a.txt", text);
            folder.run("spirv-as a.txt -o a.spv");
            assert!(
                target::read(&folder.read("a.spv")),
                "shape {number} of size {size}"
            );
        }
    }
}
