//! Signatures, which functions and call sites both have, and what is known about one call.

use super::attributes::CallPromises;
use super::{
    Align, Attr, AttrSet, Attributes, Constant, Context, Function, FunctionDecl, FunctionRules, Global, Inst,
    Intrinsic, IntrinsicFamily, MemoryEffects, ModRef, Str, Type, TypeAttr, TypeData, Value,
};

/// An interned [`SignatureData`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature(u32);

/// The type, calling convention and attributes of a function or a call site.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SignatureData {
    /// The function type.
    pub ty: Type,
    /// The calling convention as it is spelt, such as `fastcc` or `cc 10`; empty for C's.
    pub convention: Str,
    /// The attributes of the function or call.
    pub attrs: AttrSet,
    /// The attributes of the result.
    pub ret_attrs: AttrSet,
    /// The attributes of each argument; those beyond the end have none.
    pub param_attrs: Vec<AttrSet>,
    /// A call's operand bundles: the tag of each, and how many operands it has.
    pub bundles: Vec<(Str, u32)>,
}

impl SignatureData {
    /// The function type `ty` with C's convention and no attributes.
    pub fn new(ty: Type) -> Self {
        let (attrs, ret_attrs) = (AttrSet::EMPTY, AttrSet::EMPTY);
        Self {
            ty,
            convention: Str::EMPTY,
            attrs,
            ret_attrs,
            param_attrs: Vec::new(),
            bundles: Vec::new(),
        }
    }

    /// The attributes of the argument at `position`.
    #[inline]
    pub fn param(&self, position: usize) -> AttrSet {
        self.param_attrs.get(position).copied().unwrap_or_default()
    }

    /// Replaces the attributes of the argument at `position`.
    pub fn set_param(&mut self, position: usize, attrs: AttrSet) {
        self.param_attrs
            .resize(self.param_attrs.len().max(position + 1), AttrSet::EMPTY);
        self.param_attrs[position] = attrs;
    }
}

/// A signature, with what every question about a call needs of it.
#[derive(Clone)]
pub(super) struct SignatureEntry {
    data: SignatureData,
    promises: CallPromises,
    bundle_operand_count: u32,
    has_by_value: bool,
}

impl SignatureEntry {
    fn new(ctx: &Context, data: SignatureData) -> Self {
        let is_by_value = |&set: &AttrSet| ctx.attrs(set).typed(TypeAttr::ByVal).is_some();
        Self {
            promises: CallPromises::of(ctx.attrs(data.attrs)),
            bundle_operand_count: data
                .bundles
                .iter()
                .fold(0, |sum, &(_, count)| sum.saturating_add(count)),
            has_by_value: data.param_attrs.iter().any(is_by_value),
            data,
        }
    }
}

impl Context {
    /// The contents of a signature.
    #[inline]
    pub fn signature(&self, signature: Signature) -> &SignatureData {
        &self.signatures.get(signature.0).data
    }

    /// The handle for these contents.
    pub fn intern_signature(&self, mut data: SignatureData) -> Signature {
        while data.param_attrs.pop_if(|attrs| *attrs == AttrSet::EMPTY).is_some() {}
        let make = || SignatureEntry::new(self, data.clone());
        Signature(self.signatures.intern(&data, |entry| entry.data == data, make))
    }

    /// The signature of a C function with fixed parameters and no attributes.
    pub fn plain_signature(&self, ret: Type, params: &[Type]) -> Signature {
        self.intern_signature(SignatureData::new(self.function_type(ret, params)))
    }

    /// `signature` after `edit`.
    pub fn edit_signature(&self, signature: Signature, edit: impl FnOnce(&mut SignatureData)) -> Signature {
        let mut data = self.signature(signature).clone();
        edit(&mut data);
        if data == *self.signature(signature) {
            return signature;
        }
        self.intern_signature(data)
    }

