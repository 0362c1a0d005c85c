/* Loops, calls and memory traffic with nothing but putchar from outside, which is all that lli's interpreter can call. */
int putchar(int);

enum { N = 6000, SIDE = 48 };
static unsigned state = 1, numbers[N], a[SIDE][SIDE], b[SIDE][SIDE];
static unsigned char composite[40 * N];

static unsigned next(void) { return state = state * 1664525u + 1013904223u; }
static unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void print(unsigned value) {
  if (value >= 10) print(value / 10);
  putchar('0' + value % 10);
}

static void shell_sort(unsigned *v, int n) {
  for (int gap = n / 2; gap > 0; gap /= 2)
    for (int i = gap; i < n; i++) {
      unsigned moved = v[i];
      int j = i;
      for (; j >= gap && v[j - gap] > moved; j -= gap) v[j] = v[j - gap];
      v[j] = moved;
    }
}

int main(void) {
  unsigned sum = fibonacci(23);
  for (int i = 0; i < N; i++) numbers[i] = next() >> 8;
  shell_sort(numbers, N);
  for (int i = 0; i < N; i++) sum = sum * 31 + numbers[i];
  for (int i = 2; i < 40 * N; i++)
    if (!composite[i])
      for (int j = (sum++, 2 * i); j < 40 * N; j += i) composite[j] = 1;
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) a[i][j] = next(), b[i][j] = next();
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++)
      for (int k = 0; k < SIDE; k++) sum += a[i][k] * b[k][j];
  print(sum);
  putchar('\n');
}
