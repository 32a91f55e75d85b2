#include <gtest/gtest.h>

#include "io/input.hpp"
#include "tests/io/scratch_folder.hpp"

namespace halotile {
namespace {

TEST(ImageName, SplitsFileAndDataset) {
  EXPECT_EQ(parse_image_name("a.h5:/entry/data"), (ImageName{"a.h5", "/entry/data"}));
  EXPECT_EQ(parse_image_name(":/flat"), (ImageName{"", "/flat"}));
  EXPECT_EQ(parse_image_name("12:30:00.tif"), (ImageName{"12:30:00.tif", ""}));
  EXPECT_EQ(parse_image_name("12:30.h5:/a:/b"), (ImageName{"12:30.h5", "/a:/b"}));
}

TEST(ImageName, AFolderMayEndInAColon) {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / "C:");
  EXPECT_EQ(parse_image_name("C:/a.tif", folder.path()), (ImageName{"C:/a.tif", ""}));
  EXPECT_EQ(parse_image_name("C:/a.h5:/x", folder.path()), (ImageName{"C:/a.h5", "/x"}));
}

}  // namespace
}  // namespace halotile
