#pragma once

#include "io/output/container.hpp"

namespace halotile {

std::unique_ptr<Container> make_tiff_container(const OutputSpec& spec);

std::optional<ExistingOutput> inspect_tiff(const std::filesystem::path& path,
                                           const OutputFile& file);

}  // namespace halotile
