//! The small part of LLVM 15, with typed pointers, that the SWPP machine's back end reads.
//!
//! A slot or a global points to what it holds, an `inttoptr` to the one type that all its users access, and any other
//! pointer to `i8`. A use that needs another type gets a `bitcast`; nothing else is added. Flags, attributes,
//! alignments and metadata are left out, and all names within functions are new.

use cranelift_entity::SecondaryMap;

use super::{Locals, Names};
use crate::ir::spelling::{Spell, into_text};
use crate::ir::{
    Block, CastOp, Constant, Context, Function, Global, Inst, Module, Op, SymbolKind, Type, Value, ValueKind,
};

/// The text, or what the dialect cannot say.
pub(super) fn print(module: &Module) -> Result<String, String> {
    let (ctx, mut out) = (&module.ctx, String::new());
    for global in super::names::in_text_order(ctx) {
        let (symbol, name) = (ctx.symbol(global), global_name(ctx, global));
        match (&symbol.kind, module.bodies.get(global)) {
            (SymbolKind::Variable(variable), _) if variable.init.is_none_or(|init| ctx.is_zero(init)) => {
                out += &format!("{name} = external global {}\n", type_name(ctx, variable.ty));
            }
            (SymbolKind::Function(_), None) if symbol.name().starts_with("llvm.") => {}
            (SymbolKind::Function(_), None) => out += &format!("\ndeclare {}\n", prototype(ctx, global)),
            (SymbolKind::Function(_), Some(func)) => {
                out += &format!(
                    "\ndefine {} {{\n{}}}\n",
                    prototype(ctx, global),
                    Body::print(ctx, func)?
                );
            }
            _ => {
                return Err(format!(
                    "{name} is an alias or has an initialiser, which this dialect cannot say"
                ));
            }
        }
    }
    Ok(out)
}

fn type_name(ctx: &Context, ty: Type) -> String {
    ctx.type_name(ty).replace("ptr", "i8*")
}

fn global_name(ctx: &Context, global: Global) -> String {
    let mut name = Vec::new();
    name.text("@").name(ctx.symbol(global).name().as_bytes());
    into_text(name)
}

/// What a function's pointer parameters point to: `aload_iN` takes the address of its result, any other bytes.
fn parameter_pointee(ctx: &Context, function: Global) -> Type {
    match ctx.symbol(function).name() {
        "aload_i8" | "aload_i16" | "aload_i32" | "aload_i64" => ctx.signature_types(ctx.function_signature(function)).0,
        _ => Type::I8,
    }
}

fn prototype(ctx: &Context, function: Global) -> String {
    let (ret, params, _) = ctx.signature_types(ctx.function_signature(function));
    let pointer = type_name(ctx, parameter_pointee(ctx, function)) + "*";
    let param = |(position, &ty): (usize, &Type)| {
        format!(
            "{} %a{position}",
            if ty.is_ptr() {
                pointer.clone()
            } else {
                type_name(ctx, ty)
            }
        )
    };
    let params: Vec<_> = params.iter().enumerate().map(param).collect();
    format!(
        "{} {}({})",
        type_name(ctx, ret),
        global_name(ctx, function),
        params.join(", ")
    )
}

struct Body<'a> {
    ctx: &'a Context,
    func: &'a Function,
    /// What each `inttoptr` points to.
    pointees: SecondaryMap<Inst, Option<Type>>,
    casts: usize,
    out: String,
}

impl<'a> Body<'a> {
    fn print(ctx: &'a Context, func: &'a Function) -> Result<String, String> {
        let mut body = Self {
            ctx,
            func,
            pointees: SecondaryMap::new(),
            casts: 0,
            out: String::new(),
        };
        for inst in func
            .all_insts()
            .filter(|&inst| func.op(inst) == Op::Cast(CastOp::IntToPtr))
        {
            let mut wanted = func.uses(inst).map(|site| body.wanted_pointee(site.user, site.index));
            let first = wanted.next();
            body.pointees[inst] = first.filter(|&first| wanted.all(|other| other == first));
        }
        let locals = Locals::new(func);
        for block in func.blocks() {
            body.out += &format!("b{}:\n", block.as_u32());
            let edge_order = locals.edge_order(func, block);
            for inst in func.insts(block) {
                let line = body.instruction(inst, &edge_order).ok_or_else(|| {
                    format!(
                        "@{}: this dialect cannot say `{}`",
                        func.name(ctx),
                        Names::new(ctx, func).inst(inst)
                    )
                })?;
                let result = if func.ty(inst) == Type::VOID {
                    String::new()
                } else {
                    format!("%v{} = ", inst.as_u32())
                };
                body.out += &format!("  {result}{line}\n");
            }
        }
        Ok(body.out)
    }

