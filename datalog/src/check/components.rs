//! Expands each `.init` into the items of its component, and finds what a name means there.

use crate::error::Fault;
use crate::source::{Source, Span};
use crate::syntax::ast::{Atom, Component, ComponentUse, Item, Name};
use rustc_hash::FxHashMap;

/// A component may hold or inherit itself, and then would never end.
const MAX_DEPTH: usize = 64;
const MAX_SCOPES: usize = 10_000;

/// The top level, or the body of one component within one instance.
#[derive(Default)]
pub(super) struct Scope {
    /// What the names that it declares start with, such as `outer.inner.`.
    prefix: String,
    /// The scope of its `.init`.
    parent: Option<usize>,
    /// Each parameter, its argument, and the scope in which that is written.
    arguments: Vec<(Name, Name, usize)>,
    /// The relations whose rules here a derived component replaces.
    overridden: Vec<Name>,
}

/// Where a name is written.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub sources: &'a [Source],
    scopes: &'a [Scope],
    scope: usize,
}

/// A program with no component left in it.
pub(super) struct Expansion<'a> {
    sources: &'a [Source],
    scopes: Vec<Scope>,
    items: Vec<(usize, &'a Item)>,
    components: FxHashMap<String, &'a Component>,
    instances: FxHashMap<String, Span>,
}

impl<'a> Place<'a> {
    fn ancestors(self) -> impl Iterator<Item = &'a Scope> {
        let parent = move |scope: &&Scope| scope.parent.map(|at| &self.scopes[at]);
        std::iter::successors(Some(&self.scopes[self.scope]), parent)
    }

    /// The full name of what is declared here.
    pub fn qualified(self, name: Name) -> String {
        [&self.scopes[self.scope].prefix, name.text(self.sources)].concat()
    }

    /// Looks in this instance, and then in those around it.
    pub fn find<T>(self, name: Name, declared: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = name.text(self.sources);
        self.ancestors().find_map(|scope| match &*scope.prefix {
            "" => declared(text),
            prefix => declared(&[prefix, text].concat()),
        })
    }

    /// Follows a parameter to the name that it stands for.
    pub fn substitute(self, name: Name) -> (Self, Name) {
        let mut arguments = self.ancestors().flat_map(|scope| &scope.arguments);
        match arguments.find(|it| it.0.text(self.sources) == name.text(self.sources)) {
            Some(&(_, argument, scope)) => Self { scope, ..self }.substitute(argument),
            None => (self, name),
        }
    }

    fn is_overridden(self, head: &Atom) -> bool {
        let mut overridden = self.scopes[self.scope].overridden.iter();
        overridden.any(|name| name.text(self.sources) == head.name.text(self.sources))
    }

    /// The heads of a rule that no derived component overrides.
    pub fn heads(self, item: &'a Item) -> impl Iterator<Item = &'a Atom> {
        let heads = match item {
            Item::Rule(rule) => &rule.heads[..],
            _ => &[],
        };
        heads.iter().filter(move |head| !self.is_overridden(head))
    }
}

impl<'a> Expansion<'a> {
    pub fn new(sources: &'a [Source], items: &'a [Item], faults: &mut Vec<Fault>) -> Self {
        let mut expansion = Self {
            sources,
            scopes: vec![Scope::default()],
            items: Vec::with_capacity(items.len()),
            components: FxHashMap::default(),
            instances: FxHashMap::default(),
        };
        faults.extend(expansion.add(items, 0, 0).err());
        expansion
    }

    pub fn place(&self, scope: usize) -> Place<'_> {
        Place {
            sources: self.sources,
            scopes: &self.scopes,
            scope,
        }
    }

    pub fn items(&self) -> impl Iterator<Item = (Place<'_>, &Item)> + Clone {
        (self.items.iter()).map(|&(scope, item)| (self.place(scope), item))
    }

    pub fn heads(&self) -> impl Iterator<Item = (Place<'_>, &Atom)> {
        (self.items()).flat_map(|(place, item)| place.heads(item).map(move |head| (place, head)))
    }

    fn add(&mut self, items: &'a [Item], scope: usize, depth: usize) -> Result<(), Fault> {
        for item in items {
            if let Item::Component(component) = item {
                let name = self.place(scope).qualified(component.name);
                if let Some(earlier) = self.components.insert(name, component) {
                    return Err(self.repeated(component.name, earlier.name));
                }
            }
        }
        for item in items {
            match item {
                Item::Instance(name, used) => {
                    let prefix = self.place(scope).qualified(*name) + ".";
                    if let Some(earlier) = self.instances.insert(prefix.clone(), *name) {
                        return Err(self.repeated(*name, earlier));
                    }
                    let inner = Scope {
                        prefix,
                        parent: Some(scope),
                        ..Scope::default()
                    };
                    self.expand(used, scope, inner, depth + 1)?;
                }
                Item::Override(name) if scope == 0 => {
                    return Err(Fault::new(*name, "only a component can override"));
                }
                Item::Component(_) | Item::Override(_) => {}
                _ => self.items.push((scope, item)),
            }
        }
        Ok(())
    }

    fn repeated(&self, name: Name, earlier: Name) -> Fault {
        let (text, earlier) = (name.text(self.sources), earlier.location(self.sources));
        Fault::new(name, format!("`{text}` is already declared at {earlier}"))
    }

    /// Adds the items of a component and of its bases. `used` is written in the scope `from`.
    fn expand(
        &mut self,
        used: &ComponentUse,
        from: usize,
        mut inner: Scope,
        depth: usize,
    ) -> Result<(), Fault> {
        let (place, name) = self.place(from).substitute(used.name);
        let (text, known) = (name.text(self.sources), &self.components);
        let component = (place.find(name, |name| known.get(name).copied()))
            .ok_or_else(|| Fault::unknown(name, "component", text, known.keys().map(|it| &**it)))?;
        let [wanted, given] = [component.parameters.len(), used.arguments.len()];
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("`{text}` takes {wanted} argument{plural}, but is given {given}");
            return Err(Fault::new(used.name, message));
        }
        if depth > MAX_DEPTH || self.scopes.len() > MAX_SCOPES {
            let help = "a component cannot hold or inherit itself";
            return Err(Fault::new(used.name, "this makes too many instances").help(help));
        }
        let pairs = component.parameters.iter().zip(&used.arguments);
        inner.arguments = Vec::from_iter(pairs.map(|(&name, &argument)| (name, argument, from)));
        let overrides = component.items.iter().filter_map(|item| match item {
            Item::Override(name) => Some(*name),
            _ => None,
        });
        let (scope, first_inherited) = (self.scopes.len(), self.items.len());
        self.scopes.push(inner);
        for base in &component.bases {
            let own = &self.scopes[scope];
            let inherited = Scope {
                prefix: own.prefix.clone(),
                parent: own.parent,
                arguments: Vec::new(),
                overridden: (own.overridden.iter().copied().chain(overrides.clone())).collect(),
            };
            self.expand(base, scope, inherited, depth + 1)?;
        }
        for name in overrides {
            let full = self.place(scope).qualified(name);
            let allows = |&(at, item): &(usize, &Item)| matches!(item, Item::Relation { name, qualifiers, .. } if qualifiers.is_overridable && self.place(at).qualified(*name) == full);
            if !self.items[first_inherited..].iter().any(allows) {
                let text = name.text(self.sources);
                let message = format!("no base component declares `{text}` as `overridable`");
                return Err(Fault::new(name, message));
            }
        }
        self.add(&component.items, scope, depth)
    }
}
