//! An interpreter for the generated programs. It shares no arithmetic with the library.

use cranelift_entity::EntityRef;
use swpp_midend::ir::{BinaryOp, Block, CastOp, Context, Flags, Function, Inst, IntPredicate, Intrinsic, Op, Value};

/// The width of the programs' integers.
pub const WIDTH: u32 = 4;
/// How many blocks one run may pass. That lets a counter wrap twice.
const MAX_BLOCKS: usize = 150;

#[derive(Clone, Copy)]
pub struct Int {
    width: u32,
    bits: i64,
}

impl Int {
    pub fn new(width: u32, number: i64) -> Self {
        Self {
            width,
            bits: number & ((1 << width) - 1),
        }
    }

    pub fn unsigned(self) -> i64 {
        self.bits
    }

    fn signed(self) -> i64 {
        self.bits << (64 - self.width) >> (64 - self.width)
    }

    /// The number in the reading that `nsw` or `nuw` speaks of.
    fn read(self, flag: Flags) -> i64 {
        if flag == Flags::NSW {
            self.signed()
        } else {
            self.unsigned()
        }
    }

    pub fn compare(self, predicate: IntPredicate, other: Self) -> bool {
        let reading = if predicate.is_signed() { Flags::NSW } else { Flags::NUW };
        let (x, y) = (self.read(reading), other.read(reading));
        match predicate.unsigned() {
            IntPredicate::Eq => x == y,
            IntPredicate::Ne => x != y,
            IntPredicate::Ult => x < y,
            IntPredicate::Ule => x <= y,
            IntPredicate::Ugt => x > y,
            _ => x >= y,
        }
    }

    fn exact(self, op: BinaryOp, flag: Flags, other: Self) -> i64 {
        match op {
            BinaryOp::Add => self.read(flag) + other.read(flag),
            BinaryOp::Sub => self.read(flag) - other.read(flag),
            BinaryOp::Mul => self.read(flag) * other.read(flag),
            _ => self.read(flag) << other.bits,
        }
    }

    pub fn wraps(self, op: BinaryOp, flag: Flags, other: Self) -> bool {
        let exact = self.exact(op, flag, other);
        Self::new(self.width, exact).read(flag) != exact
    }
}

/// The run has met undefined behaviour.
struct Undefined;

/// An integer, or none for poison.
type Outcome = Result<Option<Int>, Undefined>;

fn binary(op: BinaryOp, flags: Flags, x: Option<Int>, y: Option<Int>) -> Outcome {
    use BinaryOp::*;
    let may_overflow =
        |y: Int| matches!(op, SDiv | SRem) && y.signed() == -1 && x.is_none_or(|x| x.wraps(Mul, Flags::NSW, y));
    if op.is_division() && y.is_none_or(|y| y.bits == 0 || may_overflow(y)) {
        return Err(Undefined);
    }
    let (Some(x), Some(y)) = (x, y) else { return Ok(None) };
    let is_poison = matches!(op, Shl | LShr | AShr) && y.bits >= x.width.into()
        || (flags & (Flags::NUW | Flags::NSW))
            .iter()
            .any(|flag| x.wraps(op, flag, y))
        || flags.contains(Flags::DISJOINT) && x.bits & y.bits != 0
        || flags.contains(Flags::EXACT) && x.bits % (1 << y.bits) != 0;
    let number = match op {
        Add | Sub | Mul | Shl => x.exact(op, Flags::NUW, y),
        UDiv => x.bits / y.bits,
        URem => x.bits % y.bits,
        SDiv => x.signed() / y.signed(),
        SRem => x.signed() % y.signed(),
        LShr => x.bits >> y.bits,
        AShr => x.signed() >> y.bits,
        And => x.bits & y.bits,
        Or => x.bits | y.bits,
        _ => x.bits ^ y.bits,
    };
    Ok((!is_poison).then(|| Int::new(x.width, number)))
}

fn cast(op: CastOp, flags: Flags, x: Int, width: u32) -> Option<Int> {
    let result = Int::new(width, if op == CastOp::SExt { x.signed() } else { x.bits });
    let is_poison = (flags & (Flags::NUW | Flags::NSW))
        .iter()
        .any(|flag| result.read(flag) != x.read(flag))
        || flags.contains(Flags::NNEG) && x.signed() < 0;
    (!is_poison).then_some(result)
}

