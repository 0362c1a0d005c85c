//! Building IR from a front end, with no knowledge of SSA.
//!
//! A [`FunctionBuilder`] has [`Var`]iables that can be set and read anywhere, and makes the phis for them when the
//! function is finished. Blocks may be filled in any order, and none needs sealing. No method panics or returns an
//! error on the way: [`FunctionBuilder::finish`] reports every mistake, each with the line of the call that made it.
//!
//! ```
//! use swpp_midend::ir::{IntPredicate, Module, Type, builder::FunctionBuilder};
//!
//! let mut module = Module::new();
//! let abs = module.declare_function("abs", Type::I32, &[Type::I32])?;
//! let mut b = FunctionBuilder::new(&mut module, abs)?;
//! let (x, zero) = (b.param(0), b.int(Type::I32, 0));
//! let result = b.variable("result", x);
//! let negative = b.icmp(IntPredicate::Slt, x, zero);
//! b.if_then(negative, |b| {
//!     let negated = b.sub(zero, x);
//!     b.set(result, negated);
//! });
//! let value = b.get(result);
//! b.ret(value);
//! b.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod control;
pub mod debug;
mod declare;
mod hints;
mod instructions;
mod memory;
mod promises;
mod prototype;
mod variables;
mod vectors;

use std::fmt;
use std::panic::Location;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;

pub use calls::CallSite;
pub use control::{If, Loop};
pub use hints::LoopHint;
pub use memory::Exchanged;
pub use promises::{AccessOptions, AliasScope, TagType, TypeTag};
pub use prototype::{Convention, Prototype};
pub use variables::Var;
pub use vectors::Reduction;

use super::entities::Stamp;
use super::{
    Block, Context, Cursor, DomTree, Function, Global, Inst, Md, MdKind, Module, Position, Type, Value, ValueKind,
    verify_function,
};

/// One thing that a front end did wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// The front end's call that did it.
    pub caller: &'static Location<'static>,
    /// What is wrong.
    pub message: String,
}

/// Why a symbol or a function could not be built. It displays as one line for each mistake.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildError {
    /// At least one mistake. Later ones may follow from the first.
    pub mistakes: Vec<Mistake>,
}

impl BuildError {
    #[track_caller]
    pub(crate) fn new(message: impl ToString) -> Self {
        Self {
            mistakes: vec![Mistake {
                caller: Location::caller(),
                message: message.to_string(),
            }],
        }
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self
            .mistakes
            .iter()
            .map(|mistake| format!("{}: {}", mistake.caller, mistake.message))
            .collect();
        f.write_str(&lines.join("\n"))
    }
}

super::debug_as_display!(BuildError);

impl std::error::Error for BuildError {}

const FOREIGN_OPERAND: &str = "an operand belongs to another function";

type Caller = Option<&'static Location<'static>>;

/// Writes the body of one function; see the [module](self).
#[must_use = "the function has no body until `finish` is called"]
pub struct FunctionBuilder<'m> {
    module: &'m mut Module,
    func: Function,
    stamp: Stamp,
    block: Block,
    location: Option<Md>,
    scopes: Option<debug::Scopes>,
    has_set_personality: bool,
    last_slot: Option<Inst>,
    last_branch: Option<Inst>,
    hinted_loops: IndexMap<Block, hints::HintedLoop>,
    variables: Vec<variables::VarData>,
    inst_callers: SecondaryMap<Inst, Caller>,
    block_callers: SecondaryMap<Block, Caller>,
    mistakes: Vec<Mistake>,
}

impl<'m> FunctionBuilder<'m> {
    /// Starts the body of a declared function, in its entry block.
    #[track_caller]
    pub fn new(module: &'m mut Module, function: Global) -> Result<Self, BuildError> {
        if !module.owns(function) {
            return Err(BuildError::new("this function is not in the module"));
        }
        let symbol = module.ctx.symbol(function);
        if symbol.as_function().is_none() {
            return Err(BuildError::new(format!("@{} is not a function", symbol.name())));
        }
        if symbol.is_definition() {
            return Err(BuildError::new(format!("@{} already has a body", symbol.name())));
        }
        let mut func = Function::new(&module.ctx, function);
        let stamp = Stamp::fresh();
        func.stamp = Some(stamp);
        let block = func.add_block();
        func.set_block_name(block, "entry");
        let mut block_callers = SecondaryMap::new();
        block_callers[block] = Some(Location::caller());
        Ok(Self {
            module,
            func,
            stamp,
            block,
            location: None,
            scopes: None,
            has_set_personality: false,
            last_slot: None,
            last_branch: None,
            hinted_loops: IndexMap::new(),
            variables: Vec::new(),
            inst_callers: SecondaryMap::new(),
            block_callers,
            mistakes: Vec::new(),
        })
    }

    /// Makes the phis, verifies the body and gives it to the function. After an error the function is still a
    /// declaration.
    ///
    /// A block that nothing leads to needs no terminator, so a front end need not track which code is dead.
    #[track_caller]
    pub fn finish(mut self) -> Result<Global, BuildError> {
        let dom = DomTree::new(&self.func);
        self.end_open_blocks(&dom);
        self.attach_loop_hints(&dom);
        self.resolve_variables();
        if let Err(errors) = verify_function(&self.module.ctx, &self.func) {
            for finding in errors.findings {
                let of_inst = finding.inst.and_then(|inst| self.inst_callers[inst]);
                let of_block = finding.block.and_then(|block| self.block_callers[block]);
                let caller = of_inst.or(of_block).unwrap_or(Location::caller());
                self.mistakes.push(Mistake {
                    caller,
                    message: finding.to_string(),
                });
            }
        }
        let function = self.func.global();
        if !self.mistakes.is_empty() {
            self.forget_body();
            return Err(BuildError {
                mistakes: self.mistakes,
            });
        }
        self.module.set_body(self.func);
        Ok(function)
    }

