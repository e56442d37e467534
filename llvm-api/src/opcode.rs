//! Opcodes and integer predicates, the same in every version of LLVM.

macro_rules! numbered {
    ($(#[$doc:meta])* $type:ident: $($name:ident = $code:literal $(| $other:literal)*, $text:literal;)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $($name = $code,)*
        }

        impl $type {
            pub(crate) fn from_code(code: i32) -> Option<Self> {
                match code {
                    $($code $(| $other)* => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// As written in textual IR.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

numbered! {
    /// The operation of an instruction or constant expression. `Br` covers both of LLVM 23's
    /// branches.
    Opcode:
    Unknown = 0, "unknown";
    Ret = 1, "ret";
    Br = 2 | 70 | 71, "br";
    Switch = 3, "switch";
    IndirectBr = 4, "indirectbr";
    Invoke = 5, "invoke";
    Unreachable = 7, "unreachable";
    Add = 8, "add";
    FAdd = 9, "fadd";
    Sub = 10, "sub";
    FSub = 11, "fsub";
    Mul = 12, "mul";
    FMul = 13, "fmul";
    UDiv = 14, "udiv";
    SDiv = 15, "sdiv";
    FDiv = 16, "fdiv";
    URem = 17, "urem";
    SRem = 18, "srem";
    FRem = 19, "frem";
    Shl = 20, "shl";
    LShr = 21, "lshr";
    AShr = 22, "ashr";
    And = 23, "and";
    Or = 24, "or";
    Xor = 25, "xor";
    Alloca = 26, "alloca";
    Load = 27, "load";
    Store = 28, "store";
    GetElementPtr = 29, "getelementptr";
    Trunc = 30, "trunc";
    ZExt = 31, "zext";
    SExt = 32, "sext";
    FpToUi = 33, "fptoui";
    FpToSi = 34, "fptosi";
    UiToFp = 35, "uitofp";
    SiToFp = 36, "sitofp";
    FpTrunc = 37, "fptrunc";
    FpExt = 38, "fpext";
    PtrToInt = 39, "ptrtoint";
    IntToPtr = 40, "inttoptr";
    BitCast = 41, "bitcast";
    ICmp = 42, "icmp";
    FCmp = 43, "fcmp";
    Phi = 44, "phi";
    Call = 45, "call";
    Select = 46, "select";
    VaArg = 49, "va_arg";
    ExtractElement = 50, "extractelement";
    InsertElement = 51, "insertelement";
    ShuffleVector = 52, "shufflevector";
    ExtractValue = 53, "extractvalue";
    InsertValue = 54, "insertvalue";
    Fence = 55, "fence";
    CmpXchg = 56, "cmpxchg";
    AtomicRmw = 57, "atomicrmw";
    Resume = 58, "resume";
    LandingPad = 59, "landingpad";
    AddrSpaceCast = 60, "addrspacecast";
    CleanupRet = 61, "cleanupret";
    CatchRet = 62, "catchret";
    CatchPad = 63, "catchpad";
    CleanupPad = 64, "cleanuppad";
    CatchSwitch = 65, "catchswitch";
    FNeg = 66, "fneg";
    CallBr = 67, "callbr";
    Freeze = 68, "freeze";
    PtrToAddr = 69, "ptrtoaddr";
}

numbered! {
    /// The comparison that an `icmp` makes.
    Predicate:
    Eq = 32, "eq";
    Ne = 33, "ne";
    Ugt = 34, "ugt";
    Uge = 35, "uge";
    Ult = 36, "ult";
    Ule = 37, "ule";
    Sgt = 38, "sgt";
    Sge = 39, "sge";
    Slt = 40, "slt";
    Sle = 41, "sle";
}
