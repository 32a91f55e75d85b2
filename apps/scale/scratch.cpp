#include "apps/scale/scratch.hpp"

#include <sys/stat.h>

#include <random>

#include "engine/error.hpp"

namespace halotile {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder(const fs::path& parent)
    : id_(std::random_device()()), path_(path_of(parent, id_)) {
  if (mkdir(path_.c_str(), S_IRWXU) != 0) {
    throw Error("{}: cannot make a scratch folder there: {}; --scratch names another place",
                parent.string(), std::generic_category().message(errno));
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void ScratchFolder::clear() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) fs::remove_all(entry);
}

fs::path ScratchFolder::path_of(const fs::path& parent, std::uint64_t id) {
  return fs::absolute(parent) / fmt::format(".halotile-scale-{:08x}", id);
}

}  // namespace halotile
