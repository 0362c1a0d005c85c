//! Statements, and where exceptions go.
//!
//! Each `try` has a landing pad for the calls in it. That saves the exception and jumps to the statement's dispatch
//! block, as does an inner `try` that has finished with an exception and passes it on.

use swpp_midend::ir::builder::{CallSite, Var};
use swpp_midend::ir::{Block, IntPredicate, Type, Value};

use crate::compile::Body;
use crate::syntax::{Binding, Expr, Result, Statement, StatementKind, Ty};

/// What is thrown for an index or a length out of range.
pub const OUT_OF_RANGE: i128 = -1;
/// What is thrown at the end of a function that has not returned.
pub const NO_RESULT: i128 = -3;

#[derive(Clone, Copy)]
pub struct Handler<'p> {
    pad: Block,
    dispatch: Block,
    landed: Var,
    /// The `finally` block; none for a `catch`.
    cleanup: Option<&'p [Statement]>,
    /// How many variables are in scope at the `try`.
    local_count: usize,
}

impl<'p> Body<'_, 'p> {
    pub fn statements(&mut self, statements: &'p [Statement]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    /// A block with a scope of its own, which may start with a variable.
    fn block(&mut self, first: Option<(Binding, Value)>, statements: &'p [Statement]) -> Result<()> {
        let local_count = self.locals.len();
        self.b.enter_scope();
        if let Some((binding, value)) = first {
            self.add_local(binding, value, None);
        }
        self.statements(statements)?;
        self.b.leave_scope();
        self.locals.truncate(local_count);
        Ok(())
    }

    fn statement(&mut self, Statement { place, kind }: &'p Statement) -> Result<()> {
        self.b.at(place.line, place.column);
        match kind {
            StatementKind::Let { name, value } => {
                let value = self.expr(value)?;
                self.add_local(
                    Binding {
                        name: name.clone(),
                        ty: value.ty,
                    },
                    value.value,
                    None,
                );
            }
            StatementKind::Assign { target, value } => {
                let target = self.address(target)?;
                let value = self.expr_of(value, &target.ty)?;
                self.b.store(value, target.value);
            }
            StatementKind::Print(value) => {
                let value = self.expr_of(value, &Ty::Int)?;
                self.b.call(self.program.runtime.print, &[value]);
            }
            StatementKind::Return(value) => self.leave_function(value)?,
            StatementKind::Throw(code) => {
                let code = self.expr_of(code, &Ty::Int)?;
                self.throw(code);
                self.start_dead_block();
            }
            StatementKind::If { condition, body } => {
                let holds = self.condition(condition)?;
                let statement = self.b.begin_if(holds);
                self.block(None, body)?;
                self.b.end_if(statement);
            }
            StatementKind::While { condition, body } => {
                let statement = self.b.begin_loop();
                let holds = self.condition(condition)?;
                self.b.break_unless(statement, holds);
                self.block(None, body)?;
                self.b.end_loop(statement);
            }
            StatementKind::TryCatch { body, name, handler } => self.try_catch(body, name, handler)?,
            StatementKind::TryFinally { body, cleanup } => self.try_finally(body, cleanup)?,
        }
        Ok(())
    }

    fn condition(&mut self, condition: &'p Expr) -> Result<Value> {
        let value = self.expr_of(condition, &Ty::Int)?;
        let zero = self.b.int(Type::I64, 0);
        Ok(self.b.icmp(IntPredicate::Ne, value, zero))
    }

    fn start_dead_block(&mut self) {
        let dead = self.b.block("dead");
        self.b.switch_to(dead);
    }

    /// Returns, after each `finally` block round this place. Each is compiled as it would be at its own `try`.
    fn leave_function(&mut self, value: &'p Expr) -> Result<()> {
        let value = self.expr_of(value, self.result)?;
        let (handlers, locals) = (self.handlers.clone(), self.locals.clone());
        while let Some(handler) = self.handlers.pop() {
            self.locals.truncate(handler.local_count);
            if let Some(cleanup) = handler.cleanup {
                self.block(None, cleanup)?;
            }
        }
        self.b.ret(value);
        self.handlers = handlers;
        self.locals = locals;
        self.start_dead_block();
        Ok(())
    }

    /// Where an exception from a call here goes.
    pub fn pad(&self) -> Option<Block> {
        self.handlers.last().map(|handler| handler.pad)
    }

    pub fn call(&mut self, site: impl Into<CallSite>, args: &[Value]) -> Value {
        self.b.call_with(site.into().unwind_to(self.pad()), args)
    }

    fn throw(&mut self, code: Value) {
        self.call(self.program.runtime.throw, &[code]);
        self.b.unreachable();
    }

    pub fn throw_code(&mut self, code: i128) {
        let code = self.b.int(Type::I64, code);
        self.throw(code);
    }

    /// Compiles the body of a `try`, and its landing pad.
    fn guarded(&mut self, body: &'p [Statement], cleanup: Option<&'p [Statement]>) -> Result<Handler<'p>> {
        let runtime = &self.program.runtime;
        self.b.set_personality(runtime.personality);
        let landed_type = self.b.ctx().struct_type(&[Type::PTR, Type::I32]);
        let handler = Handler {
            pad: self.b.block("pad"),
            dispatch: self.b.block("dispatch"),
            landed: self.b.declare("landed", landed_type),
            cleanup,
            local_count: self.locals.len(),
        };
        self.handlers.push(handler);

        let here = self.b.current_block();
        self.b.switch_to(handler.pad);
        // The unwinder stops here for the sake of any `catch` in this function, not only the innermost.
        let catches = self.handlers.iter().any(|handler| handler.cleanup.is_none());
        let clauses = Vec::from_iter(catches.then_some(runtime.exception_type.into()));
        let landed = self.b.landing_pad(&clauses, true);
        self.b.set(handler.landed, landed);
        self.b.jump(handler.dispatch);
        self.b.switch_to(here);

        self.block(None, body)?;
        self.handlers.pop();
        Ok(handler)
    }

    /// Ends the block by handing an exception to the next `try` outwards, or to the caller.
    fn pass_on(&mut self, landed: Value) {
        match self.handlers.last() {
            Some(outer) => {
                self.b.set(outer.landed, landed);
                self.b.jump(outer.dispatch);
            }
            None => self.b.resume(landed),
        }
    }

    fn try_catch(&mut self, body: &'p [Statement], name: &str, statements: &'p [Statement]) -> Result<()> {
        let handler = self.guarded(body, None)?;
        let after = self.b.block("tried");
        self.b.jump(after);

        self.b.switch_to(handler.dispatch);
        let landed = self.b.get(handler.landed);
        let is_ours = self.b.is_caught_by(landed, self.program.runtime.exception_type.into());
        let caught = self.b.begin_if(is_ours);
        let exception = self.b.extract(landed, 0);
        let code = self.b.call(self.program.runtime.catch, &[exception]);
        self.block(
            Some((
                Binding {
                    name: name.to_owned(),
                    ty: Ty::Int,
                },
                code,
            )),
            statements,
        )?;
        self.b.jump(after);
        self.b.end_if(caught);
        self.pass_on(landed);
        self.b.switch_to(after);
        Ok(())
    }

    fn try_finally(&mut self, body: &'p [Statement], cleanup: &'p [Statement]) -> Result<()> {
        let handler = self.guarded(body, Some(cleanup))?;
        let after = self.b.block("tried");
        self.block(None, cleanup)?;
        self.b.jump(after);

        self.b.switch_to(handler.dispatch);
        let landed = self.b.get(handler.landed);
        self.block(None, cleanup)?;
        self.pass_on(landed);
        self.b.switch_to(after);
        Ok(())
    }
}
