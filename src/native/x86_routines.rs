//! The machine code for x86's own intrinsics, where Cranelift has no instruction for them. Each becomes a stub.
//!
//! As System V has it, vectors come in `xmm0`, `xmm1` and so on, and integers and pointers in `rdi` and `rsi`. The
//! result is left in `xmm0` and `xmm1`, or in `rax`.

/// The code of a stub, without its `ret`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Routine {
    start: &'static [u8],
    /// Whether `start` ends in an instruction that lacks its last byte, which is the intrinsic's last argument.
    pub takes_immediate: bool,
    rest: &'static [u8],
}

impl Routine {
    fn then(self, rest: &'static [u8]) -> Self {
        Self { rest, ..self }
    }

    pub fn code(self, immediate: Option<u8>) -> Vec<u8> {
        [self.start, immediate.as_slice(), self.rest].concat()
    }
}

fn plain(start: &'static [u8]) -> Routine {
    Routine {
        start,
        takes_immediate: false,
        rest: &[],
    }
}

fn with_immediate(start: &'static [u8]) -> Routine {
    Routine {
        takes_immediate: true,
        ..plain(start)
    }
}

const VZEROUPPER: &[u8] = b"\xc5\xf8\x77";

/// The one instruction that does `operation` to 128 bits. A wider form does the same to each 128.
pub(super) fn for_each_chunk(operation: &str) -> Option<Routine> {
    Some(match operation {
        "addsub.pd" => plain(b"\x66\x0f\xd0\xc1"),
        "addsub.ps" => plain(b"\xf2\x0f\xd0\xc1"),
        "hadd.pd" => plain(b"\x66\x0f\x7c\xc1"),
        "hadd.ps" => plain(b"\xf2\x0f\x7c\xc1"),
        "hsub.pd" => plain(b"\x66\x0f\x7d\xc1"),
        "hsub.ps" => plain(b"\xf2\x0f\x7d\xc1"),
        "phadd.d" => plain(b"\x66\x0f\x38\x02\xc1"),
        "phadd.sw" => plain(b"\x66\x0f\x38\x03\xc1"),
        "phadd.w" => plain(b"\x66\x0f\x38\x01\xc1"),
        "phsub.d" => plain(b"\x66\x0f\x38\x06\xc1"),
        "phsub.sw" => plain(b"\x66\x0f\x38\x07\xc1"),
        "phsub.w" => plain(b"\x66\x0f\x38\x05\xc1"),
        "psad.bw" => plain(b"\x66\x0f\xf6\xc1"),
        "psign.b" => plain(b"\x66\x0f\x38\x08\xc1"),
        "psign.d" => plain(b"\x66\x0f\x38\x0a\xc1"),
        "psign.w" => plain(b"\x66\x0f\x38\x09\xc1"),
        "pshuf.b" => plain(b"\x66\x0f\x38\x00\xc1"),
        "pmadd.ub.sw" => plain(b"\x66\x0f\x38\x04\xc1"),
        "pmul.hr.sw" => plain(b"\x66\x0f\x38\x0b\xc1"),
        "min.sd" => plain(b"\xf2\x0f\x5d\xc1"),
        "min.ss" => plain(b"\xf3\x0f\x5d\xc1"),
        "max.sd" => plain(b"\xf2\x0f\x5f\xc1"),
        "max.ss" => plain(b"\xf3\x0f\x5f\xc1"),
        "cvtsd2ss" => plain(b"\xf2\x0f\x5a\xc1"),
        "aesdec" => plain(b"\x66\x0f\x38\xde\xc1"),
        "aesdeclast" => plain(b"\x66\x0f\x38\xdf\xc1"),
        "aesenc" => plain(b"\x66\x0f\x38\xdc\xc1"),
        "aesenclast" => plain(b"\x66\x0f\x38\xdd\xc1"),
        "sha1msg1" => plain(b"\x0f\x38\xc9\xc1"),
        "sha1msg2" => plain(b"\x0f\x38\xca\xc1"),
        "sha1nexte" => plain(b"\x0f\x38\xc8\xc1"),
        "sha256msg1" => plain(b"\x0f\x38\xcc\xc1"),
        "sha256msg2" => plain(b"\x0f\x38\xcd\xc1"),
        "vgf2p8mulb" => plain(b"\x66\x0f\x38\xcf\xc1"),
        "rcp.ps" => plain(b"\x0f\x53\xc0"),
        "rcp.ss" => plain(b"\xf3\x0f\x53\xc0"),
        "rsqrt.ps" => plain(b"\x0f\x52\xc0"),
        "rsqrt.ss" => plain(b"\xf3\x0f\x52\xc0"),
        "cvtps2dq" | "cvt.ps2dq" => plain(b"\x66\x0f\x5b\xc0"),
        "cvttps2dq" | "cvtt.ps2dq" => plain(b"\xf3\x0f\x5b\xc0"),
        "cvtpd2dq" => plain(b"\xf2\x0f\xe6\xc0"),
        "cvttpd2dq" => plain(b"\x66\x0f\xe6\xc0"),
        "cvtpd2ps" => plain(b"\x66\x0f\x5a\xc0"),
        "phminposuw" => plain(b"\x66\x0f\x38\x41\xc0"),
        "aesimc" => plain(b"\x66\x0f\x38\xdb\xc0"),
        "round.pd" => with_immediate(b"\x66\x0f\x3a\x09\xc0"),
        "round.ps" => with_immediate(b"\x66\x0f\x3a\x08\xc0"),
        "aeskeygenassist" => with_immediate(b"\x66\x0f\x3a\xdf\xc0"),
        "round.sd" => with_immediate(b"\x66\x0f\x3a\x0b\xc1"),
        "round.ss" => with_immediate(b"\x66\x0f\x3a\x0a\xc1"),
        "dppd" => with_immediate(b"\x66\x0f\x3a\x41\xc1"),
        "dpps" | "dp.ps" => with_immediate(b"\x66\x0f\x3a\x40\xc1"),
        "insertps" => with_immediate(b"\x66\x0f\x3a\x21\xc1"),
        "pclmulqdq" => with_immediate(b"\x66\x0f\x3a\x44\xc1"),
        "sha1rnds4" => with_immediate(b"\x0f\x3a\xcc\xc1"),
        "vgf2p8affineqb" => with_immediate(b"\x66\x0f\x3a\xce\xc1"),
        "vgf2p8affineinvqb" => with_immediate(b"\x66\x0f\x3a\xcf\xc1"),
        "psllv.d" => plain(b"\xc4\xe2\x79\x47\xc1"),
        "psllv.q" => plain(b"\xc4\xe2\xf9\x47\xc1"),
        "psrlv.d" => plain(b"\xc4\xe2\x79\x45\xc1"),
        "psrlv.q" => plain(b"\xc4\xe2\xf9\x45\xc1"),
        "psrav.d" => plain(b"\xc4\xe2\x79\x46\xc1"),
        "vpermilvar.pd" => plain(b"\xc4\xe2\x79\x0d\xc1"),
        "vpermilvar.ps" => plain(b"\xc4\xe2\x79\x0c\xc1"),
        "vfmaddsub.pd" => plain(b"\xc4\xe2\xf1\xa6\xc2"),
        "vfmaddsub.ps" => plain(b"\xc4\xe2\x71\xa6\xc2"),
        _ => return None,
    })
}

