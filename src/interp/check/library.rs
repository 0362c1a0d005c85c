//! The functions of ISO C and POSIX, by name and prototype. Passes may assume what the standards say of them, which a
//! stand-in does not do.

use crate::ir::{Context, Global, Type};

/// Prototypes, each with the functions that have it. The first letter is the result: `v` for `void`, `p` for a pointer,
/// `i` for `int`, `z` for `size_t` and `l` for any integer. A final `.` stands for further arguments.
const PROTOTYPES: &[(&str, &str)] = &[
    ("i", "getchar getchar_unlocked rand"),
    (
        "ii",
        "abs close ffs fls isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace",
    ),
    (
        "ii",
        "isupper isxdigit putchar putchar_unlocked toascii tolower toupper",
    ),
    ("iip", "fputc fputc_unlocked fstat fstat64 putc putc_unlocked ungetc"),
    (
        "ip",
        "atexit atoi closedir fclose feof ferror fflush fgetc fgetc_unlocked fileno getc getc_unlocked pclose",
    ),
    ("ip", "puts remove rmdir system unlink unsetenv"),
    ("ip.", "printf scanf"),
    ("ipi", "access"),
    ("ipi.", "open open64"),
    ("ipl", "chmod mkdir"),
    ("ipli", "fseek fseeko fseeko64"),
    (
        "ipp",
        "fgetpos fputs fputs_unlocked fsetpos gettimeofday lstat rename stat strcasecmp strcmp strcoll vprintf vscanf",
    ),
    ("ipp.", "fprintf fscanf sprintf sscanf"),
    ("ippiz", "setvbuf"),
    ("ippp", "vfprintf vfscanf vsprintf vsscanf"),
    ("ippz", "bcmp memcmp strncasecmp strncmp"),
    ("ipzp.", "snprintf"),
    ("ipzpp", "vsnprintf"),
    ("ipzz", "posix_memalign"),
    ("ll", "ffsl ffsll htonl htons labs llabs ntohl ntohs"),
    ("lp", "atol atoll ftell ftello ftello64 mktime time"),
    ("lppi", "strtol strtoll strtoul strtoull"),
    ("p", "__errno_location tmpfile"),
    ("pi", "strerror"),
    ("pip", "fdopen"),
    ("pp", "getenv gets opendir strdup"),
    ("ppi", "index rindex strchr strrchr"),
    ("ppip", "fgets fgets_unlocked"),
    ("ppiz", "memchr memrchr memset"),
    ("ppizz", "__memset_chk"),
    (
        "ppp",
        "fopen fopen64 popen realpath stpcpy strcat strcpy strpbrk strstr strtok",
    ),
    ("pppiz", "memccpy"),
    ("pppp", "strtok_r"),
    (
        "pppz",
        "__stpcpy_chk __strcat_chk __strcpy_chk memcpy memmove mempcpy stpncpy strncat strncpy",
    ),
    (
        "pppzz",
        "__memcpy_chk __memmove_chk __mempcpy_chk __strncat_chk __strncpy_chk",
    ),
    ("ppz", "realloc reallocf strndup"),
    ("pz", "malloc valloc"),
    ("pzz", "aligned_alloc calloc memalign"),
    ("vi", "srand"),
    ("vp", "clearerr flockfile free funlockfile perror rewind"),
    ("vpp", "setbuf"),
    ("vppz", "bcopy"),
    ("vpz", "bzero"),
    ("vpzzp", "qsort"),
    ("zipz", "read write"),
    ("zipzl", "pread pwrite"),
    ("zp", "strlen wcslen"),
    ("zpp", "strcspn strspn"),
    ("zppz", "readlink strlcat strlcpy strxfrm"),
    ("zpz", "strnlen"),
    ("zpzzp", "fread fread_unlocked fwrite fwrite_unlocked"),
];

/// Those that take or give a float. Most have forms whose names end in `f` and `l` too.
const NUMERIC: &str = "acos acosh asin asinh atan atan2 atanh atof cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint \
    lround modf nan nearbyint nextafter pow remainder remquo rint round roundeven scalbln scalbn sin sincos sinh sqrt \
    strtod strtof strtold tan tanh tgamma trunc";

fn fits(ctx: &Context, letter: char, ty: Type) -> bool {
    match letter {
        'v' => ty == Type::VOID,
        'p' => ty.is_ptr(),
        'i' => matches!(ty, Type::I16 | Type::I32),
        'z' => ty == ctx.index_type(Type::PTR),
        _ => ty.is_int(),
    }
}

pub(super) fn is_library_function(ctx: &Context, global: Global) -> bool {
    let name = ctx.symbol(global).name();
    let (ret, params, is_variadic) = ctx.signature_types(ctx.function_signature(global));
    let types = || std::iter::once(ret).chain(params.iter().copied());
    if types().any(Type::is_float) {
        let is_form_of = |stem| matches!(name.strip_prefix(stem), Some("" | "f" | "l"));
        return NUMERIC.split_whitespace().any(is_form_of);
    }
    let Some((prototype, _)) = PROTOTYPES
        .iter()
        .find(|(_, names)| names.split(' ').any(|known| known == name))
    else {
        return false;
    };
    let letters = prototype.trim_end_matches('.');
    letters.len() == 1 + params.len()
        && is_variadic == prototype.ends_with('.')
        && letters.chars().zip(types()).all(|(letter, ty)| fits(ctx, letter, ty))
}
