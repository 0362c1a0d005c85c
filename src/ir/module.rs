//! A module: one context, and the bodies of its functions.

use std::sync::OnceLock;

use indexmap::IndexMap;

use super::{Attribute, Context, DataLayout, Function, Global, Md, MdNode, MdOperand, References, Str};

/// The attributes that passes work out from a body. The text does not tell them from those that a front end wrote.
const INFERRED_OF_FUNCTION: [&str; 7] = [
    "memory",
    "nofree",
    "norecurse",
    "noreturn",
    "nosync",
    "nounwind",
    "willreturn",
];
const INFERRED_OF_RESULT: [&str; 3] = ["noalias", "nonnull", "range"];
const INFERRED_OF_PARAMETER: [&str; 4] = ["captures", "readnone", "readonly", "writeonly"];

keywords! {
    /// How the linker chooses among comdats of one name.
    pub enum ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate", SameSize = "samesize",
    }
}

/// The bodies of a module's functions. They lie apart from the context, so that one can change while it is shared.
#[derive(Clone, Default)]
pub struct Bodies {
    by_global: Vec<Option<Body>>,
}

#[derive(Clone)]
struct Body {
    func: Box<Function>,
    /// Dropped whenever the function is lent out to be changed.
    references: OnceLock<Box<References>>,
}

impl Body {
    fn func_mut(&mut self) -> &mut Function {
        self.references.take();
        &mut self.func
    }

    fn references(&self, ctx: &Context) -> &References {
        self.references
            .get_or_init(|| Box::new(References::of(ctx, &self.func)))
    }
}

impl Bodies {
    /// The body of a function.
    #[inline]
    pub fn get(&self, function: Global) -> Option<&Function> {
        Some(&self.body(function)?.func)
    }

    #[inline]
    fn body(&self, function: Global) -> Option<&Body> {
        self.by_global.get(function.as_u32() as usize)?.as_ref()
    }

    /// The body of a function, to change.
    pub fn get_mut(&mut self, function: Global) -> Option<&mut Function> {
        Some(self.by_global.get_mut(function.as_u32() as usize)?.as_mut()?.func_mut())
    }

    /// Every body, in the order in which the symbols were added.
    pub fn iter(&self) -> impl Iterator<Item = &Function> {
        self.by_global.iter().flatten().map(|body| &*body.func)
    }

    /// What a function calls and mentions. The answer is kept until the body is next lent out to be changed.
    pub fn references(&self, ctx: &Context, function: Global) -> Option<&References> {
        Some(self.body(function)?.references(ctx))
    }

    /// The [references](Self::references) of every function, in the order of [`Self::iter`]. With the feature
    /// `parallel` it uses all threads.
    pub fn all_references<'a>(&'a self, ctx: &'a Context) -> impl Iterator<Item = (Global, &'a References)> {
        let is_missing = |body: &&Body| body.references.get().is_none();
        let missing: Vec<&Body> = self.by_global.iter().flatten().filter(is_missing).collect();
        crate::parallel::map(crate::parallel::batches(&missing), |batch| {
            for body in batch {
                body.references(ctx);
            }
        });
        let all = self.by_global.iter().zip(0..);
        all.filter_map(move |(body, index)| Some((Global::from_u32(index), body.as_ref()?.references(ctx))))
    }

    /// What `job` gives for each body, in the order of [`Self::iter`]. With the feature `parallel` it uses all threads.
    pub fn scan<R: Send>(&self, job: impl Fn(&Function) -> R + Sync + Send) -> impl Iterator<Item = (&Function, R)> {
        let all: Vec<&Function> = self.iter().collect();
        let run = |batch: &[&Function]| batch.iter().map(|func| job(func)).collect::<Vec<R>>();
        let results = crate::parallel::map(crate::parallel::batches(&all), run);
        all.into_iter().zip(results.into_iter().flatten())
    }

    /// Every body, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.by_global.iter_mut().flatten().map(Body::func_mut)
    }

    /// Takes a body out for a while. Its symbol stays a definition, so [`Self::put`] it back.
    pub fn take(&mut self, function: Global) -> Option<Box<Function>> {
        Some(self.by_global.get_mut(function.as_u32() as usize)?.take()?.func)
    }

    /// Puts back a body that was taken.
    pub fn put(&mut self, body: Box<Function>) {
        let index = body.global().as_u32() as usize;
        if self.by_global.len() <= index {
            self.by_global.resize_with(index + 1, || None);
        }
        self.by_global[index] = Some(Body {
            func: body,
            references: OnceLock::new(),
        });
    }
}

