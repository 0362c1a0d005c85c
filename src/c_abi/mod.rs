//! Calling C, and being called by it: System V x86-64 and AAPCS64.
//!
//! LLVM's IR leaves half of a C calling convention to the front end: which structures travel in which registers, and
//! which integers are extended. A [`CFunction`] does that half, from a signature in C's terms.
//!
//! ```
//! use swpp_midend::c_abi::{CFunction, CType};
//! use swpp_midend::ir::{Module, Type, builder::FunctionBuilder};
//!
//! // int area(struct { int width, height; } size);
//! let mut module = Module::for_triple("x86_64-unknown-linux-gnu");
//! let size = CType::structure([CType::I32, CType::I32]);
//! let signature = CFunction::new(&module.ctx, CType::I32, &[size.clone()])?;
//! let area = signature.declare(&mut module, "area")?;
//!
//! let square = module.declare_function("square", Type::I32, &[Type::I32])?;
//! let mut b = FunctionBuilder::new(&mut module, square)?;
//! let (side, slot) = (b.param(0), size.slot(&mut b));
//! for offset in size.field_offsets() {
//!     let field = b.offset_address(slot, offset);
//!     b.store(side, field);
//! }
//! let result = signature.call(&mut b, area, &[slot]);
//! b.ret(result);
//! b.finish()?;
//! assert!(module.to_string().contains("declare i32 @area(i64)"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! On the front end's side, a scalar or a vector is a value, and `bool` is an `i1`. A structure, a union or a complex
//! number is the address of its bytes.

mod aapcs64;
mod code;
mod passing;
mod system_v;
mod types;

pub use types::{CType, Record};

use crate::ir::builder::{BuildError, Prototype};
use crate::ir::{Attr, Attribute, Context, Global, Module, Type, TypeAttr};
use passing::{Machine, Passed, Passing};

/// A C function's signature, and how a machine passes each part of it. It belongs to the module that it was made for.
#[derive(Clone, Debug)]
pub struct CFunction {
    result: Passed,
    params: Vec<Passed>,
    /// How many of the parameters come before `...`; none if there is no `...`.
    fixed: Option<usize>,
}

impl CFunction {
    /// A function with these types, on the machine of the module's triple. It is an error if that machine has another
    /// convention, as Windows and Apple's AArch64 do, or if C cannot pass one of the types.
    #[track_caller]
    pub fn new(ctx: &Context, result: CType, params: &[CType]) -> Result<Self, BuildError> {
        Self::lower(ctx, result, params.to_vec(), None)
    }

    /// One call of a function that takes `fixed` and then `...`, with `further` arguments there. Those are promoted, as
    /// in C.
    #[track_caller]
    pub fn variadic(ctx: &Context, result: CType, fixed: &[CType], further: &[CType]) -> Result<Self, BuildError> {
        Self::lower(ctx, result, [fixed, further].concat(), Some(fixed.len()))
    }

    #[track_caller]
    fn lower(ctx: &Context, result: CType, params: Vec<CType>, fixed: Option<usize>) -> Result<Self, BuildError> {
        let Some(machine) = Machine::of(&ctx.triple) else {
            let triple = &ctx.triple;
            return Err(BuildError::new(format!(
                "the C convention of \"{triple}\" is not known: only System V x86-64 and AAPCS64 are"
            )));
        };
        if let Err(message) = types::check_signature(&result, &params) {
            return Err(BuildError::new(message));
        }
        let is_further = |position| fixed.is_some_and(|fixed| position >= fixed);
        let promote = |(position, ty): (usize, &CType)| {
            if is_further(position) {
                ty.promoted()
            } else {
                ty.clone()
            }
        };
        let promoted: Vec<CType> = params.iter().enumerate().map(promote).collect();
        let (passing, passings) = match machine {
            Machine::X86_64 => system_v::classify(ctx, &result, &promoted),
            Machine::AArch64 => aapcs64::classify(ctx, &result, &promoted),
        };
        Ok(Self {
            result: Passed { ty: result, passing },
            params: params
                .into_iter()
                .zip(passings)
                .map(|(ty, passing)| Passed { ty, passing })
                .collect(),
            fixed,
        })
    }

    /// The function's type and attributes in the IR. Add any others, and declare it with [`Module::declare`].
    pub fn prototype(&self, ctx: &Context) -> Prototype {
        let fixed = &self.params[..self.fixed.unwrap_or(self.params.len())];
        let params = self.ir_params(ctx, fixed);
        let types: Vec<Type> = params.iter().map(|param| param.ty).collect();
        let mut prototype = Prototype::new(self.result.passing.result_type(ctx), &types);
        if let Passing::Scalar {
            extension: Some(extension),
            ..
        } = self.result.passing
        {
            prototype = prototype.result_attr(extension);
        }
        for (position, param) in params.into_iter().enumerate() {
            for attribute in param.attributes {
                prototype = prototype.param_attr(position, attribute);
            }
        }
        if self.fixed.is_some() {
            prototype.variadic()
        } else {
            prototype
        }
    }

    /// Declares an external function with this signature, to call or to give a body.
    #[track_caller]
    pub fn declare(&self, module: &mut Module, name: &str) -> Result<Global, BuildError> {
        module.declare(name, &self.prototype(&module.ctx))
    }

    /// The parameters in the IR: the address for the result if there is one, and then those for `params`.
    fn ir_params(&self, ctx: &Context, params: &[Passed]) -> Vec<IrParam> {
        let memory = |kind, ty: &CType| Attribute::Typed(kind, ctx.array_type(Type::I8, ty.size()));
        let mut all = Vec::new();
        let mut push = |ty, attributes| all.push(IrParam { ty, attributes });
        if self.result.passing == Passing::Reference {
            let ty = &self.result.ty;
            push(
                Type::PTR,
                vec![
                    memory(TypeAttr::StructRet, ty),
                    Attribute::Align(ty.align()),
                    Attr::NoAlias.into(),
                ],
            );
        }
        for param in params {
            match &param.passing {
                Passing::Nothing => {}
                Passing::Scalar { ty, extension } => push(*ty, extension.map(Attribute::Flag).into_iter().collect()),
                Passing::Pieces { pieces, stack_align } => {
                    let aligned = stack_align.map(|bytes| Attribute::Other(format!("alignstack({bytes})").into()));
                    for piece in pieces {
                        push(piece.ty, aligned.iter().cloned().collect());
                    }
                }
                Passing::Stack(align) => push(
                    Type::PTR,
                    vec![memory(TypeAttr::ByVal, &param.ty), Attribute::Align(*align)],
                ),
                Passing::Reference => push(Type::PTR, Vec::new()),
            }
        }
        all
    }
}

struct IrParam {
    ty: Type,
    attributes: Vec<Attribute>,
}