    /// The result, the fixed parameters, and whether more arguments may follow.
    #[inline]
    pub fn signature_types(&self, signature: Signature) -> (Type, &[Type], bool) {
        match self.type_data(self.signature(signature).ty) {
            TypeData::Function { ret, params, variadic } => (ret, params, variadic),
            _ => (Type::VOID, &[], false),
        }
    }

    /// The signature for a call to a function that is declared with `declared`: all that the ABI needs, and no more.
    pub fn call_signature(&self, declared: Signature) -> Signature {
        self.edit_signature(declared, |data| {
            data.attrs = AttrSet::EMPTY;
            for set in data.param_attrs.iter_mut().chain([&mut data.ret_attrs]) {
                let by_value = self.attrs(*set).typed(TypeAttr::ByVal).is_some();
                *set = self.attrs_retaining(*set, |a| by_value || a.is_abi() && *a != Attr::ImmArg.into());
            }
        })
    }

    /// The signature of a call that stands for two, if they can be merged.
    pub(super) fn merge_signatures(&self, first: Signature, second: Signature) -> Option<Signature> {
        if first == second {
            return Some(first);
        }
        let (a, b) = (self.signature(first), self.signature(second));
        if (a.ty, a.convention, &a.bundles) != (b.ty, b.convention, &b.bundles) {
            return None;
        }
        let params = 0..a.param_attrs.len().max(b.param_attrs.len());
        Some(
            self.intern_signature(SignatureData {
                attrs: self.merge_attrs(a.attrs, b.attrs)?,
                ret_attrs: self.merge_attrs(a.ret_attrs, b.ret_attrs)?,
                param_attrs: params
                    .map(|i| self.merge_attrs(a.param(i), b.param(i)))
                    .collect::<Option<_>>()?,
                ..a.clone()
            }),
        )
    }
}

/// A `call`, `invoke` or `callbr`, with what its site and its callee's declaration promise together.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// What is called.
    pub callee: Value,
    /// The arguments.
    pub args: &'a [Value],
    /// The operands of all bundles.
    pub bundle_operands: &'a [Value],
    /// The site's signature.
    pub site: &'a SignatureData,
    /// The callee's signature, for a direct call of the right type.
    pub declared: Option<&'a SignatureData>,
    /// The intrinsic that is called.
    pub intrinsic: Option<Intrinsic>,
    /// How the callee is treated, if it is named `llvm.*` and is no known intrinsic.
    pub family: Option<IntrinsicFamily>,
    promises: CallPromises,
    has_by_value: bool,
    ctx: &'a Context,
}

impl Function {
    /// `inst` as a call, if it is one.
    #[inline(always)]
    pub fn call<'a>(&'a self, ctx: &'a Context, inst: Inst) -> Option<Call<'a>> {
        // Most instructions that are asked about are no calls, so only this test is inlined.
        self.op(inst).signature()?;
        self.call_outlined(ctx, inst)
    }

    #[inline(never)]
    fn call_outlined<'a>(&'a self, ctx: &'a Context, inst: Inst) -> Option<Call<'a>> {
        self.call_inline(ctx, inst)
    }

    /// [`Self::call`] for the commonest questions, which need only part of the answer.
    #[inline(always)]
    pub(super) fn call_inline<'a>(&'a self, ctx: &'a Context, inst: Inst) -> Option<Call<'a>> {
        let site = ctx.signatures.get(self.op(inst).signature()?.0);
        let (&callee, rest) = self.operands(inst).split_first()?;
        let (args, bundle_operands) = rest.split_at(rest.len().saturating_sub(site.bundle_operand_count as usize));
        let decl = callee.as_global().and_then(|global| ctx.symbol(global).as_function());
        let declared = decl
            .map(|decl| ctx.signatures.get(decl.signature.0))
            .filter(|declared| declared.data.ty == site.data.ty);
        let declared_promises = declared.map_or(CallPromises::NONE, |declared| declared.promises);
        Some(Call {
            callee,
            args,
            bundle_operands,
            site: &site.data,
            declared: declared.map(|declared| &declared.data),
            intrinsic: declared.and(decl).and_then(FunctionDecl::intrinsic),
            family: decl.and_then(FunctionDecl::intrinsic_family),
            promises: site.promises.with(declared_promises),
            has_by_value: site.has_by_value || declared.is_some_and(|declared| declared.has_by_value),
            ctx,
        })
    }

