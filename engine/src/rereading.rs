//! Reads a module of LLVM IR again, and of its functions only those that have changed.

use crate::fact_files::folder::{Defined, is_fact_folder};
use crate::input::{self, Input};
use crate::opened::Opened;
use crate::paths::is_named_llvm;
use crate::{Error, Pipeline, Purpose, Read};
use loopfacts_facts::FunctionFacts;
use loopfacts_worker::Bodies;
use rustc_hash::FxHashMap;

/// What [`Pipeline::read_again`] gives, with the bodies to compare the next version with.
pub type Reread = (Read, Vec<Defined>, Option<Bodies>);

impl Pipeline {
    /// Gives what [`Self::read`] does. `earlier` is from the last call that succeeded.
    pub fn read_again(
        &self,
        input: &Input,
        purpose: Purpose,
        earlier: Option<(&Bodies, &[&Defined])>,
    ) -> Result<Reread, Error> {
        // A compiler renumbers what lies outside the bodies, and the other purposes read more than those.
        let is_ir = is_named_llvm(&input.path) && !is_fact_folder(&input.path);
        if !is_ir || self.reads_everything(purpose) || self.options.observe == Some(true) {
            let mut functions = Vec::new();
            let read = self.read(input, purpose, |function| functions.push(function))?;
            return Ok((read, functions, None));
        }
        let bytes = input::read(input, &[])?;
        let bodies = Bodies::of(bytes.clone());
        let changed = (bodies.as_ref().zip(earlier))
            .and_then(|(bodies, earlier)| self.read_changed(input, purpose, bodies, earlier));
        let (read, defined, functions) = match changed {
            Some(found) => found,
            None => self.read_bytes(input, purpose, bytes)?,
        };
        let module: std::sync::Arc<str> = input.path.to_string_lossy().into();
        let functions = functions.into_iter().map(|facts| Defined {
            module: module.clone(),
            facts,
        });
        // A warning about one function can cost all of them their debug information.
        let bodies = bodies.filter(|it| it.count() == defined.len() && read.warnings.is_empty());
        Ok((read, functions.collect(), bodies))
    }

    /// `None` if the whole module must be read, as for the true message of an error.
    fn read_changed(
        &self,
        input: &Input,
        purpose: Purpose,
        bodies: &Bodies,
        (earlier, kept): (&Bodies, &[&Defined]),
    ) -> Option<Extracted> {
        let (same, bytes) = bodies.without_unchanged(earlier)?;
        let (read, defined, fresh) = self.read_bytes(input, purpose, bytes).ok()?;
        if defined.len() != same.len() || !read.warnings.is_empty() {
            return None;
        }
        let kept = FxHashMap::from_iter(kept.iter().map(|it| (it.facts.name(), &it.facts)));
        let mut fresh = fresh.into_iter().peekable();
        let functions = defined
            .iter()
            .zip(same)
            .filter_map(|(name, is_same)| match is_same {
                true => kept.get(&**name).map(|&facts| facts.clone()),
                false => fresh.next_if(|facts| facts.name() == name),
            });
        let functions = functions.collect();
        Some((read, defined, functions))
    }

    fn read_bytes(
        &self,
        input: &Input,
        purpose: Purpose,
        bytes: Vec<u8>,
    ) -> Result<Extracted, Error> {
        let mut functions = Vec::new();
        let each = |facts| functions.push(facts);
        let (read, defined) = self.open_bytes(&input.path, bytes, purpose, each, |opened| {
            Ok(match opened {
                Opened::Llvm(ref module) => (opened.read(), module.defined.clone()),
                Opened::Spirv(_) => (opened.read(), Vec::new()),
            })
        })?;
        Ok((read, defined, functions))
    }
}

/// With the names of all defined functions, and the facts of those that have a cycle.
type Extracted = (Read, Vec<String>, Vec<FunctionFacts>);