/// The result of a call. That of checked arithmetic has the overflow bit above the number.
fn call(intrinsic: Intrinsic, x: Int, y: Int) -> Int {
    let pick = |predicate| if x.compare(predicate, y) { x } else { y };
    let checked = |op, flag| {
        let wrapped = Int::new(WIDTH, x.exact(op, flag, y));
        Int::new(WIDTH + 1, i64::from(x.wraps(op, flag, y)) << WIDTH | wrapped.bits)
    };
    match intrinsic {
        Intrinsic::UMin => pick(IntPredicate::Ule),
        Intrinsic::UMax => pick(IntPredicate::Uge),
        Intrinsic::SMin => pick(IntPredicate::Sle),
        Intrinsic::SMax => pick(IntPredicate::Sge),
        Intrinsic::USubSat => Int::new(WIDTH, (x.bits - y.bits).max(0)),
        Intrinsic::UAddSat => Int::new(WIDTH, (x.bits + y.bits).min((1 << WIDTH) - 1)),
        Intrinsic::SAddWithOverflow => checked(BinaryOp::Add, Flags::NSW),
        Intrinsic::UAddWithOverflow => checked(BinaryOp::Add, Flags::NUW),
        Intrinsic::SSubWithOverflow => checked(BinaryOp::Sub, Flags::NSW),
        Intrinsic::USubWithOverflow => checked(BinaryOp::Sub, Flags::NUW),
        Intrinsic::SMulWithOverflow => checked(BinaryOp::Mul, Flags::NSW),
        Intrinsic::UMulWithOverflow => checked(BinaryOp::Mul, Flags::NUW),
        _ => panic!("no program calls {intrinsic}"),
    }
}

struct Run<'a> {
    ctx: &'a Context,
    func: &'a Function,
    args: [Int; 2],
    results: Vec<Option<Int>>,
}

impl Run<'_> {
    fn value(&self, value: Value) -> Option<Int> {
        match (value.as_inst(), value.as_arg()) {
            (Some(inst), _) => self.results[inst.index()],
            (_, Some(position)) => Some(self.args[position]),
            _ => self
                .ctx
                .as_int(value)
                .map(|int| Int::new(int.width(), int.unsigned() as i64)),
        }
    }

    fn evaluate(&self, inst: Inst) -> Outcome {
        let func = self.func;
        let operand = |index| self.value(func.operand(inst, index));
        let pair = |first| Option::zip(operand(first), operand(first + 1));
        let width = func.ty(inst).int_width().unwrap_or(0);
        Ok(match func.op(inst) {
            Op::Binary(op) => binary(op, func.flags(inst), operand(0), operand(1))?,
            Op::Cast(op) => operand(0).and_then(|x| cast(op, func.flags(inst), x, width)),
            Op::ICmp(predicate) => pair(0).map(|(x, y)| Int::new(1, x.compare(predicate, y).into())),
            Op::Select => operand(0).and_then(|condition| operand(2 - condition.bits as usize)),
            Op::Call(..) => pair(1).map(|(x, y)| call(func.intrinsic(self.ctx, inst).unwrap(), x, y)),
            Op::ExtractValue => {
                pair(0).map(|(both, member)| Int::new(width, both.bits >> (member.bits as u32 * WIDTH)))
            }
            _ => None,
        })
    }

    fn execute(&mut self, report: &mut impl FnMut(Block, &dyn Fn(Value) -> Option<Int>)) -> Result<(), Undefined> {
        let func = self.func;
        let mut block = func.entry();
        for _ in 0..MAX_BLOCKS {
            for inst in func.body(block) {
                self.results[inst.index()] = self.evaluate(inst)?;
            }
            report(block, &|value| self.value(value));
            let next = match *func.succs(block) {
                [only] => only,
                [if_true, if_false] => match self
                    .value(func.operand(func.terminator(block), 0))
                    .ok_or(Undefined)?
                    .bits
                {
                    0 => if_false,
                    _ => if_true,
                },
                _ => break,
            };
            let inputs: Vec<_> = func
                .phis(next)
                .map(|phi| self.value(func.phi_value(phi, block).unwrap()))
                .collect();
            for (phi, input) in func.phis(next).zip(inputs) {
                self.results[phi.index()] = input;
            }
            block = next;
        }
        Ok(())
    }
}

/// Runs `func` on every pair of arguments, and reports the values at the end of each block that is passed.
pub fn run_on_all_inputs(ctx: &Context, func: &Function, mut report: impl FnMut(Block, &dyn Fn(Value) -> Option<Int>)) {
    for input in 0..1 << (2 * WIDTH) {
        let args = [Int::new(WIDTH, input >> WIDTH), Int::new(WIDTH, input)];
        let results = vec![None; func.inst_capacity()];
        // What was seen before undefined behaviour still counts, since facts never look ahead.
        let _ = Run {
            ctx,
            func,
            args,
            results,
        }
        .execute(&mut report);
    }
}
