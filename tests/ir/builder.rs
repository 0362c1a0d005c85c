use proptest::prelude::*;
use swpp_midend::interp::{Datum, Interpreter};
use swpp_midend::ir::builder::{BuildError, FunctionBuilder, Var};
use swpp_midend::ir::{CastOp, IntPredicate, Module, Op, Type, Value};

/// A module with `i64 @f(i64)`.
fn build(body: impl FnOnce(&mut FunctionBuilder<'_>)) -> Result<Module, BuildError> {
    let mut module = Module::new();
    let function = module.declare_function("f", Type::I64, &[Type::I64])?;
    let mut builder = FunctionBuilder::new(&mut module, function)?;
    body(&mut builder);
    builder.finish()?;
    Ok(module)
}

fn call(module: &Module, argument: u64) -> Datum {
    Interpreter::new(module)
        .call("f", &[Datum::Bits(argument.into())])
        .unwrap()
}

#[test]
fn only_variables_that_change_get_phis() {
    let module = build(|b| {
        let (n, zero, one) = (b.param(0), b.int(Type::I64, 0), b.int(Type::I64, 1));
        let (i, sum, step) = (b.variable("i", n), b.declare("sum", Type::I64), b.variable("step", one));
        let more = |b: &mut FunctionBuilder<'_>| {
            let i = b.get(i);
            b.icmp(IntPredicate::Sgt, i, zero)
        };
        b.while_loop(more, |b| {
            let [count, total, step] = [i, sum, step].map(|var| b.get(var));
            let (total, count) = (b.add(total, count), b.sub(count, step));
            b.set(sum, total);
            b.set(i, count);
        });
        let result = b.get(sum);
        b.ret(result);
    })
    .unwrap();
    assert_eq!(call(&module, 10), Datum::Bits(55));
    let func = module.function("f").unwrap();
    let phis = func.all_insts().filter(|&inst| func.op(inst) == Op::Phi);
    assert_eq!(
        phis.map(|phi| func.value_name(phi.into())).collect::<Vec<_>>(),
        ["i", "sum"]
    );
}

#[test]
fn fields_and_elements_follow_the_layout() {
    let module = build(|b| {
        let (record, x) = (b.ctx().struct_type(&[Type::I8, Type::I64]), b.param(0));
        let array = b.ctx().array_type(record, 4);
        let (original, copy, two) = (b.slot(array), b.slot(array), b.int(Type::I32, 2));
        b.clear(array, original);
        let element = b.element_address(record, original, two);
        let field = b.field_address(record, element, 1);
        b.store(x, field);
        b.copy(array, copy, original);
        let element = b.field_address(array, copy, 2);
        let whole = b.load(record, element);
        let result = b.extract(whole, 1);
        b.ret(result);
    });
    assert_eq!(call(&module.unwrap(), 77), Datum::Bits(77));
}

#[test]
fn dead_blocks_need_no_end() {
    let module = build(|b| {
        let x = b.param(0);
        b.if_else(Value::TRUE, |b| b.ret(x), |b| b.ret(x));
    });
    assert_eq!(call(&module.unwrap(), 3), Datum::Bits(3));
}

#[test]
fn a_mistake_names_the_line_that_made_it() {
    let line = line!() + 3;
    let error = build(|b| {
        let (x, narrow) = (b.param(0), b.int(Type::I32, 1));
        let sum = b.add(x, narrow);
        b.ret(sum);
    });
    let mistakes = error.unwrap_err().mistakes;
    assert_eq!(
        (mistakes.len(), mistakes[0].caller.file(), mistakes[0].caller.line()),
        (1, file!(), line)
    );
    assert!(
        mistakes[0]
            .message
            .ends_with("`add` needs operands of one type, not i64 and i32"),
        "{mistakes:?}"
    );
}

