//! Reads the tags of type-based alias analysis.

use loopfacts_llvm_api::{Metadata, Node};

/// A struct-path TBAA tag.
pub(super) struct TypeTag<'m> {
    pub accessed: Node<'m>,
    pub root: Node<'m>,
    /// Types with the access's offset in each, from the base type to just below the root.
    pub path: Vec<(Node<'m>, i64)>,
    /// Of those types.
    pub names: Vec<String>,
}

impl<'m> TypeTag<'m> {
    pub fn parse(tag: Node<'m>) -> Option<Self> {
        let [base, accessed, offset, ..] = &tag.operands()[..] else {
            return None;
        };
        let (mut at, accessed) = (base.as_node()?, accessed.as_node()?);
        let mut offset = i64::try_from(offset.as_integer()?).ok()?;
        let mut path: Vec<(Node, i64)> = Vec::new();
        let mut names = Vec::new();
        loop {
            // A name, then members with their offsets. A scalar's one member is its parent.
            let operands = at.operands();
            if operands.get(1).and_then(Metadata::as_node).is_none() {
                break;
            }
            names.push(operands[0].as_text()?.to_owned());
            if path.iter().any(|&(earlier, _)| earlier == at) {
                return None;
            }
            path.push((at, offset));
            let start = |member: &[Metadata]| member.get(1).map_or(Some(0), Metadata::as_integer);
            let mut members = operands[1..].chunks(2);
            let member =
                members.rfind(|member| start(member).is_some_and(|s| s <= offset.into()))?;
            offset -= i64::try_from(start(member)?)
                .ok()
                .filter(|&start| start >= 0)?;
            at = member[0].as_node()?;
        }
        // The newer format starts a type with its parent, and so looks like a root here.
        path.iter().any(|&(ty, _)| ty == accessed).then_some(Self {
            accessed,
            root: at,
            path,
            names,
        })
    }
}
