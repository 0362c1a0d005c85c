//! The little machine code that is written by hand, for what Cranelift has no instruction for.

use cranelift_codegen::RegClass;
use cranelift_codegen::isa::unwind::UnwindInst;

use super::machine::Architecture;
use super::x86_routines::Routine;

/// A routine with the System V or AAPCS64 convention. An object has a private copy of each that it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stub {
    /// `() -> ptr`: the caller's stack pointer.
    StackPointer,
    /// `(ptr new, i64 size)`: moves the `size` bytes at the caller's stack pointer to `new`, and the pointer with them.
    MoveFrame,
    /// `(ptr, expected low, expected high, new low, new high) -> (old low, old high)`, atomically.
    CompareExchange128,
    /// Sets `al` to the bound on vector registers that a variadic callee wants on x86-64, and goes on to the address
    /// that follows so many words of stack arguments.
    VariadicCall {
        stack_words: u32,
    },
    /// `(ptr)`: pushes the float of so many bits on the x87 stack, which Cranelift never touches.
    X87Push {
        width: u32,
    },
    /// `(ptr)`: pops it, rounded to so many bits.
    X87Pop {
        width: u32,
    },
    /// Each replaces the top two floats by one.
    X87Add,
    X87Sub,
    X87Mul,
    X87Div,
    /// `() -> i64`: pops two floats, and gives the flags of comparing the top one with the other.
    X87Compare,
    /// One of x86's own intrinsics.
    X86 {
        routine: Routine,
        immediate: Option<u8>,
    },
    /// `()`: one instruction that has no operands.
    AArch64 {
        instruction: u32,
    },
}

const X86_RET: u8 = 0xc3;
const X86_SET_AL: [u8; 2] = [0xb0, 8];
const AARCH64_RET: u32 = 0xd65f03c0;

/// Going down, it touches each page on the way, so that a guard page is not jumped. The stack pointer is never above
/// bytes that matter, since a signal may come at any time.
const X86_MOVE_FRAME: &[&[u8]] = &[
    &[0x41, 0x5b],                               //        pop r11
    &[0x48, 0x89, 0xe2],                         //        mov rdx, rsp
    &[0x48, 0x39, 0xd7],                         //        cmp rdi, rdx
    &[0x73, 0x2b],                               //        jae up
    &[0x48, 0x81, 0xec, 0x00, 0x10, 0x00, 0x00], // probe: sub rsp, 4096
    &[0x48, 0x39, 0xfc],                         //        cmp rsp, rdi
    &[0x76, 0x07],                               //        jbe down
    &[0x48, 0x83, 0x0c, 0x24, 0x00],             //        or qword [rsp], 0
    &[0xeb, 0xed],                               //        jmp probe
    &[0x48, 0x89, 0xfc],                         // down:  mov rsp, rdi
    &[0x31, 0xc9],                               //        xor ecx, ecx
    &[0x48, 0x39, 0xf1],                         // next:  cmp rcx, rsi
    &[0x73, 0x1e],                               //        jae done
    &[0x48, 0x8b, 0x04, 0x0a],                   //        mov rax, [rdx + rcx]
    &[0x48, 0x89, 0x04, 0x0f],                   //        mov [rdi + rcx], rax
    &[0x48, 0x83, 0xc1, 0x08],                   //        add rcx, 8
    &[0xeb, 0xed],                               //        jmp next
    &[0x48, 0x83, 0xee, 0x08],                   // up:    sub rsi, 8
    &[0x72, 0x0a],                               //        jb done
    &[0x48, 0x8b, 0x04, 0x32],                   //        mov rax, [rdx + rsi]
    &[0x48, 0x89, 0x04, 0x37],                   //        mov [rdi + rsi], rax
    &[0xeb, 0xf0],                               //        jmp up
    &[0x48, 0x89, 0xfc],                         // done:  mov rsp, rdi
    &[0x41, 0x53],                               //        push r11
    &[X86_RET],
];

const AARCH64_MOVE_FRAME: &[u32] = &[
    0x910003e2,  //        mov x2, sp
    0xaa0203e3,  //        mov x3, x2
    0xeb02001f,  //        cmp x0, x2
    0x540001a2,  //        b.hs up
    0xd1400463,  // probe: sub x3, x3, #4096
    0xeb00007f,  //        cmp x3, x0
    0x54000089,  //        b.ls down
    0x9100007f,  //        mov sp, x3
    0xf94003ff,  //        ldr xzr, [sp]
    0x17fffffb,  //        b probe
    0x9100001f,  // down:  mov sp, x0
    0xb4000161,  // next:  cbz x1, end
    0xf8408444,  //        ldr x4, [x2], #8
    0xf8008404,  //        str x4, [x0], #8
    0xd1002021,  //        sub x1, x1, #8
    0x17fffffc,  //        b next
    0xb40000a1,  // up:    cbz x1, done
    0xd1002021,  //        sub x1, x1, #8
    0xf8616844,  //        ldr x4, [x2, x1]
    0xf8216804,  //        str x4, [x0, x1]
    0x17fffffc,  //        b up
    0x9100001f,  // done:  mov sp, x0
    AARCH64_RET, // end:
];

