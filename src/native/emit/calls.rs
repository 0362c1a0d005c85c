//! Calls: plain ones, invocations, tail calls, and those to routines and stubs.

use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, ExceptionTableData, ExceptionTableItem, InstBuilder};
use cranelift_codegen::isa::CallConv;
use smallvec::{SmallVec, smallvec};

use super::passing::{Outgoing, Part, REGISTER_COUNT, StackItem, result_registers};
use super::state::{Emitter, External, Held, Lanes, TRAP};
use crate::ir::{Access, Block, Call, Constant, Inst, Op, TailKind, Type, Value};
use crate::native::abi::{Abi, ByValue, Convention, Place};
use crate::native::code::Referent;
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::Scalar;
use crate::native::stubs::{Stub, TAIL_CALL_WORDS_BUDGET};

/// The most bytes of a `byval` argument that are copied word by word, where Cranelift could call `memcpy`.
const INLINE_COPY_BUDGET: u32 = 128;
/// The most instructions that are looked through between a tail call and its return.
const TAIL_BUDGET: usize = 64;

enum Callee {
    Named(External),
    Address(clif::Value),
}

/// A call whose arguments are ready.
struct Prepared {
    callee: Callee,
    signature: clif::SigRef,
    args: Vec<clif::Value>,
}

impl Emitter<'_> {
    pub fn call_instruction(&mut self, inst: Inst, call: &Call<'_>) -> Supported<()> {
        let (ctx, func) = (self.ctx, self.func);
        let name = call.direct_callee().map_or("", |callee| ctx.symbol(callee).name());
        let result = match ctx.constant(call.callee) {
            Some(Constant::InlineAsm(asm)) => Held::Lanes(self.empty_assembly(asm, call, func.ty(inst))?),
            _ if let Some(held) = self.machine_intrinsic(name, call.args, func.ty(inst))? => held,
            _ if name.starts_with("llvm.") => Held::Lanes(self.intrinsic(name, call, func.ty(inst))?),
            _ if self.is_square_root(inst, call) => Held::Lanes(smallvec![self.square_root(name, call.args[0])?]),
            _ => self.call_function(inst, call)?,
        };
        self.define(inst, result)?;
        if func.op(inst).is_terminator() {
            self.jump(func.block_of(inst), 0)?;
        }
        Ok(())
    }

    fn call_function(&mut self, inst: Inst, call: &Call<'_>) -> Supported<Held> {
        if let Some(&(tag, _)) = call.site.bundles.first() {
            return unsupported(format_args!("the operand bundle `{}`", self.ctx.text(tag)));
        }
        let abi = Abi::of_call(self.ctx, self.machine, self.func, call)?;
        let callee = match call.callee.as_global() {
            Some(global) if self.ctx.symbol(global).as_variable().is_none() => {
                Callee::Named(External::Linked(Referent::Global(global)))
            }
            _ => Callee::Address(self.scalar(call.callee)?),
        };
        let mut args = SmallVec::<[Held; 6]>::new();
        for &arg in call.args {
            args.push(self.in_best_form(arg)?);
        }
        let outgoing = self.place_arguments(&abi, args)?;
        match self.func.op(inst) {
            Op::Call(_, TailKind::MustTail) => self.tail_call(&abi, callee, outgoing),
            Op::Call(_, TailKind::Tail) if self.is_guaranteed_tail_call(&abi, inst) => {
                self.tail_call(&abi, callee, outgoing)
            }
            Op::Invoke(_) => self.call_with(&abi, callee, outgoing, Some(self.func.block_of(inst))),
            _ => self.call_with(&abi, callee, outgoing, None),
        }
    }

    fn place_arguments(&mut self, abi: &Abi, args: impl IntoIterator<Item = Held>) -> Supported<Outgoing> {
        let mut outgoing = Outgoing {
            stack_words: abi.taken.stack_bytes.div_ceil(8),
            ..Outgoing::default()
        };
        for (passed, mut held) in abi.args.iter().zip(args) {
            if let Some(copy) = passed.by_value {
                let source = self.lanes_of(held, passed.ty)[0];
                if let Some(offset) = copy.offset {
                    self.place_copy(abi.convention, &mut outgoing, source, copy, offset);
                    continue;
                }
                let address = self.temporary(copy.size.into(), copy.align)?;
                self.copy_bytes(address, source, copy.size.into())?;
                held = Held::Lanes(smallvec![address]);
            }
            for part in self.send(passed, held)? {
                self.place(&mut outgoing, part);
            }
        }
        Ok(outgoing)
    }

    /// It reads no byte beyond the source's end.
    fn place_copy(
        &mut self,
        convention: Convention,
        outgoing: &mut Outgoing,
        source: clif::Value,
        copy: ByValue,
        offset: u32,
    ) {
        let mut copied = 0;
        if convention == Convention::SystemV && copy.size > INLINE_COPY_BUDGET {
            let words = copy.size / 8;
            outgoing
                .stack
                .insert(offset / 8, StackItem::Block { address: source, words });
            copied = 8 * words;
        }
        for start in (copied..copy.size).step_by(8) {
            let size = (copy.size - start).min(8);
            let value = self.load_lane(Scalar::int(8 * size).at(start.into()), source);
            let place = Place::Stack(offset + start);
            self.place(outgoing, Part { place, value, size: 8 });
        }
    }

    fn place_result_address(&mut self, abi: &Abi, outgoing: &mut Outgoing, address: Option<clif::Value>) {
        if let (Some(place), Some(value)) = (abi.result_address, address) {
            self.place(outgoing, Part { place, value, size: 8 });
        }
    }

    fn callee_address(&mut self, callee: Callee) -> clif::Value {
        match callee {
            Callee::Named(external) => self.address_of(external),
            Callee::Address(address) => address,
        }
    }

    fn prepare(&mut self, abi: &Abi, callee: Callee, outgoing: &Outgoing) -> Prepared {
        let (params, args) = self.flatten_arguments(abi.convention, outgoing);
        let signature = self.import_signature(clif::Signature {
            params,
            returns: result_registers(abi).iter().map(|&(_, ty)| AbiParam::new(ty)).collect(),
            call_conv: abi.convention.call_conv(),
        });
        Prepared {
            callee,
            signature,
            args,
        }
    }

    fn import_signature(&mut self, signature: clif::Signature) -> clif::SigRef {
        let entry = self.signatures.entry(signature);
        *entry.or_insert_with_key(|signature| self.out.import_signature(signature.clone()))
    }

    /// Every call is a near one. The linker or the JIT adds a jump where the callee is far.
    fn import_function(&mut self, external: External, signature: clif::SigRef) -> clif::FuncRef {
        let name = self.name_of(external);
        self.out.import_function(clif::ExtFuncData {
            name,
            signature,
            colocated: true,
            patchable: false,
        })
    }

    fn plain_call(&mut self, call: Prepared) -> Lanes {
        let inst = match call.callee {
            Callee::Named(external) => {
                let function = self.import_function(external, call.signature);
                self.out.ins().call(function, &call.args)
            }
            Callee::Address(address) => self.out.ins().call_indirect(call.signature, address, &call.args),
        };
        self.out.inst_results(inst).into()
    }

    /// `invoking` is the block whose `invoke` this is.
    fn call_with(
        &mut self,
        abi: &Abi,
        mut callee: Callee,
        mut outgoing: Outgoing,
        invoking: Option<Block>,
    ) -> Supported<Held> {
        let ty = abi.result.ty;
        let mut result_slot = None;
        if abi.result_address.is_some() {
            let size = self.ctx.alloc_size(ty).unwrap_or(0);
            let slot = self.new_slot(size, self.ctx.align_of(ty).bytes().max(16))?;
            let address = self.slot_address(slot);
            self.place_result_address(abi, &mut outgoing, Some(address));
            result_slot = Some(slot);
        }
        if abi.is_variadic && abi.convention == Convention::SystemV && abi.taken.vector > 0 {
            let stack_words = outgoing.stack_words;
            outgoing.push_word(self.callee_address(callee));
            callee = Callee::Named(External::Linked(Referent::Stub(Stub::VariadicCall { stack_words })));
        }
        let call = self.prepare(abi, callee, &outgoing);
        let returned = match invoking {
            Some(block) => self.invoke(abi, call, block)?,
            None => self.plain_call(call),
        };
        let Some(slot) = result_slot else {
            return self.take_result(abi, &returned);
        };
        let address = self.slot_address(slot);
        self.load(ty, address, Access::default()).map(Held::Lanes)
    }

    fn take_result(&mut self, abi: &Abi, returned: &[clif::Value]) -> Supported<Held> {
        let mut registers = [None; REGISTER_COUNT];
        for ((index, _), &value) in result_registers(abi).into_iter().zip(returned) {
            registers[index] = Some(value);
        }
        let mut contents = Lanes::new();
        for leaf in &abi.result.leaves {
            for &place in &leaf.places {
                contents.push(match place {
                    Place::Register(index) => registers[index as usize].expect("each register that is used is listed"),
                    _ => self.pop_x87(self.lane_type(leaf.ty)?)?,
                });
            }
        }
        self.receive(&abi.result, &contents)
    }

    /// Goes on in a new block, whose parameters are what the callee returns.
    fn invoke(&mut self, abi: &Abi, call: Prepared, block: Block) -> Supported<Lanes> {
        let Some(&pad) = self.pads.get(&self.func.succs(block)[1]) else {
            return unsupported("an `invoke` without a landing pad");
        };
        if !abi.convention.call_conv().supports_exceptions() {
            return unsupported("an `invoke` with the Win64 convention");
        }
        let mut landing = self.destination(block, 1)?;
        landing.args.extend([BlockArg::TryCallExn(0), BlockArg::TryCallExn(1)]);
        let returning = self.inner_block();
        let registers = result_registers(abi).into_iter();
        let returned: Lanes = registers
            .map(|(_, ty)| self.out.append_block_param(returning, ty))
            .collect();
        let passed_on: Vec<BlockArg> = (0..returned.len() as u32).map(BlockArg::TryCallRet).collect();

        let dfg = &mut self.out.func.dfg;
        let handler = ExceptionTableItem::Tag(
            clif::ExceptionTag::from_u32(pad),
            dfg.block_call(landing.block, &landing.args),
        );
        let table = ExceptionTableData::new(call.signature, dfg.block_call(returning, &passed_on), [handler]);
        let table = dfg.exception_tables.push(table);
        match call.callee {
            Callee::Named(external) => {
                let function = self.import_function(external, call.signature);
                self.out.ins().try_call(function, &call.args, table)
            }
            Callee::Address(address) => self.out.ins().try_call_indirect(address, &call.args, table),
        };
        self.out.switch_to_block(returning);
        Ok(returned)
    }

    /// Whether a `tail` call is between `tailcc` functions, and only markers, jumps and phis part it from the return.
    fn is_guaranteed_tail_call(&self, abi: &Abi, call: Inst) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let are_both_tailcc = abi.convention == Convention::Tail && self.abi.convention == Convention::Tail;
        if !are_both_tailcc || func.ty(call) != func.return_type() {
            return false;
        }
        let mut result = Value::from(call);
        let mut next = func.next_inst(call);
        for _ in 0..TAIL_BUDGET {
            let Some(inst) = next else { break };
            match func.op(inst) {
                Op::Return => return func.operands(inst).iter().all(|&returned| returned == result),
                Op::Jump => {
                    let from = func.block_of(inst);
                    let to = func.succs(from)[0];
                    let carrier = func.phis(to).find(|&phi| func.phi_value(phi, from) == Some(result));
                    result = carrier.map_or(result, Value::from);
                    next = func.first_non_phi(to);
                }
                _ if func.intrinsic(ctx, inst).is_some_and(|intrinsic| intrinsic.is_marker()) => {
                    next = func.next_inst(inst)
                }
                _ => break,
            }
        }
        false
    }

    fn tail_call(&mut self, abi: &Abi, callee: Callee, mut outgoing: Outgoing) -> Supported<Held> {
        if abi.convention != self.abi.convention || abi.result.ty != self.abi.result.ty {
            return unsupported("a `musttail` call that changes the convention or the type of the result");
        }
        let result_address = self.own_result_address();
        self.place_result_address(abi, &mut outgoing, result_address);
        if abi.convention == Convention::Tail {
            self.popping_tail_call(abi, callee, &outgoing);
        } else {
            self.c_tail_call(abi, callee, outgoing)?;
        }
        self.continue_unreachably();
        self.zeros(abi.result.ty).map(Held::Lanes)
    }

    fn popping_tail_call(&mut self, abi: &Abi, callee: Callee, outgoing: &Outgoing) {
        let call = self.prepare(abi, callee, outgoing);
        self.close_frame();
        match call.callee {
            Callee::Named(external) => {
                let function = self.import_function(external, call.signature);
                self.out.ins().return_call(function, &call.args)
            }
            Callee::Address(address) => self.out.ins().return_call_indirect(call.signature, address, &call.args),
        };
    }

    /// To Cranelift this is a call that never returns; see [`stubs::tail_call`](crate::native::stubs::tail_call).
    fn c_tail_call(&mut self, abi: &Abi, callee: Callee, mut outgoing: Outgoing) -> Supported<()> {
        let stack_words = outgoing.stack_words;
        if abi.convention == Convention::Win64 {
            return unsupported("a `musttail` call with the Win64 convention");
        }
        if stack_words > TAIL_CALL_WORDS_BUDGET || abi.taken.stack_bytes > self.abi.taken.stack_bytes {
            return unsupported("a `musttail` call with this many stack arguments");
        }
        // A variadic function passes on what it was given beyond its parameters.
        if let Some(variadic) = &self.variadic {
            for (register, &given) in outgoing.registers.iter_mut().zip(&variadic.registers) {
                *register = register.or(given);
            }
        }
        outgoing.push_word(self.callee_address(callee));
        let call = self.prepare(abi, Callee::Named(External::TailCall { stack_words }), &outgoing);
        self.plain_call(call);
        // A block that ends in a trap would be put out of line, as cold.
        let never = self.inner_block();
        self.out.ins().jump(never, &[]);
        self.out.switch_to_block(never);
        self.out.ins().trap(TRAP);
        Ok(())
    }

    /// Calls a function of the C library, or of the compiler's support library.
    pub fn call_typed(&mut self, name: &str, args: &[(Type, clif::Value)], result: Type) -> Supported<Lanes> {
        let params: SmallVec<[Type; 4]> = args.iter().map(|&(ty, _)| ty).collect();
        let abi = Abi::of_routine(self.ctx, self.machine, result, &params)?;
        if abi.convention == Convention::Win64 && (result == Type::I128 || params.contains(&Type::I128)) {
            return unsupported("this operation on integers of over 64 bits on Windows");
        }
        let outgoing = self.place_arguments(&abi, args.iter().map(|&(_, value)| Held::Lanes(smallvec![value])))?;
        let callee = Callee::Named(External::Linked(Referent::Routine(name.to_owned())));
        let returned = self.call_with(&abi, callee, outgoing, None)?;
        Ok(self.lanes_of(returned, result))
    }

    /// Likewise, where each value has the type of its register.
    pub fn call_routine(&mut self, name: &str, args: &[clif::Value], result: clif::Type) -> Supported<clif::Value> {
        let type_of = |register| Self::type_of_lane(Scalar::filling(register));
        let args: SmallVec<[_; 4]> = args.iter().map(|&arg| (type_of(self.register_of(arg)), arg)).collect();
        Ok(self.call_typed(name, &args, type_of(result))?[0])
    }

    pub fn call_stub(&mut self, stub: Stub, args: &[clif::Value], results: &[clif::Type]) -> Lanes {
        let signature = self.import_signature(clif::Signature {
            params: args.iter().map(|&arg| AbiParam::new(self.register_of(arg))).collect(),
            returns: results.iter().copied().map(AbiParam::new).collect(),
            call_conv: CallConv::SystemV,
        });
        self.plain_call(Prepared {
            callee: Callee::Named(External::Linked(Referent::Stub(stub))),
            signature,
            args: args.to_vec(),
        })
    }
}