/// The code for the intrinsic `llvm.x86.{name}`, which takes all its operands at once.
pub(super) fn for_whole(name: &str) -> Option<Routine> {
    Some(match name {
        "sse2.pause" => plain(b"\xf3\x90"),
        "sse.sfence" => plain(b"\x0f\xae\xf8"),
        "sse2.lfence" => plain(b"\x0f\xae\xe8"),
        "sse2.mfence" => plain(b"\x0f\xae\xf0"),
        // clflush [rdi]
        "sse2.clflush" => plain(b"\x0f\xae\x3f"),
        // ldmxcsr [rdi]
        "sse.ldmxcsr" => plain(b"\x0f\xae\x17"),
        // stmxcsr [rdi]
        "sse.stmxcsr" => plain(b"\x0f\xae\x1f"),
        "sse2.maskmov.dqu" => plain(b"\x66\x0f\xf7\xc1"),
        // rdtsc; shl rdx, 32; or rax, rdx
        "rdtsc" => plain(b"\x0f\x31\x48\xc1\xe2\x20\x48\x09\xd0"),
        // mov ecx, edi; xgetbv; shl rdx, 32; or rax, rdx
        "xgetbv" => plain(b"\x89\xf9\x0f\x01\xd0\x48\xc1\xe2\x20\x48\x09\xd0"),
        // Each converts from xmm0 to eax or rax.
        "sse.cvtss2si" => plain(b"\xf3\x0f\x2d\xc0"),
        "sse.cvtss2si64" => plain(b"\xf3\x48\x0f\x2d\xc0"),
        "sse.cvttss2si" => plain(b"\xf3\x0f\x2c\xc0"),
        "sse.cvttss2si64" => plain(b"\xf3\x48\x0f\x2c\xc0"),
        "sse2.cvtsd2si" => plain(b"\xf2\x0f\x2d\xc0"),
        "sse2.cvtsd2si64" => plain(b"\xf2\x48\x0f\x2d\xc0"),
        "sse2.cvttsd2si" => plain(b"\xf2\x0f\x2c\xc0"),
        "sse2.cvttsd2si64" => plain(b"\xf2\x48\x0f\x2c\xc0"),
        // mov eax, edi; crc32 eax, sil
        "sse42.crc32.32.8" => plain(b"\x89\xf8\xf2\x40\x0f\x38\xf0\xc6"),
        // mov eax, edi; crc32 eax, si
        "sse42.crc32.32.16" => plain(b"\x89\xf8\x66\xf2\x0f\x38\xf1\xc6"),
        // mov eax, edi; crc32 eax, esi
        "sse42.crc32.32.32" => plain(b"\x89\xf8\xf2\x0f\x38\xf1\xc6"),
        // mov eax, edi; crc32 rax, rsi
        "sse42.crc32.64.64" => plain(b"\x89\xf8\xf2\x48\x0f\x38\xf1\xc6"),
        // Each has the operands rax, rdi and rsi, or their low halves.
        "bmi.bextr.32" => plain(b"\xc4\xe2\x48\xf7\xc7"),
        "bmi.bextr.64" => plain(b"\xc4\xe2\xc8\xf7\xc7"),
        "bmi.bzhi.32" => plain(b"\xc4\xe2\x48\xf5\xc7"),
        "bmi.bzhi.64" => plain(b"\xc4\xe2\xc8\xf5\xc7"),
        "bmi.pdep.32" => plain(b"\xc4\xe2\x43\xf5\xc6"),
        "bmi.pdep.64" => plain(b"\xc4\xe2\xc3\xf5\xc6"),
        "bmi.pext.32" => plain(b"\xc4\xe2\x42\xf5\xc6"),
        "bmi.pext.64" => plain(b"\xc4\xe2\xc2\xf5\xc6"),
        "sse41.mpsadbw" => with_immediate(b"\x66\x0f\x3a\x42\xc1"),
        // movaps xmm3, xmm0; movaps xmm0, xmm2; sha256rnds2 xmm3, xmm1; movaps xmm0, xmm3
        "sha256rnds2" => plain(b"\x0f\x28\xd8\x0f\x28\xc2\x0f\x38\xcb\xd9\x0f\x28\xc3"),
        "vcvtps2ph.128" => with_immediate(b"\xc4\xe3\x79\x1d\xc0"),
        // vinsertf128 ymm0, ymm0, xmm1, 1; vcvtps2ph xmm0, ymm0, imm; vzeroupper
        "vcvtps2ph.256" => with_immediate(b"\xc4\xe3\x7d\x18\xc1\x01\xc4\xe3\x7d\x1d\xc0").then(VZEROUPPER),
        // cvtpd2ps xmm0, xmm0; cvtpd2ps xmm1, xmm1; movlhps xmm0, xmm1
        "avx.cvt.pd2.ps.256" => plain(b"\x66\x0f\x5a\xc0\x66\x0f\x5a\xc9\x0f\x16\xc1"),
        // cvtpd2dq xmm0, xmm0; cvtpd2dq xmm1, xmm1; movlhps xmm0, xmm1
        "avx.cvt.pd2dq.256" => plain(b"\xf2\x0f\xe6\xc0\xf2\x0f\xe6\xc9\x0f\x16\xc1"),
        // cvttpd2dq xmm0, xmm0; cvttpd2dq xmm1, xmm1; movlhps xmm0, xmm1
        "avx.cvtt.pd2dq.256" => plain(b"\x66\x0f\xe6\xc0\x66\x0f\xe6\xc9\x0f\x16\xc1"),
        // vinsertf128 ymm0, ymm0, xmm1, 1; vinsertf128 ymm2, ymm2, xmm3, 1; vpermd ymm0, ymm2, ymm0;
        // vextractf128 xmm1, ymm0, 1
        "avx2.permd" | "avx2.permps" => {
            plain(b"\xc4\xe3\x7d\x18\xc1\x01\xc4\xe3\x6d\x18\xd3\x01\xc4\xe2\x6d\x36\xc0\xc4\xe3\x7d\x19\xc1\x01")
                .then(VZEROUPPER)
        }
        _ => return string_comparison(name.strip_prefix("sse42.pcmp")?.strip_suffix("128")?),
    })
}