const X86_COMPARE_EXCHANGE: &[&[u8]] = &[
    &[0x49, 0x89, 0xdb],             // mov r11, rbx
    &[0x48, 0x89, 0xf0],             // mov rax, rsi
    &[0x48, 0x89, 0xcb],             // mov rbx, rcx
    &[0x4c, 0x89, 0xc1],             // mov rcx, r8
    &[0xf0, 0x48, 0x0f, 0xc7, 0x0f], // lock cmpxchg16b [rdi]
    &[0x4c, 0x89, 0xdb],             // mov rbx, r11
    &[X86_RET],
];

/// A pair is read atomically only if the store succeeds, so a mismatch writes back what was there.
const AARCH64_COMPARE_EXCHANGE: &[u32] = &[
    0xc87f9c06, // again: ldaxp x6, x7, [x0]
    0xeb0100df, //        cmp x6, x1
    0xfa4200e0, //        ccmp x7, x2, #0, eq
    0x9a860068, //        csel x8, x3, x6, eq
    0x9a870089, //        csel x9, x4, x7, eq
    0xc82aa408, //        stlxp w10, x8, x9, [x0]
    0x35ffff4a, //        cbnz w10, again
    0xaa0603e0, //        mov x0, x6
    0xaa0703e1, //        mov x1, x7
    AARCH64_RET,
];

impl Stub {
    pub fn code(self, architecture: Architecture) -> Vec<u8> {
        match (self, architecture) {
            (Self::MoveFrame, Architecture::X86_64) => X86_MOVE_FRAME.concat(),
            (Self::MoveFrame, Architecture::AArch64) => words(AARCH64_MOVE_FRAME),
            (Self::CompareExchange128, Architecture::X86_64) => X86_COMPARE_EXCHANGE.concat(),
            (Self::CompareExchange128, Architecture::AArch64) => words(AARCH64_COMPARE_EXCHANGE),
            // lea rax, [rsp + 8]
            (Self::StackPointer, Architecture::X86_64) => vec![0x48, 0x8d, 0x44, 0x24, 0x08, X86_RET],
            // mov x0, sp
            (Self::StackPointer, Architecture::AArch64) => words(&[0x910003e0, AARCH64_RET]),
            (Self::VariadicCall { stack_words }, _) => {
                // jmp [rsp + offset]
                let offset = 8 + 8 * stack_words;
                [&X86_SET_AL[..], &[0xff, 0xa4, 0x24], &offset.to_le_bytes()].concat()
            }
            // fld [rdi]
            (Self::X87Push { width: 32 }, _) => vec![0xd9, 0x07, X86_RET],
            (Self::X87Push { width: 64 }, _) => vec![0xdd, 0x07, X86_RET],
            (Self::X87Push { .. }, _) => vec![0xdb, 0x2f, X86_RET],
            // fstp [rdi]
            (Self::X87Pop { width: 32 }, _) => vec![0xd9, 0x1f, X86_RET],
            (Self::X87Pop { width: 64 }, _) => vec![0xdd, 0x1f, X86_RET],
            (Self::X87Pop { .. }, _) => vec![0xdb, 0x3f, X86_RET],
            // faddp, fsubp, fmulp and fdivp st(1), st(0)
            (Self::X87Add, _) => vec![0xde, 0xc1, X86_RET],
            (Self::X87Sub, _) => vec![0xde, 0xe9, X86_RET],
            (Self::X87Mul, _) => vec![0xde, 0xc9, X86_RET],
            (Self::X87Div, _) => vec![0xde, 0xf9, X86_RET],
            // fucomip st(0), st(1); fstp st(0); pushf; pop rax
            (Self::X87Compare, _) => vec![0xdf, 0xe9, 0xdd, 0xd8, 0x9c, 0x58, X86_RET],
            (Self::X86 { routine, immediate }, _) => [routine.code(immediate), vec![X86_RET]].concat(),
            (Self::AArch64 { instruction }, _) => words(&[instruction, AARCH64_RET]),
        }
    }

    /// The name of its local symbol, for debuggers and profilers.
    pub fn name(self) -> String {
        match self {
            Self::X86 { .. } | Self::AArch64 { .. } => "swpp.Intrinsic".to_owned(),
            _ => format!("swpp.{self:?}").replace([' ', '{', '}', ':'], ""),
        }
    }
}