    /// Ends each open block with `unreachable`. It is a mistake where control can get to the block.
    #[track_caller]
    fn end_open_blocks(&mut self, dom: &DomTree) {
        for block in self.func.blocks().collect::<Vec<_>>() {
            if self.func.try_terminator(block).is_some() {
                continue;
            }
            if dom.is_reachable(block) {
                let name = self.func.block_name(block);
                self.mistakes.push(Mistake {
                    caller: self.block_callers[block].unwrap_or(Location::caller()),
                    message: format!("block `{name}` has no end: give it a `jump`, `branch` or `ret`"),
                });
            }
            self.func.set_unreachable(block);
        }
    }

    /// Takes from the function's symbol what only a definition may have.
    fn forget_body(&mut self) {
        let ctx = &mut self.module.ctx;
        let metadata = ctx.md_set_with(ctx.symbol(self.func.global()).metadata, MdKind::Dbg, None);
        let symbol = ctx.symbol_mut(self.func.global());
        if self.scopes.is_some() {
            symbol.metadata = metadata;
        }
        if let Some(decl) = symbol.as_function_mut().filter(|_| self.has_set_personality) {
            decl.personality = None;
        }
    }

    /// The module, in which to declare further functions, globals and strings on the way.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// The module's context, which makes types and constants.
    pub fn ctx(&self) -> &Context {
        &self.module.ctx
    }

    /// The function that is being written.
    pub fn function(&self) -> Global {
        self.func.global()
    }

    /// The function's argument at `position`, from 0.
    #[track_caller]
    pub fn param(&mut self, position: usize) -> Value {
        match self.func.params().len() {
            count if position < count => self.hand_out(Value::arg(position)),
            count => self.mistake(
                format!("there is no parameter {position}: the function has {count}"),
                Type::I64,
            ),
        }
    }

    /// The type of a value; `void` for one that is not of this function.
    pub fn type_of(&self, value: Value) -> Type {
        if self.owns(value) {
            self.func.type_of(self.ctx(), value)
        } else {
            Type::VOID
        }
    }

    /// Names an argument or an instruction in the text, and gives it back.
    pub fn named(&mut self, name: &str, value: Value) -> Value {
        if self.owns(value) {
            self.func.set_value_name(value, name);
        }
        value
    }

    /// Sets the `DILocation` that instructions get from now on. [`Self::at`] is the usual way.
    pub fn set_location(&mut self, location: Option<Md>) {
        self.location = location;
    }

    /// Writes any instructions through a [`Cursor`] at the end of the current block, for what the builder has no method
    /// for, such as other attachments. They are verified with the rest. `write` must not add or end blocks.
    #[track_caller]
    pub fn with_cursor<R>(&mut self, write: impl FnOnce(&mut Cursor<'_>) -> R) -> R {
        self.ensure_open();
        let first = self.func.inst_capacity();
        let position = Position::End(self.block);
        let result = write(&mut Cursor {
            func: &mut self.func,
            ctx: &self.module.ctx,
            position,
            location: self.location,
        });
        for index in first..self.func.inst_capacity() {
            let inst = Inst::from_u32(index as u32);
            self.inst_callers[inst] = Some(Location::caller());
            if self.func.operands(inst).contains(&Value::PENDING) {
                self.report(FOREIGN_OPERAND);
            }
        }
        result
    }

    /// As [`Self::with_cursor`], unless an operand is foreign.
    #[track_caller]
    fn emit<R: Into<Value>>(&mut self, operands: &[Value], write: impl FnOnce(&mut Cursor<'_>) -> R) -> Value {
        if self.check_operands(operands) {
            let result = self.with_cursor(write);
            self.hand_out(result)
        } else {
            self.ctx().poison(Type::I64)
        }
    }

    /// A value as the front end gets it: marked as this builder's.
    fn hand_out(&self, value: impl Into<Value>) -> Value {
        value.into().stamped(self.stamp)
    }

    #[track_caller]
    pub(crate) fn check_operands(&mut self, operands: &[Value]) -> bool {
        let fine = operands.iter().all(|&operand| self.owns(operand));
        if !fine {
            self.report(FOREIGN_OPERAND);
        }
        fine
    }

    /// False for a value that is surely foreign. One with no stamp, as a cursor makes them, is judged by its index.
    fn owns(&self, value: Value) -> bool {
        if value.stamp().is_some_and(|stamp| stamp != self.stamp) {
            return false;
        }
        match value.kind() {
            ValueKind::Inst(inst) => self.func.contains(inst),
            ValueKind::Arg(position) => position < self.func.params().len(),
            ValueKind::Global(global) => self.module.owns(global),
            ValueKind::Constant => true,
        }
    }

    /// Moves on to a block that nothing leads to if the current one has ended, which is a mistake.
    #[track_caller]
    fn ensure_open(&mut self) {
        if let Some(end) = self.func.try_terminator(self.block) {
            let (name, end) = (self.func.block_name(self.block), self.func.op(end).mnemonic());
            self.report(format!(
                "block `{name}` has already ended with `{end}`: `switch_to` another first"
            ));
            self.block = self.block("lost");
        }
    }

    /// Notes a mistake, and gives a value with which the caller can go on.
    #[track_caller]
    fn mistake(&mut self, message: impl Into<String>, ty: Type) -> Value {
        self.report(message);
        self.ctx().poison(ty)
    }

    /// Notes a mistake.
    #[track_caller]
    pub(crate) fn report(&mut self, message: impl Into<String>) {
        self.mistakes.push(Mistake {
            caller: Location::caller(),
            message: message.into(),
        });
    }
}
