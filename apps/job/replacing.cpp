#include "apps/job/replacing.hpp"

#include "engine/error.hpp"

namespace halotile {
namespace {

using Kind = ExistingOutput::Kind;

std::optional<std::string> staleness(const ExistingOutput& existing, const StaleTest& why_stale) {
  if (existing.kind == Kind::ours_damaged) return "it has been cut short";
  std::optional<Record> record;
  try {
    record = parse_record(existing.record);
  } catch (const Error& error) {
    return error.what();
  }
  return why_stale(*record);
}

}  // namespace

Decision decide(const std::filesystem::path& output, const ExistingOutput& existing,
                const Options& options, const StaleTest& why_stale) {
  const std::string& name = output.native();
  switch (existing.kind) {
    case Kind::absent:
      return {Action::create};
    case Kind::not_a_file:
      throw Error("{} exists and is not a regular file; choose another output", name);
    case Kind::foreign_hdf5:
      throw Error(
          "{} exists and is an HDF5 file that halotile did not write.\n"
          "Neither --update nor --overwrite replaces it; choose another output or delete it.",
          name);
    case Kind::foreign_tiff:
    case Kind::other:
      if (options.overwrite) return {Action::replace, "--overwrite"};
      throw Error(
          "{} exists and was not written by halotile.\n"
          "--overwrite replaces it; --update replaces only halotile's own stale outputs.",
          name);
    case Kind::ours_extended:
      if (!options.overwrite && !staleness(existing, why_stale)) return {Action::skip};
      throw Error(
          "{} has gained other data since halotile wrote it.\n"
          "Neither --update nor --overwrite replaces it; choose another output or delete it.",
          name);
    case Kind::ours:
    case Kind::ours_damaged:
      break;
  }
  if (options.overwrite) return {Action::replace, "--overwrite"};
  const std::optional<std::string> reason = staleness(existing, why_stale);
  if (!reason) return {Action::skip};
  if (options.update) return {Action::replace, *reason};
  throw Error("{} exists and is stale: {}.\n--update replaces stale outputs, --overwrite all.",
              name, *reason);
}

}  // namespace halotile