fn words(instructions: &[u32]) -> Vec<u8> {
    instructions.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A register that a prologue saves.
pub(super) struct SavedRegister {
    number: u8,
    is_general: bool,
    /// Where it lies, from the frame pointer.
    offset: i32,
}

pub(super) fn saved_registers(prologue: &[(u32, UnwindInst)]) -> Vec<SavedRegister> {
    let mut area = 0;
    let mut saved = Vec::new();
    for (_, step) in prologue {
        match *step {
            UnwindInst::DefineNewFrame {
                offset_downward_to_clobbers,
                ..
            } => area = -(offset_downward_to_clobbers as i32),
            UnwindInst::SaveReg { clobber_offset, reg } => saved.push(SavedRegister {
                number: reg.hw_enc(),
                is_general: reg.class() == RegClass::Int,
                offset: area + clobber_offset as i32,
            }),
            _ => {}
        }
    }
    saved
}

/// The most stack words that [`tail_call`] can copy, since AArch64's offsets have twelve bits.
pub(super) const TAIL_CALL_WORDS_BUDGET: u32 = 4000;

/// The end of a `musttail` call with a C convention, for which Cranelift has no tail calls.
///
/// It is jumped to with the arguments ready, and the callee's address after the `stack_words` words on the stack. It
/// copies those over the function's own arguments, which take the same room, and takes the frame down.
pub(super) fn tail_call(architecture: Architecture, stack_words: u32, saved: &[SavedRegister]) -> Vec<u8> {
    match architecture {
        Architecture::X86_64 => x86_tail_call(stack_words, saved),
        Architecture::AArch64 => aarch64_tail_call(stack_words, saved),
    }
}

fn x86_tail_call(stack_words: u32, saved: &[SavedRegister]) -> Vec<u8> {
    // mov r11, [rsp + 8 * word]
    let load_word = |word: u32| [[0x4c, 0x8b, 0x9c, 0x24], (8 * word).to_le_bytes()].concat();
    let mut code = Vec::new();
    for word in 0..stack_words {
        code.extend(load_word(word));
        // mov [rbp + 16 + 8 * word], r11
        code.extend([0x4c, 0x89, 0x9d]);
        code.extend((16 + 8 * word).to_le_bytes());
    }
    code.extend(load_word(stack_words));
    for register in saved {
        // mov register, [rbp + offset]
        code.extend([
            0x48 | register.number >> 3 << 2,
            0x8b,
            0x85 | (register.number & 7) << 3,
        ]);
        code.extend(register.offset.to_le_bytes());
    }
    code.extend(X86_SET_AL);
    // leave; jmp r11
    code.extend([0xc9, 0x41, 0xff, 0xe3]);
    code
}

fn aarch64_tail_call(stack_words: u32, saved: &[SavedRegister]) -> Vec<u8> {
    // ldr x16, [sp, #8 * word]
    let load_word = |word: u32| 0xf94003f0 | word << 10;
    let mut code = Vec::new();
    for word in 0..stack_words {
        // str x16, [x29, #16 + 8 * word]
        code.extend([load_word(word), 0xf90003b0 | (word + 2) << 10]);
    }
    code.push(load_word(stack_words));
    for register in saved {
        // ldur register, [x29, #offset]
        let opcode = if register.is_general { 0xf84003a0 } else { 0xfc4003a0 };
        code.push(opcode | (register.offset as u32 & 0x1ff) << 12 | u32::from(register.number));
    }
    // mov sp, x29; ldp x29, x30, [sp], #16; br x16
    code.extend([0x910003bf, 0xa8c17bfd, 0xd61f0200]);
    words(&code)
}

/// Turns the call whose relocation is at `at` into a jump to `target`, in the same code.
pub(super) fn patch_call_to_jump(architecture: Architecture, code: &mut [u8], at: usize, target: usize) {
    let distance = (target - at) as u32;
    let word = match architecture {
        Architecture::X86_64 => {
            code[at - 1] = 0xe9;
            distance - 4
        }
        Architecture::AArch64 => 0x14000000 | distance >> 2,
    };
    code[at..at + 4].copy_from_slice(&word.to_le_bytes());
}

/// Turns x86-64's load from the global offset table, whose relocation is at `at`, into a move of `number`.
pub(super) fn patch_x86_load_to_number(code: &mut [u8], at: usize, number: u32) {
    // The register moves from the instruction's `reg` field to its `r/m` field.
    code[at - 3] = 0x48 | code[at - 3] >> 2 & 1;
    code[at - 2] = 0xc7;
    code[at - 1] = 0xc0 | code[at - 1] >> 3 & 7;
    code[at..at + 4].copy_from_slice(&number.to_le_bytes());
}

/// Turns one of AArch64's two instructions for such a load into the move of the low or the high half of `number`.
pub(super) fn patch_aarch64_load_to_number(code: &mut [u8], at: usize, number: u32, is_second: bool) {
    let register = u32::from(code[at] & 31);
    let word = if is_second {
        // movk register, #high, lsl 16
        0xf2a00000 | number >> 16 << 5 | register
    } else {
        // movz register, #low
        0xd2800000 | (number & 0xffff) << 5 | register
    };
    code[at..at + 4].copy_from_slice(&word.to_le_bytes());
}

/// A jump to any address, for a callee that a relative call in the JIT cannot reach.
pub(super) fn far_jump(architecture: Architecture, address: u64) -> Vec<u8> {
    let jump = match architecture {
        // jmp [rip + 2]; ud2
        Architecture::X86_64 => vec![0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b],
        // ldr x16, #8; br x16
        Architecture::AArch64 => words(&[0x58000050, 0xd61f0200]),
    };
    [&jump[..], &address.to_le_bytes()].concat()
}
