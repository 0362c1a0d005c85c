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
    /// For each function that `main` can reach, the bytes of the deepest chain that it is in.
    chains: Vec<(Global, u64)>,
}

impl StackDepth {
    /// The bounds of a module, if it has a `main` and the machine can run it.
    pub fn of(module: &Module) -> Option<Self> {
        module.function("main")?;
        let mut module = module.clone();
        legalize::legalize_module(&mut module).ok()?;
        let mut frames = SecondaryMap::<Global, Frame>::new();
        module
            .bodies
            .iter()
            .for_each(|func| frames[func.global()].least = slot_bytes(&module.ctx, func));
        back_end::prepare_for_allocation(&mut module);
        for func in module.bodies.iter() {
            let frame = &mut frames[func.global()];
            frame.registers = back_end::most_registers(func, &Analyses::new(&module.ctx, &Swpp).get::<Liveness>(func));
            let fits = frame.registers.is_some_and(|registers| registers + MARGIN <= REGISTERS);
            frame.most = frame.least
                + if fits {
                    0
                } else {
                    back_end::most_spills(func) * WORD_BYTES
                };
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
        self.chains.iter().map(|chain| chain.1).max().unwrap_or_default()
    }

    /// The functions that may be running, or waiting for a callee, when the stack overflows.
    pub fn at_risk(&self) -> impl Iterator<Item = Global> + '_ {
        self.chains
            .iter()
            .filter(|chain| chain.1 > STACK_BYTES)
            .map(|chain| chain.0)
    }
}

/// The functions in groups that call each other, callers first.
fn components(graph: &CallGraph) -> Vec<Vec<Global>> {
    let (mut components, mut places) = (Vec::<Vec<Global>>::new(), SecondaryMap::<Global, Option<usize>>::new());
    // In this order each member of a group but the first comes after one that calls it.
    for &function in graph.postorder().iter().rev() {
        let place = places[function].unwrap_or(components.len());
        components.resize_with(components.len().max(place + 1), Vec::new);
        components[place].push(function);
        for &callee in graph
            .callees(function)
            .iter()
            .filter(|&&callee| graph.in_same_component(function, callee))
        {
            places[callee] = Some(place);
        }
    }
    components
}

fn deepest_chains(graph: &CallGraph, main: Global, frames: &SecondaryMap<Global, Frame>) -> Vec<(Global, u64)> {
    let components = components(graph);
    let callees = |component: &[Global]| -> Vec<Global> {
        let all = component.iter().flat_map(|&caller| graph.callees(caller)).copied();
        all.filter(|&callee| !graph.in_same_component(component[0], callee))
            .collect()
    };
    let own = |component: &[Global]| match component.iter().map(|&function| frames[function].most).max() {
        Some(1..) if graph.is_recursive(component[0]) => u64::MAX,
        bytes => bytes.unwrap_or_default(),
    };
    // The deepest chain from each function down, with its own frame, and then from `main` down to it, without.
    let mut below = SecondaryMap::<Global, u64>::new();
    for component in components.iter().rev() {
        let deepest = callees(component)
            .into_iter()
            .map(|callee| below[callee])
            .max()
            .unwrap_or_default();
        let bytes = deepest.saturating_add(own(component));
        component.iter().for_each(|&function| below[function] = bytes);
    }
    let (mut above, mut chains) = (SecondaryMap::<Global, Option<u64>>::new(), Vec::new());
    above[main] = Some(0);
    for component in &components {
        let Some(bytes) = component.iter().filter_map(|&function| above[function]).max() else {
            continue;
        };
        chains.extend(
            component
                .iter()
                .map(|&function| (function, bytes.saturating_add(below[function]))),
        );
        let with_own = Some(bytes.saturating_add(own(component)));
        callees(component)
            .into_iter()
            .for_each(|callee| above[callee] = above[callee].max(with_own));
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
