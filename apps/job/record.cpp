#include "apps/job/record.hpp"

#include <algorithm>

#include "apps/job/files.hpp"
#include "apps/job/json.hpp"
#include "engine/error.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr int record_format = 1;
constexpr int deepest_nesting = 8;

// A name must come back byte for byte, so one that is not UTF-8 is stored as a list of its bytes.
Json name_json(const std::string& name) {
  try {
    Json text = name;
    text.dump();
    return text;
  } catch (const Json::type_error&) {
    return std::vector<unsigned char>(name.begin(), name.end());
  }
}

std::string name_from(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  const auto bytes = json.get<std::vector<unsigned char>>();
  return {bytes.begin(), bytes.end()};
}

Json files_json(const std::vector<RecordedFile>& files) {
  Json list = Json::array();
  for (const RecordedFile& file : files) {
    list.push_back({{"path", name_json(file.path)},
                    {"dataset", name_json(file.dataset)},
                    {"size", file.size},
                    {"mtime_ns", file.mtime_ns}});
  }
  return list;
}

Index integer_from(const Json& json) {
  if (!json.is_number_integer()) throw Error("its record is damaged: a number is not whole");
  return json.get<Index>();
}

std::vector<RecordedFile> files_from(const Json& list) {
  std::vector<RecordedFile> files;
  for (const Json& file : list) {
    files.push_back({name_from(file.at("path")), name_from(file.at("dataset")),
                     integer_from(file.at("size")), integer_from(file.at("mtime_ns"))});
  }
  return files;
}

Json step_json(const RecordedStep& step) {
  Json json{{"name", step.spec.name}, {"parameters", Json::object()}};
  for (const auto& [key, value] : step.spec.parameters) json["parameters"][key] = name_json(value);
  if (const std::optional<Matrix>& weights = step.spec.weights) {
    Json& rows = json["weights"];
    const Index width = weights->size.width;
    for (auto row = weights->values.begin(); row != weights->values.end(); row += width) {
      rows.push_back(std::vector(row, row + width));
    }
  }
  if (!step.weights_hash.empty()) json["weights_hash"] = step.weights_hash;
  return json;
}

RecordedStep step_from(const Json& json) {
  RecordedStep step{.spec = {.name = json.at("name").get<std::string>()},
                    .weights_hash = json.value("weights_hash", "")};
  for (const auto& [key, value] : json.at("parameters").items()) {
    step.spec.parameters.emplace(key, name_from(value));
  }
  if (json.contains("weights")) {
    step.spec.weights = matrix_from_rows(json["weights"].get<std::vector<std::vector<double>>>());
  }
  return step;
}

Record record_from(const Json& json) {
  if (const Index format = integer_from(json.at("format")); format != record_format) {
    throw Error("its record has format {}, and this version of halotile reads format {}", format,
                record_format);
  }
  Record record{.version = json.at("version").get<std::string>(),
                .options = json.at("options").get<OptionTexts>(),
                .dataset = name_from(json.at("dataset"))};
  if (json.contains("synth")) {
    record.synth = json["synth"].get<OptionTexts>();
    if (!record.synth.empty()) return record;
  }
  for (const Json& step : json.at("steps")) record.steps.push_back(step_from(step));
  const Json& input = json.at("input");
  record.input_dataset = name_from(input.at("dataset"));
  record.input_dataset_named = input.at("dataset_named").get<bool>();
  record.input_files = files_from(input.at("files"));
  record.step_files = files_from(json.at("step_files"));
  if (record.input_files.empty()) throw Error("its record is damaged: it names no input");
  return record;
}

std::optional<std::string> option_difference(const OptionTexts& stored, const OptionTexts& wanted) {
  for (const OptionSpec& option : option_table()) {
    const auto had = stored.find(option.key());
    const auto has = wanted.find(option.key());
    if (had == stored.end()) {
      if (has != wanted.end()) return fmt::format("it was made without --{}", option.name);
    } else if (has == wanted.end() || has->second != had->second) {
      return fmt::format("it was made with --{} {}", option.name, had->second);
    }
  }
  return "it was made with other options";
}

}  // namespace

std::string record_text(const Record& record) {
  Json json{{"format", record_format},
            {"version", record.version},
            {"options", record.options},
            {"dataset", name_json(record.dataset)}};
  if (record.synth.empty()) {
    Json& steps = json["steps"] = Json::array();
    for (const RecordedStep& step : record.steps) steps.push_back(step_json(step));
    json["input"] = {{"dataset", name_json(record.input_dataset)},
                     {"dataset_named", record.input_dataset_named},
                     {"files", files_json(record.input_files)}};
    json["step_files"] = files_json(record.step_files);
  } else {
    json["synth"] = record.synth;
  }
  return json.dump(-1, ' ', true);
}

Record parse_record(std::string_view text) {
  const auto bound_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > deepest_nesting) throw Error("its record is damaged: it is nested too deeply");
    return true;
  };
  try {
    return record_from(Json::parse(text, bound_depth));
  } catch (const Json::exception& error) {
    throw Error("its record is damaged: {}", error.what());
  } catch (const UsageError& error) {
    throw Error("its record is damaged: {}", error.what());
  }
}

std::optional<std::string> recipe_difference(const Record& stored, const Record& wanted) {
  if (stored.synth != wanted.synth) {
    return stored.synth.empty() ? "it is the result of a filter" : "it is another test scan";
  }
  if (!std::ranges::equal(stored.steps, wanted.steps, {}, &RecordedStep::spec,
                          &RecordedStep::spec)) {
    return "it was made with other steps";
  }
  if (stored.steps != wanted.steps) return "the weights of a kernel file have changed";
  if (stored.options != wanted.options) return option_difference(stored.options, wanted.options);
  if (stored.dataset != wanted.dataset) return fmt::format("its dataset is {}", stored.dataset);
  if (stored.step_files != wanted.step_files) return "a flat or a dark has changed";
  return std::nullopt;
}

RecordFolder::RecordFolder(const fs::path& output) : folder_(real_folder_of(output)) {}

std::string RecordFolder::relative(const fs::path& file) const {
  return (real_folder_of(file) / file.filename()).lexically_relative(folder_).string();
}

fs::path RecordFolder::absolute(const std::string& recorded) const {
  return (folder_ / recorded).lexically_normal();
}

std::vector<RecordedFile> RecordFolder::relative(const std::vector<InputFile>& files) const {
  std::vector<RecordedFile> recorded;
  recorded.reserve(files.size());
  for (const InputFile& file : files) {
    recorded.push_back({relative(file.path), file.dataset, file.size, file.mtime_ns});
  }
  return recorded;
}

}  // namespace halotile
