//! A loop pass on scalar evolution and memory SSA: a loop that zeroes an array gets a `memset` before it instead.
//!
//! `cargo run --features testing --example loop_pass`

use std::error::Error;

use swpp_midend::analysis::alias::{AliasAnalysis, Location};
use swpp_midend::analysis::{loops::Loop, memory_ssa::MemorySsa, scev::Scev};
use swpp_midend::ir::{Cursor, DomTree, Function, Inst, InstView, Intrinsic, Position, Type};
use swpp_midend::pass::{Driver, FunctionPass, PassContext};
use swpp_midend::transform::utils::loops::{Expander, Form, canonicalize};
use swpp_midend::{pipeline, target::X86_64, text};

struct ZeroFill;

impl FunctionPass for ZeroFill {
    fn name(&self) -> &'static str {
        "zero-fill"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let loops = canonicalize(func, cx, Form::all(), |_, loops, this| loops.is_innermost(this));
        // Innermost loops share no block, so a change to one leaves these snapshots right for the others.
        let (memory, mut scev) = (cx.get::<MemorySsa>(func), Scev::new(func, cx));
        for this in loops
            .inner_first()
            .filter(|&this| loops.is_innermost(this) && !loops.is_irreducible())
        {
            let mut writes = loops.blocks(this).iter().flat_map(|&block| memory.defs(block));
            let (Some(&store), None) = (writes.next(), writes.next()) else {
                continue;
            };
            match fill_before(func, cx, &mut scev, this, store) {
                Ok(()) => {
                    cx.applied(func, store, || "it is now a memset".into());
                    cx.count("filled", 1);
                    func.erase(store);
                }
                Err(reason) => cx.missed(func, store, || reason.into()),
            }
        }
    }
}

/// Writes a `memset` that does all that `store`, the loop's only write, does; or says why there is none.
fn fill_before(
    func: &mut Function,
    cx: &PassContext<'_>,
    scev: &mut Scev<'_>,
    this: Loop,
    store: Inst,
) -> Result<(), &'static str> {
    let (ctx, loops, trips) = (cx.ctx, scev.loops().clone(), scev.trip_count(func, this));
    let InstView::Store { value, address, access } = func.view(store) else {
        return Err("it is no store");
    };
    let size = ctx
        .store_size(func.type_of(ctx, value))
        .filter(|_| access.is_plain() && ctx.is_zero(value));
    let size = size.ok_or("it is no plain store of zero")? as i64;
    let moving = scev
        .recurrence_of(func, address, this)
        .filter(|moving| scev.as_constant(moving.step) == Some(size));
    let start = moving.ok_or("its address does not step by its size")?.start;

    let (back_edges, exit) = trips.exact.zip(trips.exit).ok_or("the trip count is unknown")?;
    let preheader = loops.preheader(func, this).ok_or("the loop has no preheader")?;
    if !cx.get::<DomTree>(func).dominates(func.block_of(store), exit) {
        return Err("it does not run on every trip");
    }
    let (alias, varies) = (cx.get::<AliasAnalysis>(func), |inst| {
        loops.contains(this, func.block_of(inst))
    });
    let query = alias.across_iterations(ctx, func, &varies);
    let could_tell =
        |inst| !func.effects(ctx, inst).always_continues() || query.mod_ref(inst, Location::anywhere(address)).reads();
    if loops.insts(func, this).any(could_tell) {
        return Err("the loop may read the array, or stop early");
    }

    let count = scev.offset(back_edges, 1);
    let bytes = scev.scale(count, size);
    let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(preheader)));
    let (start, bytes) = (expander.pointer(scev, start), expander.integer(scev, bytes));
    let zero = ctx.int(Type::I8, 0);
    expander
        .cursor
        .memory_intrinsic(Intrinsic::MemSet, (start, access.align), (zero, access.align), bytes);
    Ok(())
}

const CLEAR: &str = "define void @clear(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}";

fn main() -> Result<(), Box<dyn Error>> {
    let mut passes = pipeline::o2(&X86_64);
    passes.insert_before("indvars", ZeroFill)?;
    let mut module = text::parse(CLEAR)?;
    let report = Driver::new(&X86_64)
        .verifying()
        .with_remarks()
        .run(&passes, &mut module)?;
    report.remarks.iter().for_each(|remark| println!("; {remark}"));
    assert_eq!(report.statistic("zero-fill", "filled"), 1);
    print!("{module}");

    #[cfg(feature = "testing")]
    {
        use swpp_midend::testing::{PassTest, Shape};
        // The passes before it change nearly every program, so only its own statistic shows that it was tested.
        let prepared = pipeline::parse("sroa,simplify,simplify-cfg,loop-rotate")?.then(ZeroFill);
        let summary = PassTest::new(prepared).focused_on(&[Shape::Fill]).run(0..100)?;
        let filled = summary.report.statistic("zero-fill", "filled");
        println!("; {summary}; {filled} loops filled");
        assert!(filled >= 5, "too few programs exercise the pass");
    }
    Ok(())
}

#[test]
fn the_pass_acts_and_is_right() {
    main().unwrap();
}
