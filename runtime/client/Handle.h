// The opaque pointers that programs hold, and the check that one is alive.

#ifndef WIS_RUNTIME_CLIENT_HANDLE_H
#define WIS_RUNTIME_CLIENT_HANDLE_H

#include <atomic>
#include <cstdint>
#include <deque>

namespace wis::client {

/// How many forks lie between this process and the first to load the library.
extern uint64_t forkDepth;

enum class HandleKind : uint64_t {
  // These describe code, and so stay valid in a forked child.
  Library = 1,
  Kernel,
  Link,
  // These stand for something in the server.
  Context,
  Stream,
  Event,
  Module,
  Function,
  Pool,
  Graph,
  GraphNode,
  GraphExec,
};

/// The base of an object that programs know as a `Raw`.
template <typename Self, typename Raw, HandleKind kind>
class Handle {
public:
  Handle() { revive(); }
  Handle(const Handle &) = delete;
  ~Handle() { revoke(); }

  /// Null unless `raw` is a live handle of this kind.
  static Self *from(const void *raw) {
    auto address = reinterpret_cast<uintptr_t>(raw);
    if (address < lowestAddress || address % alignof(Handle) != 0)
      return nullptr;
    auto *handle = reinterpret_cast<Handle *>(address);
    return handle->alive() ? static_cast<Self *>(handle) : nullptr;
  }
  Raw handle() const {
    return reinterpret_cast<Raw>(const_cast<Handle *>(this));
  }

  bool alive() const {
    return tag.load(std::memory_order_relaxed) == liveTag();
  }
  void revoke() { tag.store(0, std::memory_order_relaxed); }
  void revive() { tag.store(liveTag(), std::memory_order_relaxed); }

private:
  static constexpr uintptr_t lowestAddress = 4096;

  uint64_t liveTag() const {
    uint64_t depth = kind < HandleKind::Context ? 0 : forkDepth;
    return reinterpret_cast<uintptr_t>(this) ^
           (static_cast<uint64_t>(kind) << 56 | depth << 48);
  }

  std::atomic<uint64_t> tag;
};

/// Objects that are used again rather than freed, so that a stale handle is an
/// error and not a crash.
template <typename T>
class Recycler {
public:
  T &take() {
    if (spare.empty())
      return all.emplace_back();
    T &object = *spare.front();
    spare.pop_front();
    object.revive();
    return object;
  }
  void give(T &object) {
    object.revoke();
    spare.push_back(&object);
  }

  size_t liveCount() const { return all.size() - spare.size(); }

  /// The dead ones too.
  std::deque<T> all;

private:
  std::deque<T *> spare;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_HANDLE_H