#[test]
fn each_misuse_is_explained() {
    let explains = |misuse: fn(&mut FunctionBuilder<'_>), reason: &str| {
        let error = build(|b| {
            misuse(b);
            b.ret(Value::arg(0));
        });
        let first = error.unwrap_err().mistakes.remove(0);
        assert!(
            first.message.contains(reason) && first.caller.file() == file!(),
            "{first:?}"
        );
    };
    explains(
        |b| b.unreachable(),
        "block `entry` has already ended with `unreachable`",
    );
    explains(|b| _ = b.param(1), "there is no parameter 1");
    explains(|b| _ = b.int(Type::F64, 1), "cannot have type double");
    explains(
        |b| _ = b.add(Value::arg(5), Value::arg(0)),
        "belongs to another function",
    );
    explains(|b| _ = b.get(Var::from_u32(3)), "belongs to another function");
    explains(|b| b.jump(b.current_block()), "nothing may branch to the entry block");
    explains(
        |b| _ = b.field_address(Type::I32, Value::arg(0), 0),
        "i32 has no field 0",
    );
    explains(
        |b| _ = b.load(Type::I8, Value::arg(0)),
        "the address must be a pointer, not i64",
    );
    explains(
        |b| _ = b.call(b.ctx().lookup("f").unwrap(), &[]),
        "takes 1 argument, not 0",
    );
    explains(
        |b| b.if_then(Value::arg(0), |_| {}),
        "the condition has type i64, but must have type i1",
    );
    explains(
        |b| {
            let count = b.declare("count", Type::I8);
            b.set(count, Value::TRUE);
        },
        "variable `count` has type i8",
    );
    explains(
        |b| {
            let (open, other) = (b.block("open"), b.block("other"));
            b.branch(Value::TRUE, open, other);
            b.switch_to(other);
        },
        "block `open` has no end",
    );
}

#[test]
fn symbols_are_declared_once() {
    let mut module = build(|b| b.ret(Value::arg(0))).unwrap();
    let f = module.declare_function("f", Type::I64, &[Type::I64]).unwrap();
    assert!(
        FunctionBuilder::new(&mut module, f)
            .err()
            .unwrap()
            .to_string()
            .ends_with("@f already has a body")
    );
    let error = module.declare_variadic("f", Type::VOID, &[]).unwrap_err().to_string();
    assert!(
        error.ends_with("@f is already declared as i64 (i64), not void (...)"),
        "{error}"
    );
    assert!(module.add_global("f", Value::TRUE).is_err());
    assert!(module.add_constant("c", Value::arg(0)).is_err());
    assert_ne!(module.add_c_string("a"), module.add_c_string("b"));
    swpp_midend::ir::verify(&module).unwrap();
}

/// A block: assignments `to = from` or `to = from + to`, and where it goes if a variable is even or odd.
type Step = (Vec<(usize, usize, bool)>, usize, [usize; 2]);
const BLOCKS: usize = 6;

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let assignments = prop::collection::vec((0..3usize, 0..3usize, any::<bool>()), 0..3);
    prop::collection::vec((assignments, 0..3usize, [0..BLOCKS, 0..BLOCKS]), BLOCKS)
}

proptest! {
    #[test]
    fn variables_behave_as_variables_on_any_graph(steps in steps(), start in 0..100u64) {
        const FUEL: i128 = 12;
        let (mut values, mut at) = ([start, 1, 2], 0);
        for _ in 0..FUEL {
            let (assignments, tested, targets) = &steps[at];
            assignments.iter().for_each(|&(to, from, adds)| values[to] = values[from] + if adds { values[to] } else { 0 });
            at = targets[(values[*tested] % 2) as usize];
        }

        let module = build(|b| {
            let [one, two, fuel] = [1, 2, FUEL].map(|number| b.int(Type::I64, number));
            let vars = [b.param(0), one, two].map(|initial| b.variable("v", initial));
            let (fuel, exit) = (b.variable("fuel", fuel), b.block("exit"));
            let blocks: Vec<_> = steps.iter().map(|_| b.block("step")).collect();
            b.jump(blocks[0]);
            for (&block, (assignments, tested, targets)) in blocks.iter().zip(&steps).rev() {
                b.switch_to(block);
                for &(to, from, adds) in assignments {
                    let (old, source) = (b.get(vars[to]), b.get(vars[from]));
                    let new = if adds { b.add(old, source) } else { source };
                    b.set(vars[to], new);
                }
                let (left, next, tested) = (b.get(fuel), b.block("next"), b.get(vars[*tested]));
                let less = b.sub(left, one);
                b.set(fuel, less);
                b.switch(less, &[(0, exit)], next);
                b.switch_to(next);
                let is_odd = b.resize(tested, Type::I1, false);
                b.branch(is_odd, blocks[targets[1]], blocks[targets[0]]);
            }
            b.switch_to(exit);
            let result = b.get(vars[2]);
            b.ret(result);
        });
        prop_assert_eq!(call(&module.unwrap(), start), Datum::Bits(values[2].into()));
    }
}

