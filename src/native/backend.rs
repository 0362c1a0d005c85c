//! Runs Cranelift's code generator on a function, with its blocks in the order that they were made in.
//!
//! Cranelift ignores a function's layout, and takes its blocks in the reverse postorder of the dominator tree that it
//! is given. It asks nothing else of that tree. So it is given the tree of an outline, in which the same blocks form one
//! chain. Any order will do in which each block follows its dominators.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::{CodegenResult, CompiledCode, Context};
use cranelift_entity::EntitySet;
use cranelift_frontend::FunctionBuilderContext;

use super::error::NativeError;
use super::machine::{Machine, Settings};

/// Cranelift's working memory, which each thread keeps from one function to the next.
pub(super) struct Backend {
    context: Context,
    builder: FunctionBuilderContext,
    outline: clif::Function,
    allocator: regalloc2::Ctx,
    last_setup: Option<Setup>,
}

/// A code generator, and what it was set up for.
struct Setup {
    machine: Machine,
    features: String,
    optimize: bool,
    isa: OwnedTargetIsa,
}

impl Default for Backend {
    fn default() -> Self {
        Self {
            context: Context::new(),
            builder: FunctionBuilderContext::new(),
            outline: clif::Function::new(),
            allocator: regalloc2::Ctx::default(),
            last_setup: None,
        }
    }
}

impl Backend {
    pub fn isa(&mut self, machine: Machine, settings: Settings<'_>) -> Result<OwnedTargetIsa, NativeError> {
        if let Some(last) = &self.last_setup
            && last.machine == machine
            && last.features == settings.features
            && last.optimize == settings.optimize
        {
            return Ok(last.isa.clone());
        }
        let isa = machine.isa(settings)?;
        self.last_setup = Some(Setup {
            machine,
            features: settings.features.to_owned(),
            optimize: settings.optimize,
            isa: isa.clone(),
        });
        Ok(isa)
    }

    /// An empty function, and the memory with which to fill it.
    pub fn begin(&mut self) -> (&mut clif::Function, &mut FunctionBuilderContext) {
        self.context.clear();
        (&mut self.context.func, &mut self.builder)
    }

    pub fn function(&self) -> &clif::Function {
        &self.context.func
    }

    /// With `runs_passes`, Cranelift first resolves aliases of values, and runs its optimiser if `isa` has that on.
    pub fn generate(&mut self, isa: &dyn TargetIsa, runs_passes: bool) -> CodegenResult<CompiledCode> {
        let mut keeps_order = follows_predecessors(&self.context.func);
        if runs_passes || !keeps_order {
            // This also removes unreachable blocks.
            self.context.optimize(isa, &mut ControlPlane::default())?;
            keeps_order = follows_predecessors(&self.context.func);
        }
        if keeps_order {
            self.draw_outline();
        }
        let Context { func, cfg, domtree, .. } = &mut self.context;
        let graph = if keeps_order { &self.outline } else { &*func };
        cfg.compute(graph);
        domtree.compute(graph, cfg);
        let stencil = isa.compile_function(func, domtree, &mut self.allocator, false, &mut ControlPlane::default())?;
        Ok(stencil.apply_params(&func.params))
    }

    fn draw_outline(&mut self) {
        let func = &self.context.func;
        self.outline.clear();
        for _ in 0..func.dfg.num_blocks() {
            self.outline.dfg.make_block();
        }
        let mut cursor = FuncCursor::new(&mut self.outline);
        for block in func.layout.blocks() {
            cursor.insert_block(block);
            match func.layout.next_block(block) {
                Some(next) => cursor.ins().jump(next, &[]),
                None => cursor.ins().return_(&[]),
            };
        }
    }
}

/// Whether each block but the entry lies after one of its predecessors, and so is reachable and follows its dominators.
fn follows_predecessors(func: &clif::Function) -> bool {
    let mut reached = EntitySet::with_capacity(func.dfg.num_blocks());
    reached.extend(func.layout.entry_block());
    for block in func.layout.blocks() {
        if !reached.contains(block) {
            return false;
        }
        reached.extend(func.block_successors(block));
    }
    true
}
