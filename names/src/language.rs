//! What the name of a source file says of it.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    Rust,
    Glsl,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match &*suffix(path) {
            "c" if path.extension()? == "c" => Some(Self::C),
            "c" | "cc" | "cp" | "cpp" | "cxx" | "c++" => Some(Self::Cpp),
            "rs" => Some(Self::Rust),
            "vert" | "tesc" | "tese" | "geom" | "frag" | "comp" | "mesh" | "task" | "rgen"
            | "rint" | "rahit" | "rchit" | "rmiss" | "rcall" => Some(Self::Glsl),
            // glslang finds the stage in a name such as `blur.comp.glsl`. Any other is a header.
            "glsl" => Self::of(path.file_stem()?.as_ref()).filter(|&inner| inner == Self::Glsl),
            _ => None,
        }
    }

    /// As the rules' `language_help` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "c++",
            Self::Rust => "rust",
            Self::Glsl => "glsl",
        }
    }

    pub fn uses_clang(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }
}

/// The extension in lower case, or nothing.
pub fn suffix(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}
