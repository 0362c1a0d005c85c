//! What is remembered of a module from one pass to the next, and that it follows each edit.

use swpp_midend::ir::{BinaryOp, Function, Inst, Module, Op, Type, Value};
use swpp_midend::pass::{FunctionPass, PassContext, Pipeline};
use swpp_midend::{pipeline, text};

const ARMS: &str = "
@g = global i32 0
declare void @use(i32)
define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = mul i32 %x, %y
  call void @use(i32 %a)
  ret void
right:
  %b = mul i32 %y, 1
  store i32 %b, ptr @g
  ret void
}";

fn body(module: &mut Module) -> &mut Function {
    let function = module.ctx.lookup("f").unwrap();
    module.bodies.get_mut(function).unwrap()
}

fn products(func: &Function) -> Vec<Inst> {
    func.insts_where(|op| op == Op::Binary(BinaryOp::Mul)).collect()
}

/// Claims that all is simple, which the right arm is not, and then makes the left arm multiply by 1 too.
struct EditLeftArm;

impl FunctionPass for EditLeftArm {
    fn name(&self) -> &'static str {
        "edit-left-arm"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        func.mark_all_unchanged();
        func.set_operand(products(func)[0], 1, cx.ctx.int(Type::I32, 1));
    }
}

/// How many products are left after [`EditLeftArm`] and each of `pipelines`, which are separate runs.
fn products_left(pipelines: &[&str]) -> usize {
    let mut module = text::parse(ARMS).unwrap();
    let mut pipeline = Pipeline::new().then(EditLeftArm);
    for passes in pipelines {
        let whole = std::mem::take(&mut pipeline).then_all(pipeline::parse(passes).unwrap());
        whole.run(&mut module).unwrap();
    }
    products(body(&mut module)).len()
}

#[test]
fn simplify_looks_again_only_at_what_has_changed() {
    assert_eq!(products_left(&["dce"]), 2);
    assert_eq!(products_left(&["simplify"]), 1);
    assert_eq!(products_left(&["simplify<only_changes=true>"]), 1);
}

#[test]
fn simplify_looks_at_everything_where_more_may_be_known_of_the_module() {
    assert_eq!(products_left(&["infer-attrs,simplify<only_changes=true>"]), 0);
    assert_eq!(products_left(&["dce", "simplify<only_changes=true>"]), 0);
}

#[test]
fn compaction_keeps_the_marks() {
    let mut module = text::parse(ARMS).unwrap();
    let ctx = module.ctx.clone();
    let func = body(&mut module);
    func.mark_all_unchanged();
    func.set_operand(products(func)[1], 1, Value::arg(1));
    func.compact(&ctx);
    assert_eq!(func.changed_insts().collect::<Vec<_>>(), products(func)[1..]);
}

#[test]
fn references_follow_a_body_that_is_edited() {
    let mut module = text::parse(ARMS).unwrap();
    let [function, callee, variable] = ["f", "use", "g"].map(|name| module.ctx.lookup(name).unwrap());
    let references = module.bodies.references(&module.ctx, function).unwrap();
    let ([call], [mention]) = (&references.calls[..], &references.mentions[..]) else {
        panic!("{references:?}");
    };
    assert_eq!(call.callee, callee.into());
    assert_eq!(mention.value, variable.into());

    let store = mention.site().user;
    body(&mut module).erase(store);
    let references = module.bodies.references(&module.ctx, function).unwrap();
    assert_eq!(references.calls.len(), 1);
    assert!(references.mentions.is_empty());
}

#[test]
fn an_intrinsic_is_declared_again_once_it_has_been_removed() {
    let mut module = Module::new();
    let declare = |module: &Module| {
        let intrinsic = swpp_midend::ir::Intrinsic::UMin;
        module.ctx.declare_intrinsic(intrinsic, Type::I32, &[Type::I32; 2])
    };
    let first = declare(&module);
    assert_eq!(declare(&module), first);
    module.remove(first);
    let second = declare(&module);
    assert_ne!(second, first);
    assert_eq!(module.ctx.lookup("llvm.umin.i32"), Some(second));
}

#[test]
fn operations_are_equal_where_all_their_fields_are() {
    let source = "
declare void @g()
declare void @h(i32)
define void @f(ptr %p, i32 %x, float %z) personality ptr @g {
  alloca i32
  alloca i32, align 8
  alloca i64, align 8
  add i32 %x, %x
  sub i32 %x, %x
  zext i32 %x to i64
  sext i32 %x to i64
  icmp eq i32 %x, %x
  icmp ne i32 %x, %x
  fcmp oeq float %z, %z
  fcmp one float %z, %z
  getelementptr i8, ptr %p, i32 %x
  getelementptr i16, ptr %p, i32 %x
  load i32, ptr %p
  load volatile i32, ptr %p
  store i32 %x, ptr %p
  store i32 %x, ptr %p, align 1
  atomicrmw add ptr %p, i32 %x monotonic
  atomicrmw sub ptr %p, i32 %x monotonic
  atomicrmw sub ptr %p, i32 %x seq_cst
  cmpxchg ptr %p, i32 0, i32 1 seq_cst seq_cst
  cmpxchg ptr %p, i32 0, i32 1 seq_cst monotonic
  cmpxchg weak ptr %p, i32 0, i32 1 seq_cst monotonic
  fence acquire
  fence release
  call void @g()
  tail call void @g()
  call void @h(i32 %x)
  freeze i32 %x
  invoke void @g() to label %next unwind label %cleans
next:
  invoke void @h(i32 %x) to label %done unwind label %catches
cleans:
  landingpad { ptr, i32 } cleanup
  br label %done
catches:
  landingpad { ptr, i32 } catch ptr null
  unreachable
done:
  ret void
}";
    let module = text::parse(source).unwrap();
    let func = module.function("f").unwrap();
    for first in func.all_insts() {
        for second in func.all_insts() {
            let (a, b) = (func.op(first), func.op(second));
            assert_eq!(a == b, first == second, "{a:?} and {b:?}");
        }
    }
}

#[test]
fn the_pass_compact_frees_many_erased_instructions_but_not_few() {
    for (dead, is_freed) in [(40, true), (3, false)] {
        let sums = (0..dead).map(|number| format!("%dead{number} = add i32 %x, {number}\n"));
        let source = format!("define i32 @f(i32 %x) {{\n{}ret i32 %x\n}}", sums.collect::<String>());
        let mut module = text::parse(source).unwrap();
        pipeline::parse("dce").unwrap().run(&mut module).unwrap();
        let before = module.to_string();
        assert_eq!(module.function("f").unwrap().inst_capacity(), dead + 1);

        pipeline::parse("compact").unwrap().run(&mut module).unwrap();
        let capacity = module.function("f").unwrap().inst_capacity();
        assert_eq!(capacity, if is_freed { 1 } else { dead + 1 });
        assert_eq!(module.to_string(), before);
    }
}
