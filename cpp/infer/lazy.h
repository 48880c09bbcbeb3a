#pragma once

#include <atomic>
#include <memory>

namespace hornbeam {

// A T that is built when first needed. Threads that race each build one and the first is kept, so
// there is no lock for an interrupt or a fork to leave held.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete built_.load(); }

  bool ready() const { return built_.load() != nullptr; }

  template <class... Arguments>
  const T& get(const Arguments&... arguments) const {
    const T* first = built_.load();
    if (first != nullptr) return *first;
    auto own = std::make_unique<const T>(arguments...);
    return built_.compare_exchange_strong(first, own.get()) ? *own.release() : *first;
  }

 private:
  mutable std::atomic<const T*> built_ = nullptr;
};

}  // namespace hornbeam
