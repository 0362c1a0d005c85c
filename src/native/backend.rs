//! Runs Cranelift's code generator on a function, with its blocks in the order that they were made in.
//!
//! Cranelift ignores a function's layout, and takes its blocks in the reverse postorder of the dominator tree that it
//! is given. It asks nothing else of that tree. So it is given the tree of an outline, in which the same blocks form one
//! chain. Any order will do in which each block follows its dominators.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CodegenResult, CompiledCode, Context};

/// Cranelift's working memory.
pub(super) struct Backend {
    context: Context,
    outline: clif::Function,
    allocator: regalloc2::Ctx,
}

impl Backend {
    pub fn new() -> Self {
        Self {
            context: Context::new(),
            outline: clif::Function::new(),
            allocator: regalloc2::Ctx::default(),
        }
    }

    /// An empty function to fill.
    pub fn begin(&mut self) -> &mut clif::Function {
        self.context.clear();
        &mut self.context.func
    }

    pub fn function(&self) -> &clif::Function {
        &self.context.func
    }

    /// Runs Cranelift's own passes: those that remove unreachable blocks and aliases, and its optimiser if `isa` has it on.
    pub fn run_passes(&mut self, isa: &dyn TargetIsa) -> CodegenResult<()> {
        self.context.optimize(isa, &mut ControlPlane::default())
    }

    /// The function must have no unreachable block, and no value that is an alias.
    pub fn generate(&mut self, isa: &dyn TargetIsa) -> CodegenResult<CompiledCode> {
        self.draw_outline();
        let Context { func, cfg, domtree, .. } = &mut self.context;
        cfg.compute(&self.outline);
        domtree.compute(&self.outline, cfg);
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
