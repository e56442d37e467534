//! The HTML report on a store.

use super::{Store, StoredFunction, StoredLoop, StoredModule, StoredReason, StoredVerdict};
use loopfacts_engine::Error;
use loopfacts_names::skip_warning;
use loopfacts_report::format::html::{Function, Loop, Page, Verdict};
use loopfacts_report::model::Reason;
use std::collections::BTreeMap;
use std::io;

pub fn html(store: &Store, title: &str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let unwritten = |error: io::Error| Error::System(format!("cannot make the report: {error}"));
    let mut page = Page::start(&mut bytes, title).map_err(unwritten)?;
    // Modules wait for their turn, so that the page does not depend on how the store was filled.
    let (mut waiting, mut next, mut written) = (BTreeMap::new(), 0, Ok(()));
    store.each_module(|module| {
        waiting.insert(module.position, module);
        while let Some(module) = waiting.remove(&next).filter(|_| written.is_ok()) {
            written = add(&mut page, module);
            next += 1;
        }
    })?;
    for gap in store.gaps() {
        page.warning(title, &gap);
    }
    for error in store.failures() {
        page.failure(&error);
    }
    written
        .and_then(|()| (waiting.into_values()).try_for_each(|module| add(&mut page, module)))
        .and_then(|()| page.finish())
        .map_err(unwritten)?;
    Ok(bytes)
}

fn add(page: &mut Page, module: StoredModule) -> io::Result<()> {
    page.module(&module.project, &module.path);
    for stored in module.functions {
        let StoredFunction {
            demangled: name,
            stage,
            is_duplicate,
            skipped,
            loops,
        } = stored;
        if let Some(cause) = skipped {
            page.warning(&module.path, &skip_warning(&name, &cause));
        }
        let loops = loops.into_iter().map(described).collect();
        page.function(&Function {
            name,
            stage,
            is_duplicate,
            loops,
        })?;
    }
    Ok(())
}

fn described(stored: StoredLoop) -> Loop {
    let reasons = |analysis: &str| {
        let own = stored
            .reasons
            .iter()
            .filter(|each| each.analysis == analysis);
        own.map(reason).collect()
    };
    let verdict = |analysis, stored: StoredVerdict| Verdict {
        outcome: stored.outcome,
        summary: stored.plan.unwrap_or_default(),
        remarks: Vec::new(),
        reasons: reasons(analysis),
    };
    let [scop, version, predicate, peel] = stored.verdicts;
    Loop {
        verdicts: [
            verdict("scop", scop),
            verdict("version", version),
            verdict("predicate", predicate),
            verdict("peel", peel),
            Verdict::of_nest(
                &stored.perfect_outcome,
                stored.perfect_depth,
                reasons("perfect"),
            ),
        ],
        header: stored.header,
        parent: stored.parent,
        depth: stored.depth,
        location: stored.location,
        trip_count: stored.trip_count,
        likely_gain: stored.likely_gain,
    }
}

fn reason(stored: &StoredReason) -> Reason {
    let mut reason = Reason::new(&stored.code, &stored.class, stored.message.clone());
    reason.location = stored.location.clone();
    reason.help = stored.help.as_deref().map(Into::into);
    reason
}
