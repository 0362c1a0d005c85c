// Prints a hash of what each of x86's intrinsics gives for many operands. `tools/native-programs` runs it.
// only: x86_64
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <x86intrin.h>

enum { CASES = 400 };

typedef union {
    uint32_t words[8];
    uint64_t q;
    __m128i i, low;
    __m128 ps;
    __m128d pd;
    __m256i wide_i;
    __m256 wide_ps;
    __m256d wide_pd;
} Operand;

static Operand operands[CASES + 2];

// Whole operands are random, or small, or made of the edges of integers and floats.
static void fill(void) {
    static const uint32_t edges[] = {
        0, 1, 7, 15, 16, 31, 32, 63, 64, 0x80000000, 0x7fffffff, 0xffffffff, 0x80008000, 0x7fff7fff, 0x80808080, 0x00ff0100,
        0x3f800000, 0xbfc00000, 0x40200000, 0x4f000000, 0x7f800000, 0x7fc00001, 0x3ff80000, 0x41e00000, 0x7ff80000,
    };
    uint64_t state = 1;
    for (int index = 0; index < CASES + 2; index++) {
        for (int word = 0; word < 8; word++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            uint32_t random = state >> 32;
            uint32_t edge = edges[random % (sizeof edges / sizeof *edges)];
            uint32_t kinds[] = {random, edge, edge, word % 2 ? 0 : random % 70, random % 4 ? 0 : edge};
            operands[index].words[word] = kinds[index % 5];
        }
        if (index % 7 == 6) operands[index] = operands[index - 1];
    }
}

__attribute__((noinline)) static uint64_t mix(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at++) hash = (hash ^ ((const uint8_t *)bytes)[at]) * 0x100000001b3;
    return hash;
}

