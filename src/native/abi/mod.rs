//! Where arguments and results are passed: System V, Win64 and AAPCS64, as LLVM applies them to the types of the IR.
//!
//! Cranelift's own assignment differs from LLVM's once the registers run short, so every place is chosen here, and
//! Cranelift is given a signature of single registers and stack words that leaves it no choice. As in LLVM, it is for
//! the front end to turn a C structure into the right types.

mod assign;
mod convention;
mod leaves;

use smallvec::SmallVec;

use self::assign::{Assigner, Taken, find, has};
pub(super) use self::assign::{ByValue, Extension, Passed};
pub(super) use self::convention::{Convention, has_own_convention};
use self::leaves::Cutter;
pub(super) use self::leaves::{Leaf, Place};
use super::error::{Supported, unsupported};
use super::machine::{Format, Machine};
use crate::ir::{Attr, AttrSet, Attributes, Call, Context, Function, Global, SignatureData, Type, TypeAttr, TypeData};

pub(super) struct Abi {
    pub convention: Convention,
    pub args: SmallVec<[Passed; 4]>,
    /// The result. Its leaves have no places if it is returned in memory.
    pub result: Passed,
    /// Where the address of a result that the registers cannot hold is passed.
    pub result_address: Option<Place>,
    /// The `sret` argument that the callee must also return.
    pub returned_argument: Option<usize>,
    pub is_variadic: bool,
    pub taken: Taken,
}

/// A signature, as one side of a call sees it.
#[derive(Clone, Copy)]
struct Side<'a> {
    site: &'a SignatureData,
    /// The callee's own signature, whose attributes count whether or not the site repeats them.
    declared: &'a SignatureData,
    /// The attributes of the function whose code is being made.
    compiled: &'a Attributes,
    is_private: bool,
}

impl Abi {
    pub fn of_definition(ctx: &Context, machine: Machine, function: Global) -> Supported<Self> {
        Self::of_function(ctx, machine, function, ctx.symbol(function).linkage.is_local())
    }

    /// Refuses to give away the address of a function that only direct calls know how to call.
    pub fn check_address_use(ctx: &Context, machine: Machine, global: Global) -> Supported<()> {
        let symbol = ctx.symbol(global);
        if symbol.as_function().is_some() && symbol.linkage.is_local() {
            Self::of_function(ctx, machine, global, false)?;
        }
        Ok(())
    }

    fn of_function(ctx: &Context, machine: Machine, function: Global, is_private: bool) -> Supported<Self> {
        let signature = ctx.function_signature(function);
        let side = Side {
            site: ctx.signature(signature),
            declared: ctx.signature(signature),
            compiled: ctx.function_attrs(function),
            is_private,
        };
        Self::new(ctx, machine, side, ctx.signature_types(signature).1)
    }

    pub fn of_call(ctx: &Context, machine: Machine, caller: &Function, call: &Call<'_>) -> Supported<Self> {
        let private_callee = call
            .direct_callee()
            .filter(|&callee| ctx.symbol(callee).linkage.is_local());
        let side = Side {
            site: call.site,
            declared: call.declared.unwrap_or(call.site),
            compiled: ctx.function_attrs(private_callee.unwrap_or(caller.global())),
            is_private: private_callee.is_some(),
        };
        let types: SmallVec<[Type; 8]> = call.args.iter().map(|&arg| caller.type_of(ctx, arg)).collect();
        Self::new(ctx, machine, side, &types)
    }

    /// A function of the C library or of the compiler's support library.
    pub fn of_routine(ctx: &Context, machine: Machine, result: Type, params: &[Type]) -> Supported<Self> {
        let signature = ctx.signature(ctx.plain_signature(result, params));
        let side = Side {
            site: signature,
            declared: signature,
            compiled: ctx.attrs(AttrSet::EMPTY),
            is_private: false,
        };
        Self::new(ctx, machine, side, params)
    }

    /// `types` are those of all the arguments, the variadic ones included.
    fn new(ctx: &Context, machine: Machine, side: Side<'_>, types: &[Type]) -> Supported<Self> {
        let TypeData::Function { ret, params, variadic } = ctx.type_data(side.site.ty) else {
            return unsupported("a call without a function type");
        };
        let keyword = ctx.text(side.declared.convention);
        let convention = match Convention::from_keyword(machine, &keyword) {
            Some(convention) => convention,
            None if side.is_private => Convention::of_c(machine),
            None => return unsupported(format_args!("the calling convention `{keyword}`")),
        };
        let is_windows_on_arm = convention == Convention::Aapcs && machine.format == Format::Coff;
        if variadic && (convention == Convention::Tail || is_windows_on_arm) {
            return unsupported("variadic arguments with this calling convention");
        }
        if !side.is_private && side.compiled.pair("use-soft-float") == Some("true") {
            return unsupported("the soft-float calling convention");
        }
        let mut assigner = Assigner {
            cutter: Cutter {
                ctx,
                convention,
                compiled: side.compiled,
                is_private: side.is_private,
            },
            taken: Taken::default(),
        };

        let mut result = assigner.cut(ret, [side.site.ret_attrs, side.declared.ret_attrs])?;
        let mut result_address = None;
        if !assigner.assign_result(&mut result.leaves)? {
            result_address = Some(assigner.result_address_place());
        }

        let mut args = SmallVec::new();
        let mut returned_argument = None;
        for (position, &ty) in types.iter().enumerate() {
            let attrs = [side.site.param(position), side.declared.param(position)];
            let is_sret = ret == Type::VOID && find(ctx, attrs, |attrs| attrs.typed(TypeAttr::StructRet)).is_some();
            let mut arg = assigner.cut(ty, attrs)?;
            if is_sret && convention.is_aarch64() && !(is_windows_on_arm && has(ctx, attrs, Attr::InReg)) {
                arg.leaves[0].places.push(Place::ResultRegister);
            } else {
                assigner.assign_argument(&mut arg, attrs, position >= params.len())?;
            }
            if is_sret && matches!(convention, Convention::SystemV | Convention::Win64) {
                returned_argument = Some(position);
            }
            args.push(arg);
        }
        Ok(Self {
            convention,
            args,
            result,
            result_address,
            returned_argument,
            is_variadic: variadic,
            taken: assigner.taken,
        })
    }
}
