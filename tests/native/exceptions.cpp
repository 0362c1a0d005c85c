// Cleanups, catching by type and by base, rethrowing, a filter, and frames that move. `tools/native-programs` runs it.
// expect: 1 7 1 20 1 30 1 40 1 50 1 7 60
extern "C" void print(long);

struct Guard { ~Guard() { print(1); } };
struct Base { long code; virtual ~Base() {} };
struct Derived : Base { explicit Derived(long n) { code = n; } };

[[gnu::noinline]] long fail(int kind) {
    if (kind == 0) throw 7;
    if (kind == 1) throw Derived(20);
    if (kind == 2) throw 2.5;
    return kind;
}

[[gnu::noinline]] long plain(int kind) { return fail(kind) + 1; }

[[gnu::noinline]] long guarded(int kind) {
    Guard guard;
    volatile char room[kind + 100];
    room[kind] = 1;
    return plain(kind) + room[kind];
}

[[gnu::noinline]] void filtered() throw(int) { guarded(0); }

volatile long fifty = 50;

int main() {
    long kept = fifty;
    for (int kind = 0; kind < 3; kind++) {
        try { guarded(kind); }
        catch (int n) { print(n); }
        catch (const Base &base) { print(base.code); }
        catch (...) { print(30); }
    }
    try {
        try { guarded(2); } catch (double) { throw; }
    } catch (double) { print(40); }
    guarded(3);
    print(kept);
    try { filtered(); } catch (int n) { print(n); }
    print(kept + 10);
}
