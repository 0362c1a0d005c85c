//! All that is said of a function where it is declared.

use super::BuildError;
use crate::ir::{
    AttrSet, Attribute, Context, Global, Linkage, Module, Signature, SignatureData, Symbol, Type, TypeData, verify,
};

keywords! {
    /// A calling convention. A call must have that of its callee.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Convention {
        /// The machine's convention for C.
        #[default]
        C = "",
        /// Whatever is fastest, for functions that only this compiler calls.
        Fast = "fastcc",
        /// For functions that are seldom called.
        Cold = "coldcc",
        /// Allows a guaranteed tail call between functions whose parameters differ.
        Tail = "tailcc",
        PreserveMost = "preserve_mostcc", PreserveAll = "preserve_allcc", PreserveNone = "preserve_nonecc",
        Ghc = "ghccc", Swift = "swiftcc", SwiftTail = "swifttailcc",
        SysV64 = "x86_64_sysvcc", Win64 = "win64cc",
        AmdGpuKernel = "amdgpu_kernel", PtxKernel = "ptx_kernel", SpirKernel = "spir_kernel",
    }
}

/// Attributes for a function or a call, its result and its arguments.
#[derive(Clone, Debug, Default)]
pub(super) struct AttributeLists {
    pub whole: Vec<Attribute>,
    pub result: Vec<Attribute>,
    pub params: Vec<(usize, Attribute)>,
}

impl AttributeLists {
    pub fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.result.is_empty() && self.params.is_empty()
    }

    /// Adds them to a signature that has `count` parameters or arguments.
    pub fn add_to(&self, ctx: &Context, data: &mut SignatureData, count: usize) -> Result<(), String> {
        let added = |set: AttrSet, list: &[Attribute]| ctx.attrs_with(set, list.iter().cloned());
        data.attrs = added(data.attrs, &self.whole);
        data.ret_attrs = added(data.ret_attrs, &self.result);
        for (position, attribute) in &self.params {
            if *position >= count {
                return Err(format!(
                    "there is no parameter {position} to give an attribute: there are {count}"
                ));
            }
            data.set_param(*position, added(data.param(*position), std::slice::from_ref(attribute)));
        }
        Ok(())
    }
}

/// A function's type, convention, attributes and linkage, for [`Module::declare`].
///
/// ```
/// use swpp_midend::ir::builder::{Convention, Prototype};
/// use swpp_midend::ir::{Attr, Attribute, Module, Type};
///
/// let mut module = Module::new();
/// let prototype = Prototype::new(Type::I8, &[Type::PTR])
///     .convention(Convention::Fast)
///     .attr(Attr::NoUnwind)
///     .result_attr(Attr::ZeroExt)
///     .param_attr(0, Attribute::Dereferenceable(8));
/// module.declare("first", &prototype)?;
/// assert!(module.to_string().contains("declare fastcc zeroext i8 @first(ptr dereferenceable(8))"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Prototype {
    ret: Type,
    params: Vec<Type>,
    variadic: bool,
    convention: Convention,
    linkage: Linkage,
    attributes: AttributeLists,
}

impl Prototype {
    /// An external function with C's convention and no attributes.
    pub fn new(ret: Type, params: &[Type]) -> Self {
        Self {
            ret,
            params: params.to_vec(),
            variadic: false,
            convention: Convention::C,
            linkage: Linkage::External,
            attributes: AttributeLists::default(),
        }
    }

    /// Lets further arguments follow.
    pub fn variadic(self) -> Self {
        Self { variadic: true, ..self }
    }

    /// Sets the calling convention. Direct calls follow it by themselves.
    pub fn convention(self, convention: Convention) -> Self {
        Self { convention, ..self }
    }

    /// Sets the linkage. With any but `External` and `ExternWeak`, the function must be given a body.
    pub fn linkage(self, linkage: Linkage) -> Self {
        Self { linkage, ..self }
    }

    /// Adds an attribute of the function.
    pub fn attr(mut self, attribute: impl Into<Attribute>) -> Self {
        self.attributes.whole.push(attribute.into());
        self
    }

    /// Adds an attribute of the result.
    pub fn result_attr(mut self, attribute: impl Into<Attribute>) -> Self {
        self.attributes.result.push(attribute.into());
        self
    }

    /// Adds an attribute of the parameter at `position`, from 0.
    pub fn param_attr(mut self, position: usize, attribute: impl Into<Attribute>) -> Self {
        self.attributes.params.push((position, attribute.into()));
        self
    }

    /// The signature of such a function, for a call through a pointer. It is an error if an attribute does not suit.
    #[track_caller]
    pub fn signature(&self, ctx: &Context) -> Result<Signature, BuildError> {
        let mut data = SignatureData::new(ctx.intern_type(TypeData::Function {
            ret: self.ret,
            params: &self.params,
            variadic: self.variadic,
        }));
        data.convention = ctx.string(self.convention.keyword());
        let added = self.attributes.add_to(ctx, &mut data, self.params.len());
        if let Err(message) = added.and_then(|()| verify::check_signature(ctx, &data, self.ret, &self.params)) {
            return Err(BuildError::new(message));
        }
        Ok(ctx.intern_signature(data))
    }
}

impl Module {
    /// Declares a function with all that a [`Prototype`] says, or gives the one that has this name, type and convention
    /// already. That one keeps its attributes and its linkage.
    #[track_caller]
    pub fn declare(&mut self, name: &str, prototype: &Prototype) -> Result<Global, BuildError> {
        let ctx = &self.ctx;
        let signature = prototype.signature(ctx)?;
        if let Some(global) = ctx.lookup(name)
            && let Some(decl) = ctx.symbol(global).as_function()
        {
            let describe = |signature| {
                let data = ctx.signature(signature);
                format!("{} {}", ctx.text(data.convention), ctx.type_name(data.ty))
                    .trim_start()
                    .to_owned()
            };
            let (old, new) = (ctx.signature(decl.signature), ctx.signature(signature));
            if old.ty != new.ty || old.convention != new.convention {
                let (old, new) = (describe(decl.signature), describe(signature));
                return Err(BuildError::new(format!(
                    "@{name} is already declared as {old}, not {new}"
                )));
            }
            return Ok(global);
        }
        let mut symbol = Symbol::function(name, signature);
        symbol.linkage = prototype.linkage;
        symbol.address_space = ctx.layout().program_space();
        self.add_checked(symbol)
    }
}
