//! The HTML report on a store.

use super::loops::StoredModule;
use super::store::Store;
use loopfacts_engine::Error;
use loopfacts_report::format::html::Page;
use loopfacts_report::model::Declared;
use std::collections::BTreeMap;
use std::io;

/// `known` gives the headings and the order of the analyses.
pub fn html(store: &Store, title: &str, known: &[Declared]) -> Result<Vec<u8>, Error> {
    let (mut bytes, analyses) = (Vec::new(), store.analyses(known)?);
    let unwritten = |error: io::Error| Error::System(format!("cannot make the report: {error}"));
    let mut page = Page::start(&mut bytes, title, &analyses).map_err(unwritten)?;
    // Modules wait for their turn, so that the page does not depend on how the store was filled.
    let (mut waiting, mut next, mut written) = (BTreeMap::new(), 0, Ok(()));
    store.each_module(&analyses, |module| {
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
    for (function, is_duplicate) in &module.functions {
        if let Some(warning) = function.skip_warning() {
            page.warning(&module.path, &warning);
        }
        page.function(function, *is_duplicate)?;
    }
    Ok(())
}