    /// The intrinsic that `inst` calls, if it calls one. Its arguments start at operand 1.
    #[inline(always)]
    pub fn intrinsic(&self, ctx: &Context, inst: Inst) -> Option<Intrinsic> {
        self.intrinsic_with(ctx, inst, self.op(inst).signature()?)
    }

    /// Whether `inst` calls a function. That is any call but of a known [`Intrinsic`], or of one that stands for an
    /// instruction of the machine, such as `llvm.x86.addcarry`.
    #[inline]
    pub fn calls_function(&self, ctx: &Context, inst: Inst) -> bool {
        if self.op(inst).signature().is_none() || self.intrinsic(ctx, inst).is_some() {
            return false;
        }
        let is_instruction = |callee| {
            let symbol = ctx.symbol(callee);
            let family = symbol.as_function().and_then(|decl| decl.intrinsic_family());
            family == Some(IntrinsicFamily::Described) && super::langref::is_machine_intrinsic(symbol.name())
        };
        !self.operand(inst, 0).as_global().is_some_and(is_instruction)
    }

    #[inline(never)]
    fn intrinsic_with(&self, ctx: &Context, inst: Inst, signature: Signature) -> Option<Intrinsic> {
        let decl = ctx.symbol(self.operands(inst).first()?.as_global()?).as_function()?;
        decl.intrinsic()
            .filter(|_| ctx.signature(decl.signature).ty == ctx.signature(signature).ty)
    }
}

impl<'a> Call<'a> {
    /// The function that is called directly, with the type that it was declared with.
    #[inline]
    pub fn direct_callee(&self) -> Option<Global> {
        self.declared.and(self.callee.as_global())
    }

    #[inline]
    fn both(&self, pick: impl Fn(&SignatureData) -> AttrSet) -> [&'a Attributes; 2] {
        [
            self.ctx.attrs(pick(self.site)),
            self.ctx.attrs(self.declared.map_or(AttrSet::EMPTY, pick)),
        ]
    }

    /// The function attributes of the site and of the callee.
    #[inline]
    pub fn attrs(&self) -> [&'a Attributes; 2] {
        self.both(|signature| signature.attrs)
    }

    /// The attributes of the result, at the site and on the callee.
    pub fn ret_attrs(&self) -> [&'a Attributes; 2] {
        self.both(|signature| signature.ret_attrs)
    }

    /// The attributes of an argument, at the site and on the callee.
    #[inline]
    pub fn param_attrs(&self, position: usize) -> [&'a Attributes; 2] {
        self.both(|signature| signature.param(position))
    }

    /// Whether the site or the callee has this function attribute.
    #[inline]
    pub fn has(&self, flag: Attr) -> bool {
        self.promises.has(flag)
    }

    /// Whether the result has this attribute.
    pub fn ret_has(&self, flag: Attr) -> bool {
        self.ret_attrs().iter().any(|attrs| attrs.has(flag))
    }

    /// Whether an argument has this attribute.
    pub fn param_has(&self, position: usize, flag: Attr) -> bool {
        self.param_attrs(position).iter().any(|attrs| attrs.has(flag))
    }

    /// The greater of the alignments that the site and the callee promise for an argument.
    pub fn param_align(&self, position: usize) -> Option<Align> {
        self.param_attrs(position)
            .iter()
            .filter_map(|attrs| attrs.align())
            .max()
    }