/// A unit of compilation.
#[derive(Clone)]
#[non_exhaustive]
pub struct Module {
    /// What its functions share.
    pub ctx: Context,
    /// The bodies of its functions.
    pub bodies: Bodies,
    /// The name of the file that it was compiled from.
    pub source_filename: Option<Str>,
    /// Its lines of `module asm`.
    pub assembly: Vec<Str>,
    /// Its comdats, by name.
    pub comdats: IndexMap<Str, ComdatKind>,
    /// Its named metadata, such as `llvm.module.flags`.
    pub named_metadata: IndexMap<Str, Vec<Md>>,
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Module {
    /// An empty module for the machine that this program runs on, so that its structures are laid out as `#[repr(C)]`
    /// ones are. For another machine, use [`Self::for_triple`].
    pub fn new() -> Self {
        Self::for_host()
    }

    /// An empty module with this triple and this layout, whether or not they belong together.
    pub fn with_layout(triple: &str, layout: DataLayout) -> Self {
        let mut module = Self::without_machine();
        module.ctx.triple = triple.to_owned();
        module.ctx.set_layout(layout);
        module
    }

    /// An empty module with no triple and LLVM's default layout, in which `i64` is aligned to 4 bytes.
    pub fn without_machine() -> Self {
        Self {
            ctx: Context::default(),
            bodies: Bodies::default(),
            source_filename: None,
            assembly: Vec::new(),
            comdats: IndexMap::new(),
            named_metadata: IndexMap::new(),
        }
    }

    /// The body of the function called `name`.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.bodies.get(self.ctx.lookup(name)?)
    }

    /// Makes a function a definition with this body. If it had another, it [forgets](Self::forget_behaviour) that.
    pub fn set_body(&mut self, body: Function) {
        if self.ctx.symbol(body.global()).is_definition() {
            self.forget_behaviour(body.global());
        }
        self.set_boxed_body(Box::new(body));
    }

    pub(crate) fn set_boxed_body(&mut self, body: Box<Function>) {
        self.set_defined(body.global(), true);
        self.bodies.put(body);
    }

    /// Makes a function a declaration that has [forgotten](Self::forget_behaviour) its body, and gives that body.
    pub fn remove_body(&mut self, function: Global) -> Option<Function> {
        if self.ctx.symbol(function).is_definition() {
            self.forget_behaviour(function);
        }
        self.set_defined(function, false);
        self.bodies.take(function).map(|body| *body)
    }

    /// Drops each attribute of a function that a pass may have inferred from its body, such as `memory(none)`. Call this
    /// after editing an optimised body so that it does something else.
    ///
    /// Callers that have been optimised since rely on the old body, and must be built again.
    pub fn forget_behaviour(&mut self, function: Global) {
        let ctx = &self.ctx;
        let Some(decl) = ctx.symbol(function).as_function() else {
            return;
        };
        let without = |set, keywords: &[&str]| {
            ctx.attrs_retaining(set, |attribute: &Attribute| !keywords.contains(&attribute.keyword()))
        };
        let signature = ctx.edit_signature(decl.signature, |data| {
            data.attrs = without(data.attrs, &INFERRED_OF_FUNCTION);
            data.ret_attrs = without(data.ret_attrs, &INFERRED_OF_RESULT);
            for set in &mut data.param_attrs {
                *set = without(*set, &INFERRED_OF_PARAMETER);
            }
        });
        if let Some(decl) = self.ctx.symbol_mut(function).as_function_mut() {
            decl.signature = signature;
        }
    }

    /// Removes a global that nothing uses. Metadata that still mentions it is written as null.
    pub fn remove(&mut self, global: Global) {
        self.set_defined(global, false);
        self.bodies.take(global);
        self.ctx.remove_symbol(global);
    }

    /// Says whether a function has a body, ahead of setting that or removing it.
    pub(crate) fn set_defined(&mut self, function: Global, defined: bool) {
        if let Some(decl) = self.ctx.symbol_mut(function).as_function_mut() {
            decl.defined = defined;
        }
    }
}

impl Context {
    /// What is written for an operand of `node`, which may name a global that has been [removed](Module::remove).
    #[inline]
    pub(crate) fn surviving_operand(&self, node: &MdNode, operand: MdOperand) -> MdOperand {
        let MdOperand::Value(value) = operand else {
            return operand;
        };
        if !value.as_global().is_some_and(|global| self.symbol(global).is_removed()) {
            return operand;
        }
        let ty = self.constant_type(value);
        if self.bytes(node.kind) == b"DIArgList" {
            MdOperand::Value(self.poison(ty))
        } else if node.kind == Str::EMPTY && node.fields.len() == 1 {
            // It may be the node of an `!associated`, which must hold a pointer.
            MdOperand::Value(self.zero(ty))
        } else {
            MdOperand::Null
        }
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = self
            .ctx
            .globals()
            .into_iter()
            .map(|global| self.ctx.symbol(global).name());
        f.debug_struct("Module")
            .field("symbols", &names.collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}
