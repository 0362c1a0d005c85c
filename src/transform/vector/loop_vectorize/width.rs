//! Deciding how many iterations a round stands for, and whether that pays.

use super::groups::{Group, Layout};
use super::plan::{Plan, Role};
use crate::ir::{Function, Inst, Op};
use crate::pass::PassContext;
use crate::transform::utils::lanes::{lane_bytes, lane_type, widest_lane};

/// Up to this cost, a round fills two registers with each value, which halves the work of counting and hides latency.
const MAX_DOUBLED_COST: u32 = 24;
/// A round is doubled only up to this many iterations, as the rest is left to the scalar loop.
const MAX_DOUBLED_ROUND: u32 = 16;
/// What counting and branching cost in each round or iteration.
const LOOP_OVERHEAD: u32 = 2;
/// What it costs to choose between two vectors by a mask, and to make the mask of a block.
const BLEND_COST: u32 = 3;
const MASK_COST: u32 = 1;
/// The share of the scalar loop's cost, in per cent, that the vector loop must stay under.
const MAX_COST_PERCENT: u32 = 75;

/// The lanes of each vector, and the vectors of each value in a round, for registers of `bytes` bytes.
pub(super) fn choose(
    func: &Function,
    cx: &PassContext<'_>,
    plan: &Plan,
    bytes: u32,
    most_back_edges: Option<u64>,
) -> Result<(u32, u32), &'static str> {
    let ctx = cx.ctx;
    let size = |&(inst, role): &(Inst, Role)| match role {
        Role::LaneWise => widest_lane(ctx, func, inst),
        _ => lane_bytes(lane_type(ctx, func, inst)).or(Some(1)),
    };
    let sizes: Vec<u32> = plan
        .steps
        .iter()
        .map(size)
        .collect::<Option<_>>()
        .ok_or("it computes with a type that has no vectors")?;
    let trips = most_back_edges.map_or(u64::MAX, |most| most.saturating_add(1));
    let widest = sizes.iter().copied().max().unwrap_or(1);
    let mut lanes = (bytes / widest)
        .min(u32::from(u8::MAX))
        .checked_ilog2()
        .map_or(0, |log| 1 << log);
    // Where narrower values would leave their registers half empty, the widest take two.
    if plan
        .groups
        .iter()
        .any(|it| it.span.size < widest.into() && it.layout != Layout::Uniform)
        && may_double(lanes, trips)
    {
        lanes *= 2;
    }
    let mut vector_cost = MASK_COST * plan.branches.len() as u32;
    // In halves, as a block in a branch is taken to run every other time.
    let mut scalar_cost = 2 * (LOOP_OVERHEAD + plan.branches.len() as u32);
    for (&(inst, role), size) in plan.steps.iter().zip(sizes) {
        scalar_cost += cx.target.cost(ctx, func, inst)
            * if plan.branches.contains(&func.block_of(inst)) {
                1
            } else {
                2
            };
        let one_register = match role {
            Role::Counter(_) => 1,
            Role::Access => 0,
            Role::LaneWise => cx
                .target
                .vector_cost(ctx, func, inst)
                .ok_or("the target has no vector form of an operation")?,
            Role::Blend => BLEND_COST * (func.operands(inst).len() as u32 - 1),
            Role::Carried => 1 + cx.target.shuffle_cost(func.ty(inst)),
        };
        vector_cost += one_register * (size * lanes).div_ceil(bytes);
    }
    vector_cost += plan
        .groups
        .iter()
        .map(|group| group_cost(func, cx, plan, group, lanes, bytes))
        .sum::<u32>();
    let parts = if vector_cost <= MAX_DOUBLED_COST && widest * lanes <= bytes && may_double(lanes, trips) {
        2
    } else {
        1
    };
    let (before, after) = (scalar_cost * lanes * parts, 2 * (vector_cost * parts + LOOP_OVERHEAD));
    match () {
        () if trips < lanes.into() => Err("it runs too few times"),
        () if lanes < 2 || 100 * after > MAX_COST_PERCENT * before => Err("vectors would not be faster"),
        () => Ok((lanes, parts)),
    }
}

fn may_double(lanes: u32, trips: u64) -> bool {
    2 * lanes <= MAX_DOUBLED_ROUND && trips >= u64::from(4 * lanes)
}

/// What it costs to move `lanes` iterations of a group to or from memory.
fn group_cost(func: &Function, cx: &PassContext<'_>, plan: &Plan, group: &Group, lanes: u32, bytes: u32) -> u32 {
    let (target, element) = (cx.target, lane_type(cx.ctx, func, group.first()));
    let (access, shuffle) = (target.cost(cx.ctx, func, group.first()), target.shuffle_cost(element));
    let is_store = matches!(func.op(group.first()), Op::Store(_));
    let blends = if is_store {
        BLEND_COST * (group.members.len() as u32 - 1)
    } else {
        0
    };
    match group.layout {
        Layout::Uniform => access + 1,
        Layout::Packed(1) => {
            let turn = if (group.span.stride < 0) == plan.is_reversed {
                0
            } else {
                shuffle
            };
            (lanes * group.span.size as u32).div_ceil(bytes) * (access + blends + turn)
        }
        Layout::Packed(fields) => {
            let registers = (fields * lanes * group.span.size as u32).div_ceil(bytes);
            // Pairs are interleaved by one instruction, and fours by pairs of pairs. Threes have no such pattern.
            let each = if fields.is_power_of_two() {
                fields.ilog2()
            } else {
                fields
            };
            let shuffles = if is_store && fields.is_power_of_two() {
                registers * each
            } else {
                fields * each * shuffle
            };
            registers * access + shuffles
        }
        // A float is in the first lane already.
        Layout::Scattered => {
            blends + lanes * access + lanes.saturating_sub(element.is_float().into()) * target.lane_cost(element)
        }
    }
}
