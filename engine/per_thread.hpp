#pragma once

#include <pthread.h>

namespace halotile {

// The calling thread's own T; each use needs a type of its own. A `thread_local` would take the
// lock of the dynamic loader on first use, and so keep a thread from reading while drivers are
// loaded.
template <typename T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* value) { delete static_cast<T*>(value); });
    return made;
  }();
  auto* value = static_cast<T*>(pthread_getspecific(key));
  if (value == nullptr) pthread_setspecific(key, value = new T);
  return *value;
}

}  // namespace halotile