#[test]
fn statements_nest_without_closures() {
    // The sum of the odd numbers from n down, less one for each even number, stopping at 2.
    let module = build(|b| {
        let (n, [zero, one, two]) = (b.param(0), [0, 1, 2].map(|number| b.int(Type::I64, number)));
        let (i, sum) = (b.variable("i", n), b.variable("sum", zero));
        let each = b.begin_loop();
        let (at, total) = (b.get(i), b.get(sum));
        let more = b.icmp(IntPredicate::Sgt, at, two);
        b.break_unless(each, more);
        let (next, low_bit) = (b.sub(at, one), b.and(at, one));
        b.set(i, next);
        let is_odd = b.icmp(IntPredicate::Ne, low_bit, zero);
        let mut choice = b.begin_if(is_odd);
        let grown = b.add(total, at);
        b.set(sum, grown);
        b.jump(each.header);
        b.begin_else(&mut choice);
        let shrunk = b.sub(total, one);
        b.set(sum, shrunk);
        b.end_if(choice);
        b.end_loop(each);
        let result = b.get(sum);
        b.ret(result);
    });
    assert_eq!(call(&module.unwrap(), 7), Datum::Bits(7 + 5 + 3 - 2));
}

#[test]
fn floats_have_constants_and_operators() {
    let module = build(|b| {
        let (n, half) = (b.param(0), b.float(Type::F32, 0.5));
        let x = b.cast(CastOp::SiToFp, n, Type::F32);
        let twice = b.fdiv(x, half);
        let result = b.cast(CastOp::FpToSi, twice, Type::I64);
        b.ret(result);
    });
    assert_eq!(call(&module.unwrap(), 21), Datum::Bits(42));
    assert!(format!("{:?}", build(|b| _ = b.float(Type::I8, 1.0)).unwrap_err()).contains("not i8"));
}

#[test]
fn a_module_for_a_machine_has_its_layout() {
    let offset = |module: Module| module.ctx.field_offsets(module.ctx.struct_type(&[Type::I8, Type::I64]))[1];
    assert_eq!(offset(Module::without_machine()), 4);
    assert_eq!(offset(Module::for_triple("aarch64-pc-windows-msvc")), 8);
    assert_eq!(offset(Module::new()), align_of::<i64>() as u64);
    assert!(
        Module::for_triple("riscv64-linux-gnu")
            .to_string()
            .contains("target triple = \"riscv64-linux-gnu\"")
    );
}

#[test]
fn what_another_function_made_is_a_mistake() {
    struct Outer {
        param: Value,
        sum: Value,
        var: Var,
    }
    let misuses: [fn(&mut FunctionBuilder<'_>, &Outer); 6] = [
        |b, outer| _ = b.add(outer.param, outer.param),
        |b, outer| _ = b.mul(outer.sum, outer.sum),
        |b, outer| _ = b.get(outer.var),
        |b, outer| _ = b.variable("copy", outer.sum),
        |b, outer| _ = b.extract(outer.sum, 0),
        |b, outer| _ = b.with_cursor(|cursor| cursor.freeze(outer.sum)),
    ];
    // Both functions start alike, so each index of one exists in the other.
    let start = |b: &mut FunctionBuilder<'_>| {
        let param = b.param(0);
        let sum = b.add(param, param);
        let var = b.variable("v", sum);
        Outer { param, sum, var }
    };
    for misuse in misuses {
        let error = build(|b| {
            let outer = start(b);
            let closure = b.module().declare_function("closure", Type::I64, &[Type::I64]).unwrap();
            let mut inner = FunctionBuilder::new(b.module(), closure).unwrap();
            let own = start(&mut inner);
            misuse(&mut inner, &outer);
            inner.ret(own.sum);
            let first = inner.finish().unwrap_err().mistakes.remove(0);
            assert!(first.message.contains("belongs to another function"), "{first:?}");
            assert_eq!(first.caller.file(), file!());
            b.ret(outer.sum);
        });
        error.unwrap();
    }
}

#[test]
fn the_builder_and_its_cursor_share_values() {
    let module = build(|b| {
        let x = b.param(0);
        let sum = b.add(x, x);
        let frozen = b.with_cursor(|cursor| {
            cursor
                .func
                .set_flags(sum.as_inst().unwrap(), swpp_midend::ir::Flags::NSW);
            cursor.freeze(sum)
        });
        let result = b.add(frozen, x);
        b.ret(result);
    })
    .unwrap();
    assert_eq!(call(&module, 5), Datum::Bits(15));
    let func = module.function("f").unwrap();
    let sum = func.first_inst(func.entry()).unwrap();
    assert_eq!(func.operands(sum), [Value::arg(0); 2]);
    assert!(module.to_string().contains("add nsw"));
}
