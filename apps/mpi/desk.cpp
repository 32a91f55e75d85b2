#include "apps/mpi/desk.hpp"

#include "apps/mpi/reports.hpp"

namespace halotile {

Desk::Desk(const World& world, const JobHooks& hooks)
    : world_(world), hooks_(hooks), progress_(world.size()) {
  if (!world.is_root()) return;
  clerk_ = std::thread([this] {
    const auto locked_reply = [this](int rank, const Json& question) {
      const std::scoped_lock lock(mutex_);
      return reply(rank, question);
    };
    world_.answer(locked_reply, [this] { return closed_.load(); });
  });
}

Desk::~Desk() {
  closed_ = true;
  if (clerk_.joinable()) clerk_.join();
}

std::optional<Index> Desk::draw(Index queue) {
  const Json number = ask({{"draw", queue}});
  return number.is_null() ? std::nullopt : std::optional(number.get<Index>());
}

void Desk::close(Index queue) { ask({{"close", queue}}); }

bool Desk::keep_going(const JobProgress& own) {
  const bool going =
      ask({{"progress", {own.files, own.files_ended, own.pixels, own.expected_pixels}}});
  if (!hooks_.keep_going(world_.is_root() ? total_progress() : own)) {
    stop();
    return false;
  }
  return going;
}

void Desk::file_ended(const FileReport& file) { ask({{"file", pack_file(file, world_)}}); }

void Desk::stop() { ask({{"stop", true}}); }

void Desk::add_notes(const std::string& output, const std::vector<std::string>& notes) {
  ask({{"notes", {{"output", output}, {"lines", notes}}}});
}

std::map<std::string, FileReport> Desk::take_files() {
  const std::scoped_lock lock(mutex_);
  return std::move(files_);
}

// Each rank guesses the size of the whole batch from the files that it has seen.
JobProgress Desk::total_progress() {
  const std::scoped_lock lock(mutex_);
  JobProgress total{.files = progress_.front().files};
  for (const JobProgress& rank : progress_) {
    total.files_ended += rank.files_ended;
    total.pixels += rank.pixels;
    total.expected_pixels = std::max(total.expected_pixels, rank.expected_pixels);
  }
  return total;
}

Json Desk::ask(const Json& question) {
  const std::scoped_lock lock(mutex_);
  return world_.is_root() ? reply(0, question) : world_.ask_root(question);
}

Json Desk::reply(int rank, const Json& question) {
  const std::string& topic = question.begin().key();
  const Json& body = question.front();
  if (topic == "draw") {
    std::optional<Index>& next = queues_.try_emplace(body, 0).first->second;
    return next && !stopped_ ? Json((*next)++) : Json();
  }
  if (topic == "close") {
    queues_[body].reset();
  } else if (topic == "progress") {
    progress_[rank] = {body[0], body[1], body[2], body[3]};
  } else if (topic == "notes") {
    notes_[body["output"]].insert(body["lines"].begin(), body["lines"].end());
  } else if (topic == "file") {
    FileReport file = unpack_file(body);
    for (const std::string& note : notes_[file.output]) {
      if (std::ranges::count(file.notes, note) == 0) file.notes.push_back(note);
    }
    notes_.erase(file.output);
    if (file.error && ends_a_job(file.error)) stopped_ = true;
    if (hooks_.file_ended) hooks_.file_ended(file);
    files_[file.output] = file;
  } else {
    stopped_ = true;
  }
  return !stopped_;
}

}  // namespace halotile