/// A name such as `istriz` says whether the lengths are implicit or explicit, and then which result is wanted.
fn string_comparison(name: &str) -> Option<Routine> {
    let (instruction, result) = name.split_at_checked(5)?;
    let comparison = match instruction {
        "istrm" => with_immediate(b"\x66\x0f\x3a\x62\xc1"),
        "istri" => with_immediate(b"\x66\x0f\x3a\x63\xc1"),
        // These start with mov eax, edi; mov edx, esi.
        "estrm" => with_immediate(b"\x89\xf8\x89\xf2\x66\x0f\x3a\x60\xc1"),
        "estri" => with_immediate(b"\x89\xf8\x89\xf2\x66\x0f\x3a\x61\xc1"),
        _ => return None,
    };
    Some(comparison.then(match result {
        // mov eax, ecx; a mask is already in its place.
        "" => b"\x89\xc8",
        // seta al, and so on; movzx eax, al
        "a" => b"\x0f\x97\xc0\x0f\xb6\xc0",
        "c" => b"\x0f\x92\xc0\x0f\xb6\xc0",
        "o" => b"\x0f\x90\xc0\x0f\xb6\xc0",
        "s" => b"\x0f\x98\xc0\x0f\xb6\xc0",
        "z" => b"\x0f\x94\xc0\x0f\xb6\xc0",
        _ => return None,
    }))
}
