//! The small part of LLVM 15, with typed pointers, that the SWPP machine's back end reads. The module has been
//! [rewritten](super::older) for that version already.
//!
//! A slot or a global points to what it holds, an `inttoptr` to the one type that all its users access, and any other
//! pointer to `i8`. A use that needs another type gets a `bitcast`; nothing else is added. Flags, attributes,
//! alignments and metadata are left out, and all names within functions are new.

use cranelift_entity::SecondaryMap;

use super::{Locals, Names};
use crate::ir::spelling::{Spell, into_text};
use crate::ir::{CastOp, Constant, Context, Function, Global, Inst, Module, Op, SymbolKind, Type, Value, ValueKind};

/// The text, or what the dialect cannot say.
pub(super) fn print(module: &Module) -> Result<String, String> {
    let ctx = &module.ctx;
    let mut out = String::new();
    for global in super::names::in_text_order(ctx) {
        let symbol = ctx.symbol(global);
        let name = global_name(ctx, global);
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
    let (ret, _, _) = ctx.signature_types(ctx.function_signature(function));
    match ctx.symbol(function).name() {
        "aload_i8" | "aload_i16" | "aload_i32" | "aload_i64" => ret,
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

/// An operand as it is spelt. It displays with its type.
struct Operand {
    ty: String,
    text: String,
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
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
        body.choose_pointees();
        let locals = Locals::new(func);
        for block in func.blocks() {
            body.out += &format!("b{}:\n", block.as_u32());
            let edge_order = locals.edge_order(func, block);
            for inst in func.insts(block) {
                let Some(line) = body.instruction(inst, &edge_order) else {
                    let spelt = Names::new(ctx, func).inst(inst);
                    return Err(format!("@{}: this dialect cannot say `{spelt}`", func.name(ctx)));
                };
                body.out += &match func.ty(inst) {
                    Type::VOID => format!("  {line}\n"),
                    _ => format!("  %v{} = {line}\n", inst.as_u32()),
                };
            }
        }
        Ok(body.out)
    }

    /// Lets each `inttoptr` point to the type that its users want, where they agree.
    fn choose_pointees(&mut self) {
        let func = self.func;
        for inst in func
            .all_insts()
            .filter(|&inst| func.op(inst) == Op::Cast(CastOp::IntToPtr))
        {
            let mut wanted: Vec<Type> = func
                .uses(inst)
                .map(|site| self.wanted_pointee(site.user, site.index))
                .collect();
            wanted.dedup();
            if let [only] = wanted[..] {
                self.pointees[inst] = Some(only);
            }
        }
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

    /// A value, which if it is a pointer is made to point to `pointee`. None if the dialect cannot say it.
    fn operand(&mut self, value: Value, pointee: Type) -> Option<Operand> {
        let ty = self.func.type_of(self.ctx, value);
        if !ty.is_int() && ty != Type::PTR {
            return None;
        }
        let own = self.type_with(ty, self.pointee(value));
        let wanted = self.type_with(ty, pointee);
        let name = match value.kind() {
            ValueKind::Inst(inst) => format!("%v{}", inst.as_u32()),
            ValueKind::Arg(position) => format!("%a{position}"),
            ValueKind::Global(global) if self.ctx.symbol(global).as_variable().is_some() => {
                global_name(self.ctx, global)
            }
            ValueKind::Global(_) => return None,
            ValueKind::Constant => {
                let text = self.constant(value, &wanted)?;
                return Some(Operand { ty: wanted, text });
            }
        };
        let text = if own == wanted {
            name
        } else if value.is_constant() {
            format!("bitcast ({own} {name} to {wanted})")
        } else {
            self.casts += 1;
            self.out += &format!("  %c{} = bitcast {own} {name} to {wanted}\n", self.casts);
            format!("%c{}", self.casts)
        };
        Some(Operand { ty: wanted, text })
    }

    /// A constant as one of type `ty`.
    fn constant(&mut self, value: Value, ty: &str) -> Option<String> {
        let ctx = self.ctx;
        Some(match ctx.constant(value)? {
            Constant::Int(int) if int.width() == 1 => (int.unsigned() == 1).to_string(),
            Constant::Int(int) => int.signed().to_string(),
            Constant::Zero(_) => "null".to_owned(),
            Constant::Undef(_) | Constant::Poison(_) => "undef".to_owned(),
            Constant::Expr {
                op: Op::Cast(op),
                operands: &[inner],
                ..
            } if inner.as_global().is_some() || ctx.as_int(inner).is_some() => {
                format!("{op} ({} to {ty})", self.operand(inner, self.pointee(inner))?)
            }
            _ => return None,
        })
    }

    /// The operands of an instruction, without a call's callee. The casts that they need are written first.
    fn operands(&mut self, inst: Inst) -> Option<Vec<Operand>> {
        let func = self.func;
        let first = usize::from(matches!(func.op(inst), Op::Call(..)));
        let mut operands = Vec::new();
        for (index, &value) in func.operands(inst).iter().enumerate().skip(first) {
            operands.push(self.operand(value, self.wanted_pointee(inst, index))?);
        }
        Some(operands)
    }

    fn instruction(&mut self, inst: Inst, edge_order: &[usize]) -> Option<String> {
        let Self {
            ctx,
            func,
            casts: casts_before,
            ..
        } = *self;
        let op = func.op(inst);
        let block = func.block_of(inst);
        let ty = self.type_with(func.ty(inst), self.pointee(inst.into()));
        let operands = self.operands(inst)?;
        let typed: Vec<String> = operands.iter().map(Operand::to_string).collect();
        let succs = || {
            func.succs(block)
                .iter()
                .map(|succ| format!("label %b{}", succ.as_u32()))
        };
        Some(match op {
            Op::Binary(op) => format!("{op} {}, {}", operands[0], operands[1].text),
            Op::ICmp(predicate) => format!("icmp {predicate} {}, {}", operands[0], operands[1].text),
            Op::Cast(op) => format!("{op} {} to {ty}", operands[0]),
            Op::Alloca { ty, .. } if ctx.as_u64(func.operand(inst, 0)) == Some(1) => {
                format!("alloca {}", type_name(ctx, ty))
            }
            Op::Load(_) => format!("load {ty}, {}", operands[0]),
            Op::Store(_) | Op::Select => format!("{} {}", op.mnemonic(), typed.join(", ")),
            Op::Call(..) => {
                let callee = func.call(ctx, inst)?.direct_callee()?;
                if ctx.symbol(callee).name().starts_with("llvm.") {
                    return None;
                }
                format!("call {ty} {}({})", global_name(ctx, callee), typed.join(", "))
            }
            // No cast can stand before a phi.
            Op::Phi if self.casts == casts_before => {
                let edge =
                    |&index: &usize| format!("[ {}, %b{} ]", operands[index].text, func.preds(block)[index].as_u32());
                let edges: Vec<String> = edge_order.iter().map(edge).collect();
                format!("phi {ty} {}", edges.join(", "))
            }
            Op::Return => format!("ret {}", typed.first().map_or("void", String::as_str)),
            Op::Jump | Op::Branch => {
                let parts: Vec<String> = typed.into_iter().chain(succs()).collect();
                format!("br {}", parts.join(", "))
            }
            Op::Switch => {
                let arms: Vec<String> = typed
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
