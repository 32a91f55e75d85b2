#pragma once

#include "io/input/storage.hpp"
#include "io/input/tiff/pages.hpp"

namespace halotile {

// "deflate, predictor 2".
std::string codec_text(const PageCoding& coding);

// Pages of one kind and coding, whose strips or tiles are decoded to this machine's byte order.
// Throws an Error if their codec is not read.
std::unique_ptr<Storage> decoded_pages(std::vector<TiffPage> pages);

}  // namespace halotile
