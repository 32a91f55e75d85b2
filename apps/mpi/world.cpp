#include "apps/mpi/world.hpp"

#include <mpi.h>

#include <array>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "apps/cli/console.hpp"
#include "io/output.hpp"

namespace halotile {
namespace {

using Bytes = std::vector<std::uint8_t>;

enum Tag { question_tag, answer_tag };

// Short waits are noticed quickly, and long ones cost a thousand looks a second.
void sleep_until(const std::function<bool()>& done) {
  using namespace std::chrono_literals;
  for (auto pause = 10us; !done(); pause = std::min(pause + pause / 4, 1000us)) {
    std::this_thread::sleep_for(pause);
  }
}

// Starts an operation and sleeps until it is over.
void complete(const std::function<void(MPI_Request*)>& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  start(&request);
  sleep_until([&] {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

// CBOR rather than text, because file names need not be UTF-8.
void send(const Json& message, int to, Tag tag) {
  const Bytes bytes = Json::to_cbor(message);
  complete([&](MPI_Request* request) {
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, MPI_COMM_WORLD,
              request);
  });
}

struct Letter {
  int from = 0;
  Json message;
};

bool try_receive(int from, Tag tag, Letter& letter) {
  int arrived = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Improbe(from, tag, MPI_COMM_WORLD, &arrived, &message, &status);
  if (arrived == 0) return false;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Bytes bytes(size);
  MPI_Mrecv(bytes.data(), size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  letter = {status.MPI_SOURCE, Json::from_cbor(bytes)};
  return true;
}

}  // namespace

World::World() {
  // No shared file pointer is used, and Open MPI's other kinds would leave lock files about.
  setenv("OMPI_MCA_sharedfp", "individual", 0);
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  host_ = name.data();
  if (threading < MPI_THREAD_MULTIPLE) {
    abort(std::make_exception_ptr(Error("this MPI library does not offer MPI_THREAD_MULTIPLE")));
  }
  const std::vector<Json> hosts = gather_all(host_);
  for (int rank = 0; rank < size_; ++rank) {
    if (hosts[rank] == host_) neighbours_.push_back(rank);
  }
}

World::~World() { MPI_Finalize(); }

Json World::broadcast(const Json& from_root) const {
  return gather_all(is_root() ? from_root : Json()).front();
}

std::vector<Json> World::gather_all(const Json& own) const {
  const Bytes bytes = Json::to_cbor(own);
  const auto size = static_cast<int>(bytes.size());
  std::vector<int> sizes(size_);
  complete([&](MPI_Request* request) {
    MPI_Iallgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD, request);
  });
  const Index total = std::reduce(sizes.begin(), sizes.end(), Index{0});
  if (total > std::numeric_limits<int>::max()) {
    throw Error("the ranks have {} bytes to tell each other, too many for MPI; leave out --trace",
                total);
  }
  std::vector<int> offsets(size_);
  std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
  Bytes all(total);
  complete([&](MPI_Request* request) {
    MPI_Iallgatherv(bytes.data(), size, MPI_BYTE, all.data(), sizes.data(), offsets.data(),
                    MPI_BYTE, MPI_COMM_WORLD, request);
  });
  std::vector<Json> messages(size_);
  for (int rank = 0; rank < size_; ++rank) {
    const auto begin = all.begin() + offsets[rank];
    messages[rank] = Json::from_cbor(begin, begin + sizes[rank]);
  }
  return messages;
}

std::vector<Json> World::agree(const std::function<Json()>& work) const {
  Json own;
  try {
    own["value"] = work();
  } catch (const std::exception&) {
    own = {{"error", pack_error(std::current_exception())}};
  }
  std::vector<Json> all = gather_all(own);
  for (Json& one : all) {
    if (one.contains("error")) std::rethrow_exception(unpack_error(one["error"]));
    one = Json(one["value"]);
  }
  return all;
}

Json World::ask_root(const Json& question) const {
  send(question, 0, question_tag);
  Letter letter;
  sleep_until([&] { return try_receive(0, answer_tag, letter); });
  return letter.message;
}

void World::answer(const std::function<Json(int, const Json&)>& reply,
                   const std::function<bool()>& closed) const {
  for (Letter letter; !closed();) {
    bool asked = false;
    sleep_until([&] {
      asked = try_receive(MPI_ANY_SOURCE, question_tag, letter);
      return asked || closed();
    });
    if (asked) send(reply(letter.from, letter.message), letter.from, answer_tag);
  }
}

Json World::pack_error(const std::exception_ptr& error) const {
  if (!error) return nullptr;
  std::string text = error_message(error);
  if (!is_root()) text += fmt::format(" (rank {} on {})", rank_, host_);
  return {{"text", text},
          {"usage", error_is<UsageError>(error)},
          {"device", error_is<DeviceError>(error)},
          {"disk_full", error_is<DiskFullError>(error)}};
}

std::exception_ptr unpack_error(const Json& packed) {
  if (packed.is_null()) return nullptr;
  const std::string text = packed["text"];
  if (packed["usage"]) return std::make_exception_ptr(UsageError("{}", text));
  if (packed["device"]) return std::make_exception_ptr(DeviceError("{}", text));
  if (packed["disk_full"]) return std::make_exception_ptr(DiskFullError("{}", text));
  return std::make_exception_ptr(Error("{}", text));
}

void World::abort(const std::exception_ptr& error) const {
  print_error(unpack_error(pack_error(error)));
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::_Exit(1);
}

}  // namespace halotile
