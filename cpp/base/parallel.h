// The only OpenMP wrapper.
//
// A call into the engine opens one Team: a single parallel region whose first thread runs the
// call while the others wait for parallel_for to hand out tasks. A loop waits for its tasks and
// not for the threads, so a thread that the system has descheduled holds nobody up.
#pragma once

#include <algorithm>
#include <cstddef>

namespace hornbeam {

// A borrowed callable, which must outlive this object.
template <class... Arguments>
class Callback {
 public:
  template <class Function>
  Callback(const Function& function)  // NOLINT(google-explicit-constructor)
      : object_(&function), call_([](const void* object, Arguments... arguments) {
          (*static_cast<const Function*>(object))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(object_, arguments...); }

 private:
  const void* object_;
  void (*call_)(const void*, Arguments...);
};

// The threads to use for `requested`: all that are available if it is 0 or -1, one fewer for -2,
// and so on. OpenMP's limit, CPU affinity and a container's quota decide what is available.
int resolve_threads(int requested);

// Runs `body` on this thread with a team of resolve_threads(n_threads) behind it. Inside a team or
// a task it only runs `body`.
void with_team(int n_threads, Callback<> body);

// The threads that a parallel_for from here would use: 1 inside a task or outside a team.
size_t team_size();

// Inside a task, the threads that share its loop. Otherwise 1.
size_t threads_in_loop();

// Calls task(index, thread) for each index below n_tasks, in no fixed order; thread < team_size().
// The first exception stops the loop and is rethrown here.
void parallel_for(size_t n_tasks, Callback<size_t, size_t> task);

// Calls task(begin, end, thread) on consecutive ranges of `grain` items.
template <class Task>
void parallel_ranges(size_t n_items, size_t grain, const Task& task) {
  parallel_for((n_items + grain - 1) / grain, [&](size_t index, size_t thread) {
    task(index * grain, std::min(n_items, (index + 1) * grain), thread);
  });
}

// Throws if the user has interrupted the call or another task has failed. parallel_for checks
// between tasks; a task that may run for more than a few milliseconds checks too.
void check_interrupt();

// `hook` throws to interrupt. It is called every so often on the thread that opened the team.
void set_interrupt_hook(void (*hook)());

}  // namespace hornbeam