    fn pointee(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Global(global) => self
                .ctx
                .symbol(global)
                .as_variable()
                .map_or(Type::I8, |variable| variable.ty),
            ValueKind::Inst(inst) if let Op::Alloca { ty, .. } = self.func.op(inst) => ty,
            ValueKind::Inst(inst) => self.pointees[inst].unwrap_or(Type::I8),
            _ => Type::I8,
        }
    }

    /// What an operand that is a pointer must point to.
    fn wanted_pointee(&self, user: Inst, index: usize) -> Type {
        let (ctx, func) = (self.ctx, self.func);
        match (func.op(user), index) {
            (Op::Load(_), _) => func.ty(user),
            (Op::Store(_), 1) => func.type_of(ctx, func.operand(user, 0)),
            (Op::Cast(CastOp::PtrToInt), _) => self.pointee(func.operand(user, 0)),
            _ => func
                .call(ctx, user)
                .and_then(|call| call.direct_callee())
                .map_or(Type::I8, |f| parameter_pointee(ctx, f)),
        }
    }

    fn type_with(&self, ty: Type, pointee: Type) -> String {
        if ty.is_ptr() {
            type_name(self.ctx, pointee) + "*"
        } else {
            type_name(self.ctx, ty)
        }
    }

    /// The type and the spelling of a value, which if it is a pointer is made to point to `pointee`.
    fn value(&mut self, value: Value, pointee: Type) -> Option<(String, String)> {
        let (ctx, ty) = (self.ctx, self.func.type_of(self.ctx, value));
        let (own, wanted) = (self.type_with(ty, self.pointee(value)), self.type_with(ty, pointee));
        let text = match (value.kind(), ctx.constant(value)) {
            _ if !ty.is_int() && ty != Type::PTR => return None,
            (ValueKind::Inst(inst), _) => format!("%v{}", inst.as_u32()),
            (ValueKind::Arg(position), _) => format!("%a{position}"),
            (ValueKind::Global(global), _) => {
                let name = ctx.symbol(global).as_variable().map(|_| global_name(ctx, global))?;
                if own == wanted {
                    name
                } else {
                    format!("bitcast ({own} {name} to {wanted})")
                }
            }
            (_, Some(Constant::Int(int))) if int.width() == 1 => (int.unsigned() == 1).to_string(),
            (_, Some(Constant::Int(int))) => int.signed().to_string(),
            (_, Some(Constant::Zero(_))) => "null".to_owned(),
            (_, Some(Constant::Undef(_) | Constant::Poison(_))) => "undef".to_owned(),
            (
                _,
                Some(Constant::Expr {
                    op: Op::Cast(op),
                    operands: &[inner],
                    ..
                }),
            ) if inner.as_global().is_some() || ctx.as_int(inner).is_some() => {
                let (from, inner) = self.value(inner, self.pointee(inner))?;
                format!("{op} ({from} {inner} to {wanted})")
            }
            _ => return None,
        };
        if value.is_constant() || own == wanted {
            return Some((wanted, text));
        }
        self.casts += 1;
        self.out += &format!("  %c{} = bitcast {own} {text} to {wanted}\n", self.casts);
        Some((wanted, format!("%c{}", self.casts)))
    }

    fn instruction(&mut self, inst: Inst, edge_order: &[usize]) -> Option<String> {
        let (ctx, func, casts) = (self.ctx, self.func, self.casts);
        let (op, block) = (func.op(inst), func.block_of(inst));
        let ty = self.type_with(func.ty(inst), self.pointee(inst.into()));
        let operands = func
            .operands(inst)
            .iter()
            .enumerate()
            .skip(usize::from(matches!(op, Op::Call(..))));
        let operands: Vec<_> = operands
            .map(|(index, &value)| self.value(value, self.wanted_pointee(inst, index)))
            .collect::<Option<_>>()?;
        let typed: Vec<_> = operands.iter().map(|(ty, text)| format!("{ty} {text}")).collect();
        let label = |block: &Block| format!("label %b{}", block.as_u32());
        let succs = || func.succs(block).iter().map(label);
        Some(match op {
            Op::Binary(op) => format!("{op} {}, {}", typed[0], operands[1].1),
            Op::ICmp(predicate) => format!("icmp {predicate} {}, {}", typed[0], operands[1].1),
            Op::Cast(op) => format!("{op} {} to {ty}", typed[0]),
            Op::Alloca { ty, .. } if ctx.as_u64(func.operand(inst, 0)) == Some(1) => {
                format!("alloca {}", type_name(ctx, ty))
            }
            Op::Load(_) => format!("load {ty}, {}", typed[0]),
            Op::Store(_) | Op::Select => format!("{} {}", op.mnemonic(), typed.join(", ")),
            Op::Call(..) => {
                let callee = func
                    .call(ctx, inst)?
                    .direct_callee()
                    .filter(|&f| !ctx.symbol(f).name().starts_with("llvm."))?;
                format!("call {ty} {}({})", global_name(ctx, callee), typed.join(", "))
            }
            // No cast can stand before a phi.
            Op::Phi if casts == self.casts => {
                let edge =
                    |&index: &usize| format!("[ {}, %b{} ]", operands[index].1, func.preds(block)[index].as_u32());
                format!(
                    "phi {ty} {}",
                    edge_order.iter().map(edge).collect::<Vec<_>>().join(", ")
                )
            }
            Op::Return => format!("ret {}", typed.first().map_or("void", String::as_str)),
            Op::Jump | Op::Branch => format!("br {}", typed.into_iter().chain(succs()).collect::<Vec<_>>().join(", ")),
            Op::Switch => {
                let arms: Vec<_> = typed
                    .iter()
                    .zip(succs())
                    .map(|(case, target)| format!("{case}, {target}"))
                    .collect();
                format!("switch {} [ {} ]", arms[0], arms[1..].join(" "))
            }
            Op::Unreachable => "unreachable".to_owned(),
            _ => return None,
        })
    }
}
