// Declares and checks conformance cases: CUDA code that must behave alike on
// NVIDIA's driver and on every WIS device.

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

namespace wis::conformance {

/// Adds a case to the program.
struct Registration {
  Registration(const char *name, void (*body)(), bool isolated) noexcept;
};

/// Where a check is, and what it says.
struct Site {
  const char *file;
  int line;
  const char *text;
};

/// These end the running case, without unwinding it.
[[noreturn]] void fail(const Site &site, const std::string &detail = {});
[[noreturn]] void skip(const char *why);

/// False on NVIDIA's own runtime and driver.
bool underWis();

/// Collects what is written to a file descriptor, from construction until
/// `finish`.
class Capture {
public:
  explicit Capture(int descriptor);
  Capture(const Capture &) = delete;
  Capture &operator=(const Capture &) = delete;
  ~Capture();
  std::string finish();

private:
  int descriptor, saved, file;
};

std::string showFloat(double value);
std::string showInteger(unsigned long long bits, bool negative);

template <typename T>
std::string show(const T &value) {
  if constexpr (std::is_floating_point_v<T>)
    return showFloat(value);
  else if constexpr (std::is_enum_v<T>)
    return show(static_cast<long long>(value));
  else if constexpr (std::is_integral_v<T>)
    return showInteger(value, static_cast<long double>(value) < 0);
  else if constexpr (std::is_null_pointer_v<T>)
    return "null";
  else if constexpr (std::is_convertible_v<T, std::string>)
    return '"' + std::string(value) + '"';
  else if constexpr (std::is_pointer_v<T>)
    return show(reinterpret_cast<size_t>(value));
  else
    return "(a value)";
}

template <typename A, typename B>
bool same(const A &a, const B &b) {
  if constexpr (std::is_integral_v<A> && std::is_integral_v<B>)
    return static_cast<__int128>(a) == static_cast<__int128>(b);
  else
    return a == b;
}

template <typename A, typename B>
void checkEqual(const Site &site, const A &a, const B &b) {
  if (!same(a, b))
    fail(site, show(a) + " is not " + show(b));
}

/// Compares element `i` with `expected(i)`.
template <typename T, typename F>
void checkEach(const Site &site, const std::vector<T> &values, F expected) {
  for (size_t i = 0; i < values.size(); ++i)
    if (T wanted = expected(i); !same(values[i], wanted))
      fail(site, "element " + show(i) + ": " + show(values[i]) + " is not " +
                     show(wanted));
}

template <typename T>
void checkEqual(const Site &site, const std::vector<T> &a,
                const std::vector<T> &b) {
  checkEqual(site, a.size(), b.size());
  checkEach(site, a, [&](size_t i) { return b[i]; });
}

#define WIS_SITE(text) (::wis::conformance::Site{__FILE__, __LINE__, text})
#define CHECK(...)                                                             \
  ((__VA_ARGS__) ? void() : ::wis::conformance::fail(WIS_SITE(#__VA_ARGS__)))
#define CHECK_EQ(...)                                                          \
  ::wis::conformance::checkEqual(WIS_SITE(#__VA_ARGS__), __VA_ARGS__)
#define CHECK_EACH(...)                                                        \
  ::wis::conformance::checkEach(WIS_SITE(#__VA_ARGS__), __VA_ARGS__)
/// Makes a call of the runtime or the driver that must succeed.
#define CUDA(...)                                                              \
  ::wis::conformance::checkEqual(WIS_SITE(#__VA_ARGS__),                       \
                                 static_cast<int>(__VA_ARGS__), 0)
#define SKIP(why) ::wis::conformance::skip(why)

#define WIS_JOIN(a, b) a##b
#define WIS_CASE(name, isolated, line)                                         \
  static void WIS_JOIN(body, line)();                                          \
  static const ::wis::conformance::Registration WIS_JOIN(registration, line)(  \
      name, WIS_JOIN(body, line), isolated);                                   \
  static void WIS_JOIN(body, line)()
/// A case that shares its process with others, and so must leave the context
/// usable.
#define CASE(name) WIS_CASE(name, false, __LINE__)
/// A case that has a process of its own, in which CUDA is not yet initialised.
#define ISOLATED_CASE(name) WIS_CASE(name, true, __LINE__)

/// Device memory that starts as zeros or as a copy, and is ready for any
/// stream.
class DeviceBuffer {
public:
  DeviceBuffer(size_t bytes, const void *contents);
  DeviceBuffer(const DeviceBuffer &) = delete;
  DeviceBuffer &operator=(const DeviceBuffer &) = delete;
  ~DeviceBuffer();

protected:
  /// Fails the case if a launch was refused or a kernel failed.
  void copyTo(void *host) const;

  void *address = nullptr;
  size_t bytes;
};

template <typename T>
class DeviceArray : DeviceBuffer {
public:
  explicit DeviceArray(size_t count)
      : DeviceBuffer(count * sizeof(T), nullptr) {}
  explicit DeviceArray(const std::vector<T> &values)
      : DeviceBuffer(values.size() * sizeof(T), values.data()) {}

  T *get() const { return static_cast<T *>(address); }
  size_t size() const { return bytes / sizeof(T); }
  /// Copies on the default stream.
  std::vector<T> read() const {
    std::vector<T> values(size());
    copyTo(values.data());
    return values;
  }
};

/// The values `make(0)` to `make(count - 1)`.
template <typename F>
auto tabulate(size_t count, F make) {
  std::vector<decltype(make(count))> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = make(i);
  return values;
}

} // namespace wis::conformance
