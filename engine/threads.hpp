#pragma once

#include <pthread.h>

#include <functional>
#include <future>
#include <string>
#include <vector>

// Where threads run.
namespace halotile {

// The machine's numbers for its cores, of which each hyperthread is one.
using Cores = std::vector<int>;

// The process's affinity mask.
Cores own_cores();

// Those on the NUMA node of a PCI device such as "0000:3b:00.0". None if the machine does not say.
Cores cores_near(const std::string& pci_address);

// One of `parts` equal shares of the own cores. Hyperthreads of one core stay together.
Cores share_of_cores(int part, int parts);

// A thread that is joined on destruction.
class Worker {
 public:
  // It keeps to `cores`, unless there are none or the system refuses them.
  Worker(std::function<void()> work, const Cores& cores);
  // It starts on another core than the caller's, and may then run anywhere. Linux in a virtual
  // machine would often leave it waiting behind its parent for milliseconds, while cores idle.
  explicit Worker(std::function<void()> work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Ready when the work has ended, with its exception.
  const std::shared_future<void>& done() const { return done_; }

 private:
  std::packaged_task<void()> work_;
  std::shared_future<void> done_;
  pthread_t thread_{};
};

}  // namespace halotile
