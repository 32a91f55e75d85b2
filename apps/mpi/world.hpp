#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "apps/job/json.hpp"

namespace halotile {

// All ranks, and the messages between them. A rank that waits sleeps, where MPI would spin on a
// core that another needs. A failure of MPI itself ends the whole job.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  const std::string& host() const { return host_; }
  // The ranks on this machine, this one too, in ascending order.
  const std::vector<int>& neighbours() const { return neighbours_; }

  // Every rank makes these three calls in the same order.
  Json broadcast(const Json& from_root = {}) const;
  std::vector<Json> gather_all(const Json& own) const;
  // Gathers what `work` gives on each rank. If it throws on any, all throw the first such error.
  std::vector<Json> agree(const std::function<Json()>& work) const;

  // A question to the root, and its answer. One thread of a rank asks at a time.
  Json ask_root(const Json& question) const;
  // On the root: answers questions until `closed` says so.
  void answer(const std::function<Json(int rank, const Json&)>& reply,
              const std::function<bool()>& closed) const;

  // An error with its kind, to be thrown on another rank. Null stays null.
  Json pack_error(const std::exception_ptr& error) const;

  // Ends all ranks, after an error that the others cannot be told of.
  [[noreturn]] void abort(const std::exception_ptr& error) const;

 private:
  int rank_ = 0;
  int size_ = 1;
  std::string host_;
  std::vector<int> neighbours_;
};

std::exception_ptr unpack_error(const Json& packed);

}  // namespace halotile
