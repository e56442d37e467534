//! Picks from a build's command the flags that decide what a source means.
//!
//! A database may come with code that nobody has read, and clang has many ways to load a plug-in,
//! run a program or write a file. So a flag is left out unless it is known to do none of that. Each
//! kept flag is one word, so that none can take another for its value.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "loopfacts"];

/// Flags that name something to read, each with the spelling that takes its value in the same word.
/// A flag comes before any that it starts with.
const PATHS: &[(&str, &str)] = &[
    ("-I", "-I"),
    ("-F", "-F"),
    ("-iquote", "-iquote"),
    ("-isystem-after", "-isystem-after"),
    ("-isystem", "-isystem"),
    ("-idirafter", "-idirafter"),
    ("-iframework", "-iframework"),
    ("-isysroot", "-isysroot"),
    ("-iprefix", "-iprefix"),
    ("-iwithprefixbefore", "-iwithprefixbefore"),
    ("-iwithprefix", "-iwithprefix"),
    ("-iwithsysroot", "-iwithsysroot"),
    ("-cxx-isystem", "-cxx-isystem"),
    ("-stdlib++-isystem", "-stdlib++-isystem"),
    ("-imacros", "--imacros="),
    ("-include", "--include="),
    ("--include-directory", "-I"),
    ("--imacros", "--imacros="),
    ("--include", "--include="),
    ("--sysroot", "--sysroot="),
    ("--gcc-toolchain", "--gcc-toolchain="),
    ("--gcc-install-dir", "--gcc-install-dir="),
    ("-fmodule-file=", "-fmodule-file="),
    ("-fprebuilt-module-path=", "-fprebuilt-module-path="),
];
const MACROS: &[(&str, &str)] = &[
    ("-D", "-D"),
    ("-U", "-U"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
];
const NAMES: &[(&str, &str)] = &[
    ("-target", "--target="),
    ("--target", "--target="),
    ("--std", "-std="),
    ("--stdlib", "-stdlib="),
];
const LANGUAGE: &[(&str, &str)] = &[("-x", ""), ("--language", "")];

/// Left out, with the next word.
const WITH_VALUE: &[&str] = &[
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-include-pch",
    "-mllvm",
    "-mmlir",
    "-meabi",
    "-mthread-model",
];
const SWITCHES: &[&str] = &[
    "-ansi",
    "-pthread",
    "-trigraphs",
    "-undef",
    "-nostdinc",
    "-nostdinc++",
    "-nostdlibinc",
    "-nobuiltininc",
];
/// `-m` starts the flags that describe the target. `-Wno-` can turn an error off.
const FAMILIES: &[&str] = &["-O", "-std=", "-stdlib=", "-cl-", "-m", "-Wno-"];
/// These only start like a target's flags.
const NOT_TARGETS: &[&str] = &["-mllvm", "-mmlir", "-module", "-multi", "-main", "-migrate"];
const GPUS: &[&str] = &["--target=nvptx", "--target=amdgcn", "--target=r600"];
/// Each stands for `-fNAME`, `-fno-NAME` and `-fNAME=VALUE`.
const FEATURES: &str = "
    PIC PIE pic pie plt semantic-interposition visibility visibility-inlines-hidden common
    freestanding hosted builtin asm gnu-keywords gnu89-inline gnuc-version declspec ms-extensions
    ms-compatibility ms-compatibility-version ms-volatile delayed-template-parsing blocks
    dollars-in-identifiers digraphs trigraphs input-charset exec-charset permissive
    signed-char unsigned-char short-enums short-wchar char8_t pack-struct signed-bitfields
    enable-matrix fixed-point lax-vector-conversions gnu-inline-asm asm-blocks
    strict-aliasing pointer-tbaa strict-overflow wrapv wrapv-pointer trapv strict-enums
    strict-flex-arrays strict-vtable-pointers strict-return strict-float-cast-overflow
    delete-null-pointer-checks finite-loops trivial-auto-var-init
    fast-math finite-math-only unsafe-math-optimizations associative-math reciprocal-math
    approx-func math-errno signed-zeros trapping-math rounding-math honor-nans honor-infinities
    fp-contract fp-model fp-exception-behavior fp-eval-method excess-precision denormal-fp-math
    cx-limited-range cx-fortran-rules complex-arithmetic single-precision-constant
    exceptions cxx-exceptions rtti threadsafe-statics access-control operator-names
    elide-constructors sized-deallocation aligned-allocation aligned-new new-alignment check-new
    coroutines concepts experimental-library relaxed-template-template-args
    template-depth constexpr-depth constexpr-steps bracket-depth
    openmp openmp-simd openmp-version objc-arc objc-exceptions objc-runtime
    inline inline-functions unroll-loops vectorize slp-vectorize tree-vectorize jump-tables
    optimize-sibling-calls";

#[derive(Default)]
pub(super) struct Flags {
    kept: Vec<OsString>,
    /// What `-x` says the source is.
    pub language: Option<String>,
}

impl Flags {
    /// The compiler that the command names is never run. Its name may give the target and language.
    pub fn of(words: Vec<OsString>, is_source: impl Fn(&OsStr) -> bool) -> Self {
        let name = |word: &OsString| {
            let name = Path::new(word).file_name().unwrap_or_default();
            name.to_string_lossy().into_owned()
        };
        let mut words = (words.into_iter()).skip_while(|word| LAUNCHERS.contains(&&*name(word)));
        let (compiler, mut this) = (name(&words.next().unwrap_or_default()), Self::default());
        let ends = ["-gcc", "-g++", "-clang"];
        let target = ends.iter().find_map(|end| compiler.split_once(end));
        if let Some((triple, _)) = target.filter(|(triple, _)| triple.contains('-')) {
            this.keep_name("--target=", triple.as_ref());
        }
        if compiler.contains("++") {
            this.kept.push("--driver-mode=g++".into());
        }
        let (mut words, mut is_past_source) = (unwrapped(words).into_iter(), false);
        while let Some(word) = words.next() {
            if WITH_VALUE.iter().any(|flag| word == *flag) {
                words.next();
            } else if let Some((flag, path)) = valued(PATHS, &word, &mut words) {
                // clang's front end would take `@x` for a response file.
                let start = if path.as_bytes().starts_with(b"@") {
                    "./"
                } else {
                    ""
                };
                this.keep(&[flag, start].concat(), &path);
            } else if let Some((flag, definition)) = valued(MACROS, &word, &mut words) {
                if !definition.as_bytes().starts_with(b"@") {
                    this.keep(flag, &definition);
                }
            } else if let Some((flag, name)) = valued(NAMES, &word, &mut words) {
                this.keep_name(flag, &name);
            } else if let Some((_, language)) = valued(LANGUAGE, &word, &mut words) {
                if !is_past_source {
                    this.language = language.into_string().ok().filter(|it| it != "none");
                }
            } else if word.to_str().is_some_and(is_harmless) {
                this.kept.push(word);
            } else if !word.as_bytes().starts_with(b"-") {
                is_past_source |= is_source(&word);
            }
        }
        // To learn which GPU is native, clang runs a program that it may find under the sysroot.
        let is_gpu = |flag: &OsString| {
            GPUS.iter()
                .any(|it| flag.as_bytes().starts_with(it.as_bytes()))
        };
        if this.kept.iter().any(is_gpu) {
            this.kept
                .retain(|flag| !flag.as_bytes().ends_with(b"=native"));
        }
        this
    }

    fn keep(&mut self, flag: &str, value: &OsStr) {
        if !value.is_empty() {
            self.kept.push(OsString::from_iter([flag.as_ref(), value]));
        }
    }

    fn keep_name(&mut self, flag: &str, name: &OsStr) {
        if name.to_str().is_some_and(is_plain) {
            self.keep(flag, name);
        }
    }

    /// For a source of this kind, if its suffix does not say that it is C or C++.
    pub fn for_kind(mut self, kind: Option<&str>) -> Vec<OsString> {
        self.kept
            .extend(kind.map(|kind| format!("-x{kind}").into()));
        if matches!(kind, Some("cuda" | "hip")) {
            // Device code goes through the vendor's programs.
            self.kept.push("--offload-host-only".into());
        }
        self.kept
    }
}

/// Takes flags out of `-Wp,A,B` and `-Xclang A`, to be judged like any other. What is meant for the
/// linker or the assembler goes.
fn unwrapped(mut words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut plain = Vec::new();
    while let Some(word) = words.next() {
        if let Some(list) = word.as_bytes().strip_prefix(b"-Wp,") {
            let inner = list.split(|&byte| byte == b',');
            plain.extend(inner.map(|each| OsStr::from_bytes(each).to_owned()));
        } else if word == "-Xclang" || word == "-Xpreprocessor" {
            plain.extend(words.next());
        } else if word.as_bytes().starts_with(b"-X") && !word.as_bytes().contains(&b'=') {
            words.next();
        } else {
            plain.push(word);
        }
    }
    plain
}

/// The spelling and value of `word`, if it is one of `flags`. The value may be the next word.
fn valued(
    flags: &[(&str, &'static str)],
    word: &OsStr,
    rest: &mut impl Iterator<Item = OsString>,
) -> Option<(&'static str, OsString)> {
    flags.iter().find_map(|&(flag, spelling)| {
        let value = match word.as_bytes().strip_prefix(flag.as_bytes())? {
            [] => return Some((spelling, rest.next()?)),
            joined if flag.starts_with("--") => joined.strip_prefix(b"=")?,
            // It is some longer flag, such as `-target-feature`.
            [b'-', ..] if flag.len() > 2 => return None,
            joined => joined,
        };
        Some((spelling, OsStr::from_bytes(value).to_owned()))
    })
}

/// It has no room for a path or a response file.
fn is_plain(text: &str) -> bool {
    (text.chars()).all(|each| each.is_ascii_alphanumeric() || "-_+=.,:".contains(each))
}

fn is_harmless(word: &str) -> bool {
    let is_in = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
    let is_feature = |feature: &str| {
        let feature = feature.strip_prefix("no-").unwrap_or(feature);
        let name = feature.split('=').next().unwrap_or_default();
        name.starts_with("builtin-") || FEATURES.split_whitespace().any(|known| known == name)
    };
    is_plain(word)
        && (SWITCHES.contains(&word)
            || is_in(FAMILIES) && !is_in(NOT_TARGETS) && !WITH_VALUE.contains(&word)
            || word.strip_prefix("-f").is_some_and(is_feature))
}

/// Whether an error about the command line, and not about the source, quotes this flag or its value.
pub(super) fn is_refused(flag: &OsStr, complaint: &str) -> bool {
    let Some(flag) = flag.to_str().filter(|flag| is_harmless(flag)) else {
        return false;
    };
    let (name, value) = flag.split_once('=').unwrap_or((flag, flag));
    let errors = complaint.lines().filter_map(|line| {
        let (place, error) = line.split_once("error: ")?;
        (place.matches(':').count() <= 1).then_some(error)
    });
    errors.into_iter().any(|error| {
        // What follows is advice, which may quote a flag that is right.
        let error = error.split("; did you mean").next().unwrap_or_default();
        let mut quoted = error.split('\'').skip(1).step_by(2);
        quoted.any(|each| [flag, value, name].contains(&each.trim_end_matches('=')))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(command: &str) -> String {
        let words = command.split(' ').map(OsString::from).collect();
        let flags = Flags::of(words, |word| word == "a.c").kept;
        flags.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn what_decides_the_meaning_stays() {
        assert_eq!(
            kept("ccache arm-none-eabi-g++ -O2 -I inc -isystem/s -D N=1 -Wp,-DM,-MD,a.d -c a.c"),
            "--target=arm-none-eabi --driver-mode=g++ -O2 -Iinc -isystem/s -DN=1 -DM"
        );
        assert_eq!(
            kept("cc -fwrapv -fno-strict-aliasing -mavx2 --std c11 -Xclang -include -Xclang p.h"),
            "-fwrapv -fno-strict-aliasing -mavx2 -std=c11 --include=p.h"
        );
    }

    #[test]
    fn what_loads_runs_or_writes_goes() {
        for flags in [
            "-fplugin=p.so -fpass-plugin=p.so -Xclang -load -Xclang p.so -Xclang=-load",
            "-B bin -Bbin --prefix=bin --config c.cfg --config=c.cfg -ccc-install-dir bin",
            "-mllvm -march=x -mllvm=-info-output-file=x -module-dependency-dir d",
            "-MD -MF a.d --write-dependencies --save-temps -ftime-trace -fstack-usage -fmodules",
            "-Wp,-load,p.so -Wp,@r -D@r -march=@r --target=../c -Xlinker -O1 -mthread-model",
            "-g0 -ffile-prefix-map=/a=. -fdebug-compilation-dir=. -S -E -o -O1",
        ] {
            assert_eq!(kept(&format!("./evil-cc {flags}")), "", "{flags}");
        }
        assert_eq!(kept("cc -target nvptx64 -march=native"), "--target=nvptx64");
        assert_eq!(kept("cc -I -fplugin=p.so -I@r"), "-I-fplugin=p.so -I./@r");
    }
}
