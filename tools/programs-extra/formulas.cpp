// A workload for inlining, destructors and exceptions: containers, virtual calls, lambdas and a small parser.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

static uint64_t state = 88172645463325252ull;
static uint64_t next() {
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return state;
}

static long alive;
struct Counted {
  Counted() { ++alive; }
  Counted(const Counted &) { ++alive; }
  ~Counted() { --alive; }
};

struct SyntaxError : std::runtime_error {
  size_t at;
  SyntaxError(const std::string &what, size_t at) : std::runtime_error(what), at(at) {}
};

using Scope = std::map<std::string, int64_t>;
struct Node : Counted {
  virtual ~Node() = default;
  virtual int64_t eval(const Scope &) const = 0;
};
struct Leaf : Node {
  std::variant<int64_t, std::string> content;
  template <class T> explicit Leaf(T value) : content(std::move(value)) {}
  int64_t eval(const Scope &scope) const override {
    if (auto number = std::get_if<int64_t>(&content)) return *number;
    return scope.at(std::get<std::string>(content));
  }
};
struct Binary : Node {
  char op;
  std::unique_ptr<Node> left, right;
  Binary(char op, std::unique_ptr<Node> l, std::unique_ptr<Node> r) : op(op), left(std::move(l)), right(std::move(r)) {}
  int64_t eval(const Scope &scope) const override {
    Counted guard;
    int64_t a = left->eval(scope) % 100003, b = right->eval(scope) % 100003;
    if (op == '/' && b == 0) throw std::domain_error("division by zero");
    return op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b;
  }
};

class Parser {
  std::string_view text;
  size_t at = 0;
  std::optional<char> take(std::string_view any) {
    if (at < text.size() && any.find(text[at]) != any.npos) return text[at++];
    return std::nullopt;
  }
  std::unique_ptr<Node> atom() {
    if (take("(")) {
      auto inner = sum();
      if (!take(")")) throw SyntaxError("expected )", at);
      return inner;
    }
    std::string word;
    while (auto c = take("0123456789abc")) word += *c;
    if (word.empty()) throw SyntaxError("expected a value", at);
    if (word[0] > '9') return std::make_unique<Leaf>(word);
    return std::make_unique<Leaf>(int64_t(std::stol(word)));
  }
  std::unique_ptr<Node> product() {
    auto left = atom();
    while (auto op = take("*/")) left = std::make_unique<Binary>(*op, std::move(left), atom());
    return left;
  }

public:
  explicit Parser(std::string_view text) : text(text) {}
  std::unique_ptr<Node> sum() {
    auto left = product();
    while (auto op = take("+-")) left = std::make_unique<Binary>(*op, std::move(left), product());
    return left;
  }
};

static std::string formula(int depth) {
  if (depth == 0) return next() % 3000 == 0 ? "c" : next() % 3 ? std::to_string(next() % 999) : next() % 2 ? "a" : "b";
  std::string left = formula(depth - 1), op(1, "+-*+-*+/"[next() % 8]);
  std::string right = formula(next() % depth);
  return "(" + left + op + right + (next() % 2000 ? ")" : "");
}

static void formulas() {
  int64_t total = 0;
  int errors[3] = {};
  for (int i = 0; i < 1500; i++) {
    try {
      std::string text = formula(6);
      auto tree = Parser(text).sum();
      for (int64_t a = 1; a < 12; a++) try {
          total += tree->eval({{"a", a}, {"b", i + 1}});
        } catch (const std::domain_error &) {
          if (++errors[0] % 2) throw;
        }
    } catch (const SyntaxError &error) {
      errors[1] += error.at > 0;
    } catch (...) {
      errors[2]++;
    }
  }
  std::printf("%ld %d %d %d %ld\n", long(total), errors[0], errors[1], errors[2], alive);
}

static void containers() {
  struct Point { double x, y; int id; };
  std::vector<Point> points;
  for (int i = 0; i < 60000; i++) points.push_back({double(next() % 1000), double(next() % 1000), i});
  auto norm = [](const Point &p) { return p.x * p.x + p.y * p.y; };
  std::sort(points.begin(), points.end(), [&](auto &a, auto &b) { return std::pair(norm(a), a.id) < std::pair(norm(b), b.id); });
  std::unordered_map<int, std::vector<int>> cells;
  for (auto &p : points) cells[int(p.x) / 16 * 64 + int(p.y) / 16].push_back(p.id);
  std::map<size_t, int> sizes;
  std::function<uint64_t(uint64_t, int)> mix = [](uint64_t hash, int id) { return hash * 31 + id; };
  uint64_t hash = 0;
  for (auto &[cell, ids] : cells) sizes[ids.size()]++, hash += std::accumulate(ids.begin(), ids.end(), uint64_t(cell), mix);
  std::printf("%zu %lu %d\n", sizes.size(), (unsigned long)hash, points[777].id);
}

int main() {
  formulas();
  containers();
}
