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

use super::{is_move, register_holding};
use crate::analysis::liveness::Liveness;
use crate::ir::{Block, Function, Inst, Op, Type};
use crate::target::swpp::REGISTERS;

/// The most registers that the back end uses for a prepared function; none if that could be more than it has.
pub fn most_registers(func: &Function, liveness: &Liveness) -> Option<u32> {
    let neighbours = interference(func, liveness)?;
    let earlier = |node: usize| neighbours[node].iter().take_while(move |&&other| other < node);
    // A clique has no more nodes than it has colours, in any colouring.
    let mut colours = Vec::<u32>::with_capacity(neighbours.len());
    for node in 0..neighbours.len() {
        let lowest = earlier(node)
            .fold(0u64, |taken, &other| taken | 1 << colours[other])
            .trailing_ones();
        colours.push(Some(lowest).filter(|&lowest| lowest < REGISTERS)?);
    }
    let (mut bounds, mut around) = (Vec::<u32>::with_capacity(neighbours.len()), Vec::new());
    for (node, all) in neighbours.iter().enumerate() {
        let clique = all
            .iter()
            .fold(0u64, |taken, &other| taken | 1 << colours[other])
            .count_ones();
        around.clear();
        around.extend(earlier(node).map(|&other| bounds[other]));
        around.sort_unstable();
        let run = around.iter().fold(0, |run, &bound| run + u32::from(bound > run));
        bounds.push(1 + clique.max(run));
    }
    Some(bounds.into_iter().max().unwrap_or_default()).filter(|&most| most <= REGISTERS)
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
    let (mut order, mut seen) = (Vec::new(), SecondaryMap::<Block, bool>::new());
    let mut path = vec![(func.entry(), func.succs(func.entry()).iter())];
    while let Some((block, succs)) = path.last_mut() {
        match succs.find(|&&succ| !std::mem::replace(&mut seen[succ], true)) {
            Some(&succ) => path.push((succ, func.succs(succ).iter())),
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
    liveness.is_complete().then_some(())?;
    let (order, holder) = (search_order(func), |&value: &_| register_holding(func, liveness, value));
    let (mut nodes, mut count) = (SecondaryMap::<Inst, usize>::new(), 0);
    for inst in order
        .iter()
        .flat_map(|&block| func.insts(block))
        .filter(|&inst| writes_register(func, inst))
    {
        nodes[inst] = count;
        count += 1;
    }
    for phi in order.iter().flat_map(|&block| func.phis(block)) {
        func.operands(phi)
            .iter()
            .filter_map(holder)
            .for_each(|source| nodes[source] = nodes[phi]);
    }
    let (mut neighbours, mut live) = (vec![Vec::new(); count], IndexSet::new());
    for &block in &order {
        live.clear();
        live.extend(liveness.live_out(block).iter().filter_map(holder));
        for inst in func.insts_rev(block).filter(|&inst| !is_move(func.op(inst))) {
            (live.len() <= REGISTERS as usize).then_some(())?;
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