#define SHOW(expression)                                                                                               \
    {                                                                                                                  \
        uint64_t hash = 1;                                                                                             \
        for (Operand *a = operands, *b = a + 1, *c = a + 2; a < operands + CASES; a++, b++, c++) {                     \
            __auto_type result = expression;                                                                           \
            hash = mix(hash, &result, sizeof result);                                                                  \
        }                                                                                                              \
        printf("%s: %lx\n", #expression, hash);                                                                        \
    }

// In the lists that both widths share, N starts the names, and the other parameters pick members of an Operand.
#define ONE(f, kind) SHOW(f(a->kind))
#define TWO(f, kind) SHOW(f(a->kind, b->kind))
#define THREE(f, kind) SHOW(f(a->kind, b->kind, c->kind))
#define SHIFT(N, op, lanes, kind)                                                                                      \
    SHOW(N##op##_##lanes(a->kind, b->i))                                                                               \
    SHOW(N##op##i_##lanes(a->kind, b->words[0]))                                                                       \
    SHOW(N##op##i_##lanes(a->kind, 5))                                                                                 \
    SHOW(N##op##i_##lanes(a->kind, 64))
#define SSE2_INTEGERS(N, i)                                                                                            \
    TWO(N##packs_epi16, i) TWO(N##packs_epi32, i) TWO(N##packus_epi16, i) TWO(N##avg_epu8, i) TWO(N##avg_epu16, i)     \
    TWO(N##madd_epi16, i) TWO(N##mulhi_epi16, i) TWO(N##mulhi_epu16, i) TWO(N##sad_epu8, i) ONE(N##movemask_epi8, i)   \
    SHIFT(N, sll, epi16, i) SHIFT(N, sll, epi32, i) SHIFT(N, sll, epi64, i) SHIFT(N, sra, epi16, i)                    \
    SHIFT(N, srl, epi16, i) SHIFT(N, srl, epi32, i) SHIFT(N, srl, epi64, i) SHIFT(N, sra, epi32, i)
#define SSE2_FLOATS(N, ps, pd)                                                                                         \
    TWO(N##min_ps, ps) TWO(N##max_ps, ps) TWO(N##min_pd, pd) TWO(N##max_pd, pd) ONE(N##rcp_ps, ps)                     \
    ONE(N##rsqrt_ps, ps) ONE(N##movemask_ps, ps) ONE(N##movemask_pd, pd) ONE(N##cvtps_epi32, ps)                       \
    ONE(N##cvttps_epi32, ps) ONE(N##cvtpd_epi32, pd) ONE(N##cvttpd_epi32, pd) ONE(N##cvtpd_ps, pd)
#define SSE4_INTEGERS(N, i)                                                                                            \
    TWO(N##hadd_epi16, i) TWO(N##hadd_epi32, i) TWO(N##hadds_epi16, i) TWO(N##hsub_epi16, i) TWO(N##hsub_epi32, i)     \
    TWO(N##hsubs_epi16, i) TWO(N##sign_epi8, i) TWO(N##sign_epi16, i) TWO(N##sign_epi32, i) TWO(N##shuffle_epi8, i)    \
    TWO(N##maddubs_epi16, i) TWO(N##mulhrs_epi16, i) TWO(N##packus_epi32, i) THREE(N##blendv_epi8, i)
#define SSE4_FLOATS(N, ps, pd)                                                                                         \
    TWO(N##addsub_ps, ps) TWO(N##addsub_pd, pd) TWO(N##hadd_ps, ps) TWO(N##hadd_pd, pd) TWO(N##hsub_ps, ps)            \
    TWO(N##hsub_pd, pd) THREE(N##blendv_ps, ps) THREE(N##blendv_pd, pd) SHOW(N##round_ps(a->ps, 9))                    \
    SHOW(N##round_pd(a->pd, 10)) SHOW(N##dp_ps(a->ps, b->ps, 0x1e))
#define AVX2_BOTH(N, i, ps, pd)                                                                                        \
    TWO(N##sllv_epi32, i) TWO(N##sllv_epi64, i) TWO(N##srlv_epi32, i) TWO(N##srlv_epi64, i) TWO(N##srav_epi32, i)      \
    SHOW(N##permutevar_ps(a->ps, b->i)) SHOW(N##permutevar_pd(a->pd, b->i)) SHOW(N##cvtps_ph(a->ps, 1))                \
    TWO(N##testz_ps, ps) TWO(N##testc_ps, ps) TWO(N##testnzc_ps, ps) TWO(N##testz_pd, pd) TWO(N##testnzc_pd, pd)       \
    SHOW(N##fmaddsub_ps(N##cvtepi32_ps(a->i), N##cvtepi32_ps(b->i), c->ps))                                            \
    SHOW(N##fmaddsub_pd(N##cvtepi32_pd(a->low), N##cvtepi32_pd(b->low), c->pd))
#define COMPARISONS(start, end, kind)                                                                                  \
    TWO(start##eq_##end, kind) TWO(start##neq_##end, kind) TWO(start##lt_##end, kind) TWO(start##le_##end, kind)       \
    TWO(start##gt_##end, kind) TWO(start##ge_##end, kind)
#define BY_CODES(f, kind, first)                                                                                       \
    SHOW(f(a->kind, b->kind, first)) SHOW(f(a->kind, b->kind, first + 1)) SHOW(f(a->kind, b->kind, first + 2))         \
    SHOW(f(a->kind, b->kind, first + 3))
#define STRINGS(result)                                                                                                \
    SHOW(_mm_cmpistr##result(a->i, b->i, 0x14))                                                                        \
    SHOW(_mm_cmpestr##result(a->i, c->words[0] % 20, b->i, c->words[2] % 20, 0x40))
#define WITH_CARRY(f, type)                                                                                            \
    SHOW(({ type sum; int carry = f(c->words[0] & 3, a->q, b->q, &sum); sum * 3 + carry; }))

static void sse2(void) {
    SSE2_INTEGERS(_mm_, i)
    SSE2_FLOATS(_mm_, ps, pd)
    COMPARISONS(_mm_cmp, ps, ps) COMPARISONS(_mm_cmp, pd, pd) COMPARISONS(_mm_cmp, ss, ps) COMPARISONS(_mm_cmp, sd, pd)
    COMPARISONS(_mm_comi, ss, ps) COMPARISONS(_mm_ucomi, sd, pd)
    TWO(_mm_cmpnlt_ps, ps) TWO(_mm_cmpnle_sd, pd) TWO(_mm_cmpord_ss, ps) TWO(_mm_cmpunord_pd, pd)
    TWO(_mm_min_ss, ps) TWO(_mm_max_ss, ps) TWO(_mm_min_sd, pd) TWO(_mm_max_sd, pd)
    ONE(_mm_rcp_ss, ps) ONE(_mm_rsqrt_ss, ps) SHOW(_mm_cvtsd_ss(a->ps, b->pd))
    ONE(_mm_cvtss_si32, ps) ONE(_mm_cvtss_si64, ps) ONE(_mm_cvttss_si32, ps) ONE(_mm_cvttss_si64, ps)
    ONE(_mm_cvtsd_si32, pd) ONE(_mm_cvtsd_si64, pd) ONE(_mm_cvttsd_si32, pd) ONE(_mm_cvttsd_si64, pd)
    WITH_CARRY(_addcarry_u32, unsigned) WITH_CARRY(_addcarry_u64, unsigned long long)
    WITH_CARRY(_subborrow_u32, unsigned) WITH_CARRY(_subborrow_u64, unsigned long long)
    SHOW(({ __m128i bytes = c->i; _mm_maskmoveu_si128(a->i, b->i, (char *)&bytes); _mm_sfence(); bytes; }))
    SHOW((_mm_pause(), _mm_lfence(), _mm_mfence(), _mm_clflush(a), __rdtsc() > 0xffffffff))
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    SHOW(_MM_GET_ROUNDING_MODE())
    _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
}

__attribute__((target("sse4.2"))) static void sse4(void) {
    SSE4_INTEGERS(_mm_, i)
    SSE4_FLOATS(_mm_, ps, pd)
    TWO(_mm_testz_si128, i) TWO(_mm_testc_si128, i) TWO(_mm_testnzc_si128, i) ONE(_mm_minpos_epu16, i)
    SHOW(_mm_round_ss(a->ps, b->ps, 11)) SHOW(_mm_round_sd(a->pd, b->pd, 8)) SHOW(_mm_dp_pd(a->pd, b->pd, 0x21))
    SHOW(_mm_insert_ps(a->ps, b->ps, 0x94)) SHOW(_mm_mpsadbw_epu8(a->i, b->i, 5))
    SHOW(_mm_lddqu_si128((__m128i *)(a->words + 1)))
    TWO(_mm_crc32_u8, q) TWO(_mm_crc32_u16, q) TWO(_mm_crc32_u32, q) TWO(_mm_crc32_u64, q)
    STRINGS(m) STRINGS(i) STRINGS(a) STRINGS(c) STRINGS(o) STRINGS(s) STRINGS(z)
}

__attribute__((target("arch=x86-64-v3"))) static void avx2(void) {
    SSE2_INTEGERS(_mm256_, wide_i)
    SSE2_FLOATS(_mm256_, wide_ps, wide_pd)
    SSE4_INTEGERS(_mm256_, wide_i)
    SSE4_FLOATS(_mm256_, wide_ps, wide_pd)
    AVX2_BOTH(_mm_, i, ps, pd)
    AVX2_BOTH(_mm256_, wide_i, wide_ps, wide_pd)
    BY_CODES(_mm256_cmp_ps, wide_ps, 0) BY_CODES(_mm256_cmp_pd, wide_pd, 4) BY_CODES(_mm256_cmp_ps, wide_ps, 8)
    BY_CODES(_mm_cmp_pd, pd, 12) BY_CODES(_mm_cmp_ss, ps, 24) BY_CODES(_mm_cmp_sd, pd, 28)
    TWO(_mm256_testz_si256, wide_i) TWO(_mm256_testc_si256, wide_i) TWO(_mm256_testnzc_si256, wide_i)
    TWO(_mm256_permutevar8x32_epi32, wide_i) SHOW(_mm256_permutevar8x32_ps(a->wide_ps, b->wide_i))
    SHOW(_mm256_lddqu_si256((__m256i *)(a->words + 1)))
    TWO(__bextr_u32, q) TWO(__bextr_u64, q) TWO(_bzhi_u32, q) TWO(_bzhi_u64, q)
    TWO(_pdep_u32, q) TWO(_pdep_u64, q) TWO(_pext_u32, q) TWO(_pext_u64, q)
    SHOW((_mm256_zeroupper(), _xgetbv(0)))
}

__attribute__((target("aes,pclmul"))) static void aes(void) {
    TWO(_mm_aesenc_si128, i) TWO(_mm_aesenclast_si128, i) TWO(_mm_aesdec_si128, i) TWO(_mm_aesdeclast_si128, i)
    ONE(_mm_aesimc_si128, i) SHOW(_mm_aeskeygenassist_si128(a->i, 0x36)) SHOW(_mm_clmulepi64_si128(a->i, b->i, 0x10))
}

__attribute__((target("sha"))) static void sha(void) {
    TWO(_mm_sha1msg1_epu32, i) TWO(_mm_sha1msg2_epu32, i) TWO(_mm_sha1nexte_epu32, i)
    SHOW(_mm_sha1rnds4_epu32(a->i, b->i, 2))
    TWO(_mm_sha256msg1_epu32, i) TWO(_mm_sha256msg2_epu32, i) THREE(_mm_sha256rnds2_epu32, i)
}

__attribute__((target("avx2,gfni,vaes,vpclmulqdq"))) static void wide_fields(void) {
    TWO(_mm256_aesenc_epi128, wide_i) SHOW(_mm256_clmulepi64_epi128(a->wide_i, b->wide_i, 1))
    TWO(_mm256_gf2p8mul_epi8, wide_i) SHOW(_mm_gf2p8affine_epi64_epi8(a->i, b->i, 0x63))
    SHOW(_mm256_gf2p8affineinv_epi64_epi8(a->wide_i, b->wide_i, 5))
}

#define HAS __builtin_cpu_supports

int main(void) {
    fill();
    sse2();
    if (HAS("sse4.2")) sse4();
    if (HAS("x86-64-v3")) avx2();
    if (HAS("aes") && HAS("pclmul")) aes();
    if (HAS("sha")) sha();
    if (HAS("avx2") && HAS("gfni") && HAS("vpclmulqdq")) wide_fields();
}
