use swpp_midend::ir::{Align, Block, Inst, PostDomTree, Type};
use swpp_midend::text;

const SOURCE: &str = "declare void @g(ptr align 8, ptr align 2, ptr)
define void @f(ptr %p, i1 %c, i1 %d) {
entry:
  %a = load i8, ptr %p
  store i16 0, ptr %p
  %b = cmpxchg ptr %p, i32 0, i32 1 monotonic monotonic
  call void @g(ptr align 4 %p, ptr align 16 %p, ptr %p)
  br i1 %c, label %choose, label %stop
choose:
  br i1 %d, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %x = phi i8 [ %a, %left ], [ 1, %right ]
  ret void
stop:
  unreachable
}";

#[test]
fn accesses_have_types_and_arguments_have_alignments() {
    let module = text::parse(SOURCE).unwrap();
    let (ctx, func) = (&module.ctx, module.function("f").unwrap());
    let insts: Vec<Inst> = func.all_insts().collect();
    let accessed = [0, 1, 2, 3].map(|index| func.accessed_type(ctx, insts[index]));
    assert_eq!(accessed, [Some(Type::I8), Some(Type::I16), Some(Type::I32), None]);
    let call = func.call(ctx, insts[3]).unwrap();
    assert_eq!(
        [0, 1, 2].map(|position| call.param_align(position)),
        [Align::new(8), Align::new(16), None]
    );
}

#[test]
fn paths_to_different_exits_never_meet() {
    let module = text::parse(SOURCE).unwrap();
    let func = module.function("f").unwrap();
    let [_, _, left, right, join, stop] = func.blocks().collect::<Vec<Block>>()[..] else {
        panic!("not six blocks")
    };
    let tree = PostDomTree::new(func);
    assert_eq!(tree.common_post_dominator(left, right), Some(join));
    assert_eq!(tree.common_post_dominator(left, stop), None);
}

#[test]
fn compacting_keeps_each_value_on_its_edge() {
    let mut module = text::parse(SOURCE).unwrap();
    let func = module.bodies.iter_mut().next().unwrap();
    let [_, _, left, right, ..] = func.blocks().collect::<Vec<Block>>()[..] else {
        panic!("too few blocks")
    };
    // The edges into the phi are then in another order than their blocks.
    func.move_block(left, Some(right));
    let before = text::print_function(&module.ctx, func);
    func.compact(&module.ctx);
    assert_eq!(text::print_function(&module.ctx, func), before);
    let load = func.all_insts().next().unwrap();
    let site = func.single_use(load).unwrap();
    assert_eq!(func.block_name(func.block_of_use(site)), "left");
}

#[test]
fn inferred_attributes_go_with_the_body() {
    use swpp_midend::ir::{Align, Cursor, Function, Op, Position, Type, Value};
    use swpp_midend::{pipeline, target, text};

    for removes_first in [true, false] {
        let source = "define void @set(ptr %p) noinline {\n  ret void\n}";
        let mut module = text::parse(source).unwrap();
        let set = module.ctx.lookup("set").unwrap();
        let declared = module.ctx.function_signature(set);
        pipeline::o2(&target::Generic).run(&mut module).unwrap();
        assert_ne!(module.ctx.function_signature(set), declared);

        if removes_first {
            module.remove_body(set);
        }
        let mut body = Function::new(&module.ctx, set);
        let entry = body.add_block();
        let answer = module.ctx.int(Type::I32, 42);
        Cursor::new(&mut body, &module.ctx, Position::End(entry)).store(answer, Value::arg(0), Align::ONE);
        body.set_terminator(entry, Op::Return, Type::VOID, &[], &[]);
        module.set_body(body);
        assert_eq!(module.ctx.function_signature(set), declared);
    }
}
