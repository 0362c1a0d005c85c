//! Bounds the registers and the spill slots that the back end gives a function.
//!
//! Its allocator merges each phi with its operands, and gives each node of that interference graph the lowest colour
//! that no coloured neighbour has. When a node's turn comes, those neighbours either all interfere with each other, or
//! all precede it in reverse postorder. In the first case its colour is at most the size of a clique that it is in; in
//! the second, one more than the longest run 1, 2, 3... that those neighbours could have taken. Merged phis can need
//! more colours than there are live values, which is why register pressure alone is no bound.
//!
//! The graph is given up at the first point with more live values than registers, so it has a linear number of edges.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;

use super::storage::{is_move, register_holding};
use crate::analysis::liveness::Liveness;
use crate::ir::{Block, Function, Inst, Op, Type};
use crate::target::swpp::REGISTERS;

/// The most registers that the back end uses for a prepared function; none if that could be more than it has.
pub fn most_registers(func: &Function, liveness: &Liveness) -> Option<u32> {
    let neighbours = interference(func, liveness)?;
    let colours = greedy_colours(&neighbours)?;
    // The highest colour, from 1, that the back end can give each node.
    let mut bounds = Vec::<u32>::with_capacity(neighbours.len());
    for node in 0..neighbours.len() {
        // A clique has no more nodes than it has colours, in any colouring.
        let clique = colour_set(&colours, &neighbours[node]).count_ones();
        let mut earlier_bounds: Vec<u32> = earlier(&neighbours, node).iter().map(|&other| bounds[other]).collect();
        earlier_bounds.sort_unstable();
        let mut run = 0;
        for bound in earlier_bounds {
            run += u32::from(bound > run);
        }
        bounds.push(1 + clique.max(run));
    }
    let most = bounds.into_iter().max().unwrap_or_default();
    (most <= REGISTERS).then_some(most)
}

/// The neighbours of `node` that come before it.
fn earlier(neighbours: &[Vec<usize>], node: usize) -> &[usize] {
    let all = &neighbours[node];
    &all[..all.partition_point(|&other| other < node)]
}

/// A bit for the colour of each of `nodes`.
fn colour_set(colours: &[u32], nodes: &[usize]) -> u64 {
    nodes.iter().fold(0, |set, &node| set | 1 << colours[node])
}

/// Some colouring of the graph; none if it takes more colours than there are registers.
fn greedy_colours(neighbours: &[Vec<usize>]) -> Option<Vec<u32>> {
    let mut colours = Vec::with_capacity(neighbours.len());
    for node in 0..neighbours.len() {
        let lowest_free = colour_set(&colours, earlier(neighbours, node)).trailing_ones();
        if lowest_free >= REGISTERS {
            return None;
        }
        colours.push(lowest_free);
    }
    Some(colours)
}

/// The most spill slots of a prepared function. Each is for a value, or a copy for a phi, that had none before.
pub fn most_spills(func: &Function) -> u64 {
    let slots = |inst| {
        if func.op(inst) == Op::Phi {
            func.operands(inst).len() as u64
        } else {
            1
        }
    };
    func.all_insts()
        .filter(|&inst| writes_register(func, inst))
        .map(slots)
        .sum()
}

fn writes_register(func: &Function, inst: Inst) -> bool {
    func.ty(inst) != Type::VOID && !is_move(func.op(inst)) && !matches!(func.op(inst), Op::Alloca { .. })
}

/// The blocks in the back end's reverse postorder, which unlike a dominator tree's searches first successors first.
fn search_order(func: &Function) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut path = vec![(func.entry(), func.succs(func.entry()).iter())];
    while let Some((block, succs)) = path.last_mut() {
        match succs.find(|&&succ| !seen[succ]) {
            Some(&succ) => {
                seen[succ] = true;
                path.push((succ, func.succs(succ).iter()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The sorted neighbours of each node. Nodes are numbered in the search order, and a phi's operands have its number.
fn interference(func: &Function, liveness: &Liveness) -> Option<Vec<Vec<usize>>> {
    if !liveness.is_complete() {
        return None;
    }
    let order = search_order(func);
    let holder = |&value: &_| register_holding(func, liveness, value);
    let mut nodes = SecondaryMap::<Inst, usize>::new();
    let mut count = 0;
    for inst in order
        .iter()
        .flat_map(|&block| func.insts(block))
        .filter(|&inst| writes_register(func, inst))
    {
        nodes[inst] = count;
        count += 1;
    }
    for phi in order.iter().flat_map(|&block| func.phis(block)) {
        for source in func.operands(phi).iter().filter_map(holder) {
            nodes[source] = nodes[phi];
        }
    }
    let mut neighbours = vec![Vec::new(); count];
    let mut live = IndexSet::new();
    for &block in &order {
        live.clear();
        live.extend(liveness.live_out(block).iter().filter_map(holder));
        for inst in func.insts_rev(block).filter(|&inst| !is_move(func.op(inst))) {
            if live.len() > REGISTERS as usize {
                return None;
            }
            if writes_register(func, inst) {
                for other in live
                    .iter()
                    .map(|&other| nodes[other])
                    .filter(|&other| other != nodes[inst])
                {
                    neighbours[nodes[inst]].push(other);
                    neighbours[other].push(nodes[inst]);
                }
            }
            if func.op(inst) != Op::Phi {
                live.swap_remove(&inst);
                live.extend(func.operands(inst).iter().filter_map(holder));
            }
        }
    }
    for list in &mut neighbours {
        list.sort_unstable();
        list.dedup();
    }
    Some(neighbours)
}