    /// The type that is copied for an argument that is passed `byval`.
    #[inline]
    pub fn by_value(&self, position: usize) -> Option<Type> {
        if !self.has_by_value {
            return None;
        }
        self.param_attrs(position)
            .iter()
            .find_map(|attrs| attrs.typed(TypeAttr::ByVal))
    }

    /// Whether the callee keeps nothing of a pointer argument, not even in its result.
    pub fn no_capture(&self, position: usize) -> bool {
        // Some intrinsics, such as `llvm.coro.promise`, give an address within an argument that they claim not to keep.
        if self.family.is_some() && self.may_give_pointer() {
            return false;
        }
        self.param_attrs(position).iter().any(|attrs| attrs.no_capture()) || self.by_value(position).is_some()
    }

    fn may_give_pointer(&self) -> bool {
        let TypeData::Function { ret, .. } = self.ctx.type_data(self.site.ty) else {
            return true;
        };
        ret.is_aggregate() || ret == Type::TOKEN || self.ctx.scalar_type(ret).is_ptr()
    }

    /// Whether the callee is inline assembly.
    pub fn is_assembly(&self) -> bool {
        matches!(self.ctx.constant(self.callee), Some(Constant::InlineAsm(_)))
    }

    /// Whether this suspends or ends the coroutine that makes the call.
    #[inline]
    pub fn is_suspension(&self) -> bool {
        self.family == Some(IntrinsicFamily::Suspension)
    }

    /// Whether memory that existed before the call may be gone after it, by its own doing or by another thread's.
    pub fn may_free(&self) -> bool {
        if let Some(intrinsic) = self.intrinsic {
            return intrinsic == Intrinsic::StackRestore;
        }
        let is_harmless = self.has(Attr::NoFree) && self.has(Attr::NoSync) && !self.has(Attr::ReturnsTwice);
        !is_harmless && self.memory().overall().writes()
    }

    /// What the call may do through one pointer argument, by that argument's attributes.
    pub fn param_access(&self, position: usize) -> ModRef {
        if self.by_value(position).is_some() {
            return ModRef::READ;
        }
        let allowed = |flag, access| {
            if self.param_has(position, flag) {
                access
            } else {
                ModRef::all()
            }
        };
        allowed(Attr::ReadNone, ModRef::empty())
            & allowed(Attr::ReadOnly, ModRef::READ)
            & allowed(Attr::WriteOnly, ModRef::WRITE)
    }

    /// Whether this is inline assembly marked `sideeffect`, or a volatile access by an intrinsic.
    #[inline]
    pub fn is_volatile(&self) -> bool {
        match self.intrinsic {
            Some(intrinsic) => intrinsic.is_memory_transfer_or_set() && self.args.get(3) != Some(&Value::FALSE),
            // The flag is an `i1` wherever an intrinsic has one, so any that is set may be it.
            None if self.family.is_some() => {
                self.args.contains(&Value::TRUE) && self.promises.memory != MemoryEffects::NONE
            }
            None => matches!(self.ctx.constant(self.callee), Some(Constant::InlineAsm(asm)) if asm.side_effects),
        }
    }

    /// What the call may do to memory, the copying of `byval` arguments included.
    #[inline(always)]
    pub fn memory(&self) -> MemoryEffects {
        let has_bundles = !self.site.bundles.is_empty() && self.intrinsic != Some(Intrinsic::Assume);
        let memory = self.promises.memory;
        if has_bundles || memory == MemoryEffects::ANY || self.is_volatile() {
            return MemoryEffects::ANY;
        }
        // Other code runs before these return, or a hook that is yet to be added does.
        if self.is_suspension() || self.has(Attr::ReturnsTwice) || self.promises.rules.contains(FunctionRules::HOOKED) {
            return MemoryEffects::ANY;
        }
        if self.has_by_value && self.intrinsic.is_none() {
            memory | MemoryEffects::only(super::MemoryKind::Argument, ModRef::READ)
        } else {
            memory
        }
    }
}
