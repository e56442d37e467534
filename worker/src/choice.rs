//! Which libLLVM to try for a file, and in what order.

use loopfacts_llvm_api::{Library, Origin, packaged_library};

type Search = fn() -> &'static [Library];

/// Libraries in order of preference. Each search is slower than the last, so it runs only if needed.
pub(crate) struct Choices<'a> {
    preferred: &'a [Library],
    searches: &'static [Search],
}

impl<'a> Choices<'a> {
    /// The setting, where there is one, is the only choice.
    pub fn installed() -> Self {
        match Origin::Setting.libraries() {
            [] => Self {
                preferred: packaged_library(),
                searches: &[|| Origin::System.libraries(), || Origin::Rustc.libraries()],
            },
            set => Self::only(set),
        }
    }

    pub fn only(preferred: &'a [Library]) -> Self {
        Self {
            preferred,
            searches: &[],
        }
    }

    /// For reading, which any library that is new enough can do.
    pub fn for_reading(&self) -> impl Iterator<Item = &'a Library> + use<'a> {
        let preferred = self.preferred;
        let others = (self.searches.iter())
            .flat_map(|search| search() as &[Library])
            .filter(|library| !preferred.contains(library));
        // A library that the user named is tried whatever its name, for the sake of the message.
        (preferred.iter().chain(others))
            .filter(|library| library.is_supported() || library.origin == Origin::Setting)
    }

    /// For rewriting: the producer's own version, and otherwise the oldest, since a compiler reads
    /// older IR but not newer.
    pub fn for_rewriting(
        &self,
        producer: Option<u32>,
    ) -> impl Iterator<Item = &'a Library> + use<'a> {
        let is_own = move |library: &&Library| producer.is_some() && library.major == producer;
        let all = self.for_reading();
        let others = std::iter::once(all).flat_map(move |all| {
            let mut others = Vec::from_iter(all.filter(|library| !is_own(library)));
            others.sort_by_key(|library| library.major);
            others
        });
        self.for_reading().filter(is_own).chain(others)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;

    fn library(major: u32, origin: Origin) -> Library {
        Library {
            path: format!("libLLVM.so.{major}").into(),
            major: Some(major),
            origin,
        }
    }

    fn majors<'a>(libraries: impl IntoIterator<Item = &'a Library>) -> Vec<u32> {
        libraries
            .into_iter()
            .filter_map(|library| library.major)
            .collect()
    }

    #[test]
    fn a_rewrite_takes_the_producers_version_and_then_the_oldest() {
        static RUSTC: LazyLock<[Library; 1]> = LazyLock::new(|| [library(21, Origin::Rustc)]);
        let system = [22, 19, 14].map(|major| library(major, Origin::System));
        let choices = Choices {
            preferred: &system,
            searches: &[|| &*RUSTC],
        };
        assert_eq!(majors(choices.for_reading()), [22, 19, 21]);
        assert_eq!(majors(choices.for_rewriting(Some(21))), [21, 19, 22]);
        assert_eq!(majors(choices.for_rewriting(None)), [19, 21, 22]);
    }

    #[test]
    fn rustc_is_not_asked_when_the_system_has_the_library() {
        let system = [library(22, Origin::System)];
        let choices = Choices {
            preferred: &system,
            searches: &[|| panic!("rustc was run")],
        };
        assert_eq!(majors(choices.for_reading().take(1)), [22]);
        assert_eq!(majors(choices.for_rewriting(Some(22)).take(1)), [22]);
    }
}
