#pragma once

#include "apps/job/json.hpp"
#include "apps/job/options.hpp"

// What `info` and `devices` say, in every front end.
namespace halotile {

// What a file holds, and the record of an output.
Json file_json(std::string_view name, const Options& options);

Json device_json(const DeviceInfo& device);

}  // namespace halotile
