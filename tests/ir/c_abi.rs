//! The C conventions: signatures that are known to be right, and random ones against real compilers.

mod differential;
mod random;

use swpp_midend::c_abi::{CFunction, CType};
use swpp_midend::interp::{Datum, Interpreter};
use swpp_midend::ir::builder::FunctionBuilder;
use swpp_midend::ir::{Module, Type, verify};

const X86_64: &str = "x86_64-unknown-linux-gnu";
const AARCH64: &str = "aarch64-unknown-linux-gnu";

fn declared(triple: &str, result: CType, params: &[CType]) -> String {
    let mut module = Module::for_triple(triple);
    let signature = CFunction::new(&module.ctx, result, params).unwrap();
    signature.declare(&mut module, "f").unwrap();
    let text = module.to_string();
    let line = text.lines().find_map(|line| line.strip_prefix("declare "));
    line.unwrap().to_owned()
}

#[test]
fn signatures_are_lowered_as_the_conventions_say() {
    use CType::*;
    let record = |fields: &[CType]| CType::structure(fields.to_vec());
    let large = record(&[I64, I64, I64]);
    let cases = [
        (Void, vec![record(&[I32, I32])], "void @f(i64)", "void @f(i64)"),
        (
            U16,
            vec![I8, Bool],
            "zeroext i16 @f(i8 signext, i1 zeroext)",
            "i16 @f(i8, i1)",
        ),
        (
            record(&[Float, Float, Float]),
            vec![record(&[Double, I8])],
            "{ <2 x float>, float } @f(double, i8)",
            "{ float, float, float } @f([2 x i64])",
        ),
        (
            large.clone(),
            vec![large],
            "void @f(ptr noalias sret([24 x i8]) align 8, ptr byval([24 x i8]) align 8)",
            "void @f(ptr noalias sret([24 x i8]) align 8, ptr)",
        ),
        (
            Void,
            vec![I64, I64, I64, I64, I64, record(&[Pointer, I64]), I64],
            "void @f(i64, i64, i64, i64, i64, ptr byval([16 x i8]) align 8, i64)",
            "void @f(i64, i64, i64, i64, i64, [2 x i64], i64)",
        ),
        (
            record(&[LongDouble]),
            vec![record(&[]), record(&[I8, I32]).packed()],
            "x86_fp80 @f(ptr byval([5 x i8]) align 8)",
            "fp128 @f(i64)",
        ),
    ];
    for (result, params, on_x86_64, on_aarch64) in cases {
        assert_eq!(declared(X86_64, result.clone(), &params), on_x86_64);
        assert_eq!(declared(AARCH64, result, &params), on_aarch64);
    }
}

#[test]
fn what_cannot_be_passed_is_refused() {
    let error = |triple, param| {
        CFunction::new(&Module::for_triple(triple).ctx, CType::Void, &[param])
            .unwrap_err()
            .to_string()
    };
    assert!(error("x86_64-pc-windows-msvc", CType::I32).contains("is not known"));
    assert!(error("arm64-apple-macosx", CType::I32).contains("is not known"));
    assert!(error(X86_64, CType::array(CType::I8, 2)).contains("no array by value"));
    assert!(error(X86_64, CType::structure([CType::Void])).contains("only a result"));

    let mut module = Module::for_triple(X86_64);
    let signature = CFunction::new(&module.ctx, CType::Void, &[CType::structure([CType::I32])]).unwrap();
    let callee = signature.declare(&mut module, "callee").unwrap();
    let caller = module.declare_function("caller", Type::VOID, &[Type::I32]).unwrap();
    let mut b = FunctionBuilder::new(&mut module, caller).unwrap();
    let number = b.param(0);
    signature.call(&mut b, callee, &[number]);
    b.ret_void();
    let mistake = b.finish().unwrap_err().mistakes.remove(0);
    assert_eq!(
        mistake.message,
        "argument 1 has type i32, but must be an address, or an aggregate of 4 bytes"
    );
    assert_eq!(mistake.caller.file(), file!());
}

#[test]
fn a_structure_comes_back_through_both_sides_of_a_call() {
    let pair = CType::structure([CType::I32, CType::I16, CType::I64]);
    for triple in [X86_64, AARCH64] {
        let mut module = Module::for_triple(triple);
        let signature = CFunction::new(&module.ctx, pair.clone(), &[CType::I8, pair.clone()]).unwrap();
        let echo = signature.declare(&mut module, "echo").unwrap();
        let mut b = FunctionBuilder::new(&mut module, echo).unwrap();
        let params = signature.params(&mut b);
        let field = b.offset_address(params[1], pair.field_offsets()[1]);
        let widened = b.resize(params[0], Type::I16, true);
        b.store(widened, field);
        signature.ret(&mut b, params[1]);
        b.finish().unwrap();

        let main = module.declare_function("main", Type::I64, &[]).unwrap();
        let mut b = FunctionBuilder::new(&mut module, main).unwrap();
        let ty = b.ctx().struct_type(&[Type::I32, Type::I16, Type::I64]);
        let fields = [b.int(Type::I32, 1), b.int(Type::I16, 2), b.int(Type::I64, 100)];
        let args = [b.int(Type::I8, -5), b.ctx().aggregate(ty, &fields)];
        let returned = signature.call(&mut b, echo, &args);
        let whole = b.load(ty, returned);
        let (second, third) = (b.extract(whole, 1), b.extract(whole, 2));
        let second = b.resize(second, Type::I64, true);
        let sum = b.add(second, third);
        b.ret(sum);
        b.finish().unwrap();
        assert_eq!(Interpreter::new(&module).call("main", &[]).unwrap(), Datum::Bits(95));
    }
}

#[test]
fn random_signatures_give_valid_code() {
    let cases = random::cases(1, 100);
    for triple in [X86_64, AARCH64] {
        verify(&differential::our_side(triple, &cases)).unwrap();
    }
}
