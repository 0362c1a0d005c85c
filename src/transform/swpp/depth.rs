//! Bounds how much of the stack a program can use, for any input.
//!
//! Calls take no stack on this machine. A frame holds a function's slots, which are known, and its spills, which are
//! bounded. A chain of calls then takes at most the sum of its frames, and a recursion that has one takes any amount.
//! The bound is of the code that `--emit=swpp` would write, so it takes a copy of the module and a few walks over it.

use cranelift_entity::SecondaryMap;

use super::{back_end, legalize};
use crate::analysis::Analyses;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::liveness::Liveness;
use crate::ir::{Context, Function, Global, Module, TypeAttr};
use crate::target::swpp::{REGISTERS, STACK_BYTES, Swpp, WORD_BYTES};

/// Registers left for the back end to place its copies and fold its constants otherwise than the model of it does.
const MARGIN: u32 = 4;

/// What the official back end's frame for a function can take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The bytes of its slots, which it is sure to take.
    pub least: u64,
    /// Those, and the most that its spills can add.
    pub most: u64,
    /// The most registers that the function uses by the model of the allocator; none if they may run out.
    pub registers: Option<u32>,
}

/// Bounds on the frames of a program's functions, and on the chains of calls from `main`.
#[derive(Clone, Debug)]
pub struct StackDepth {
    frames: SecondaryMap<Global, Frame>,
    /// One for each function that `main` can reach.
    chains: Vec<DeepestChain>,
}

/// The most stack that a chain of calls through `function` takes.
#[derive(Clone, Copy, Debug)]
struct DeepestChain {
    function: Global,
    bytes: u64,
}

impl StackDepth {
    /// The bounds of a module, if it has a `main` and the machine can run it.
    pub fn of(module: &Module) -> Option<Self> {
        module.function("main")?;
        let mut module = module.clone();
        legalize::legalize_module(&mut module).ok()?;
        let mut frames = SecondaryMap::<Global, Frame>::new();
        for func in module.bodies.iter() {
            frames[func.global()].least = slot_bytes(&module.ctx, func);
        }
        back_end::prepare_for_allocation(&mut module);
        for func in module.bodies.iter() {
            let liveness = Analyses::new(&module.ctx, &Swpp).get::<Liveness>(func);
            let frame = &mut frames[func.global()];
            frame.registers = back_end::most_registers(func, &liveness);
            frame.most = frame.least;
            if frame.registers.is_none_or(|registers| registers + MARGIN > REGISTERS) {
                frame.most += back_end::most_spills(func) * WORD_BYTES;
            }
        }
        let chains = deepest_chains(&CallGraph::new(&module), module.function("main")?.global(), &frames);
        Some(Self { frames, chains })
    }

    /// The frame of a function.
    pub fn frame(&self, function: Global) -> Frame {
        self.frames[function]
    }

    /// The most bytes of stack that a run uses; `u64::MAX` if a recursive function may have a frame.
    pub fn deepest(&self) -> u64 {
        self.chains.iter().map(|chain| chain.bytes).max().unwrap_or_default()
    }

    /// The functions that may be running, or waiting for a callee, when the stack overflows.
    pub fn at_risk(&self) -> impl Iterator<Item = Global> + '_ {
        self.chains
            .iter()
            .filter(|chain| chain.bytes > STACK_BYTES)
            .map(|chain| chain.function)
    }
}

/// The functions in groups that call each other, callers first.
fn components(graph: &CallGraph) -> Vec<Vec<Global>> {
    let mut components = Vec::<Vec<Global>>::new();
    let mut component_of = SecondaryMap::<Global, Option<usize>>::new();
    // In this order each member of a group but the first comes after one that calls it.
    for &function in graph.postorder().iter().rev() {
        let index = component_of[function].unwrap_or(components.len());
        if index == components.len() {
            components.push(Vec::new());
        }
        components[index].push(function);
        for &callee in graph.callees(function) {
            if graph.in_same_component(function, callee) {
                component_of[callee] = Some(index);
            }
        }
    }
    components
}

/// What the members of a component call outside it.
fn outside_callees<'a>(graph: &'a CallGraph, component: &'a [Global]) -> impl Iterator<Item = Global> + 'a {
    let all = component.iter().flat_map(|&caller| graph.callees(caller)).copied();
    all.filter(|&callee| !graph.in_same_component(component[0], callee))
}

/// The most stack that the frames of a component's members take together.
fn component_bytes(graph: &CallGraph, frames: &SecondaryMap<Global, Frame>, component: &[Global]) -> u64 {
    match component.iter().map(|&function| frames[function].most).max() {
        Some(1..) if graph.is_recursive(component[0]) => u64::MAX,
        bytes => bytes.unwrap_or_default(),
    }
}

fn deepest_chains(graph: &CallGraph, main: Global, frames: &SecondaryMap<Global, Frame>) -> Vec<DeepestChain> {
    let components = components(graph);
    // The deepest chain from each function down, with its own frame.
    let mut below = SecondaryMap::<Global, u64>::new();
    for component in components.iter().rev() {
        let deepest = outside_callees(graph, component).map(|callee| below[callee]).max();
        let bytes = component_bytes(graph, frames, component).saturating_add(deepest.unwrap_or_default());
        for &function in component {
            below[function] = bytes;
        }
    }
    // The deepest chain from `main` down to each function, without its own frame.
    let mut above = SecondaryMap::<Global, Option<u64>>::new();
    above[main] = Some(0);
    let mut chains = Vec::new();
    for component in &components {
        let Some(on_entry) = component.iter().filter_map(|&function| above[function]).max() else {
            continue;
        };
        for &function in component {
            let bytes = on_entry.saturating_add(below[function]);
            chains.push(DeepestChain { function, bytes });
        }
        let at_calls = on_entry.saturating_add(component_bytes(graph, frames, component));
        for callee in outside_callees(graph, component) {
            above[callee] = above[callee].max(Some(at_calls));
        }
    }
    chains
}

/// The bytes that a function's slots take, with its copies of `byval` arguments.
pub(super) fn slot_bytes(ctx: &Context, func: &Function) -> u64 {
    let copied =
        (0..func.params().len()).filter_map(|position| ctx.param_attrs(func.global(), position).typed(TypeAttr::ByVal));
    let slots = func
        .all_insts()
        .filter_map(|inst| func.slot_size(ctx, inst))
        .chain(copied.filter_map(|ty| ctx.alloc_size(ty)));
    slots
        .map(|bytes| bytes.clamp(1, STACK_BYTES + 1).next_multiple_of(WORD_BYTES))
        .sum()
}
