#include <map>

#include "engine/error.hpp"
#include "engine/text.hpp"
#include "io/input/tiff/descriptions.hpp"
#include "io/xml.hpp"

namespace halotile {
namespace {

using Node = pugi::xml_node;

// Beyond this many files, each is opened only while it is read.
constexpr std::size_t most_open_files = 16;

Node child(Node parent, std::string_view name) {
  const std::vector<Node> found = children(parent, name);
  return found.empty() ? Node() : found.front();
}

// A run of pages in one file, and the frame at which it starts.
struct PageRun {
  std::string file;  // empty for the file itself
  Index first_page;
  Index first_frame;
  std::optional<Index> count;
};

class OmeImage {
 public:
  OmeImage(Node pixels, const TiffPage& first_page) : pixels_(pixels), own_(*first_page.file) {
    samples_ = std::max(child(pixels, "Channel").attribute("SamplesPerPixel").as_llong(1), 1LL);
    std::string order = pixels.attribute("DimensionOrder").as_string();
    order.erase(0, 2);
    order_.assign(order.rbegin(), order.rend());
  }

  bool is_valid() const { return std::ranges::is_permutation(order_, std::string_view("ZCT")); }
  Extent size() const { return {length('X'), length('Y')}; }

  void add_axes(TiffSeries& series) const {
    for (const char letter : order_) series.add_axis(length(letter), {letter});
    check_size(own_.name(), series.outer_axes);
  }

  // Runs of the file itself are known by its UUID, so that it may have been renamed.
  std::vector<PageRun> runs(const std::string& own_uuid, bool is_one_file) const {
    std::vector<PageRun> all;
    for (const Node data : children(pixels_, "TiffData")) {
      const Node uuid = child(data, "UUID");
      const std::string name = uuid.attribute("FileName").as_string();
      const bool is_own = is_one_file || uuid.empty() || uuid.child_value() == own_uuid ||
                          name == own_.identity().path.filename();
      PageRun& run =
          all.emplace_back(PageRun{is_own ? "" : name, data.attribute("IFD").as_llong(), 0});
      for (const char letter : order_) {
        const Index index = data.attribute((std::string("First") + letter).c_str()).as_llong();
        if (index < 0 || index >= length(letter))
          throw Error("{}: its OME-XML places a plane outside the image", own_.name());
        run.first_frame = run.first_frame * length(letter) + index;
      }
      if (!data.attribute("PlaneCount").empty() || !data.attribute("IFD").empty())
        run.count = data.attribute("PlaneCount").as_llong(1);
    }
    return all;
  }

 private:
  Index length(char letter) const {
    const Index size = pixels_.attribute((std::string("Size") + letter).c_str()).as_llong(1);
    return letter == 'C' && size % samples_ == 0 ? size / samples_ : size;
  }

  Node pixels_;
  const SourceFile& own_;
  Index samples_;
  std::string order_;  // outermost first
};

std::vector<TiffPage> gather_pages(const std::vector<TiffPage>& own,
                                   const std::vector<PageRun>& runs, Index frames) {
  const SourceFile& own_file = *own[0].file;
  std::map<std::string, std::vector<TiffPage>> linked;
  std::map<Index, const TiffPage*> by_frame;
  for (const PageRun& run : runs) {
    if (!run.file.empty() && !linked.contains(run.file)) {
      try {
        const auto file = std::make_shared<SourceFile>(
            own_file.identity().path.parent_path() / run.file, linked.size() < most_open_files);
        linked[run.file] = read_pages(open_tiff(*file), file);
      } catch (const Error& error) {
        throw Error("{}: some of its OME planes lie in {}", own_file.name(), error.what());
      }
    }
    const std::vector<TiffPage>& pages = run.file.empty() ? own : linked[run.file];
    const Index available = run.first_page < 0 ? 0 : std::ssize(pages) - run.first_page;
    const Index count =
        std::min({run.count.value_or(available), available, frames - run.first_frame});
    for (Index i = 0; i < count; ++i) by_frame[run.first_frame + i] = &pages[run.first_page + i];
  }
  if (std::ssize(by_frame) < frames) {
    throw Error("{}: its OME-XML describes {} planes, but only {} are there", own_file.name(),
                frames, by_frame.size());
  }
  std::vector<TiffPage> pages;
  for (const auto& [frame, page] : by_frame) {
    if (page->kind != by_frame[0]->kind)
      throw Error("{}: its OME planes differ in size or type", own_file.name());
    pages.push_back(*page);
    pages.back().description = {};
  }
  return pages;
}

// Whether all planes lie in one file, which must then be this one under whatever name.
bool names_one_file(Node root) {
  std::optional<std::string> first;
  for (const Node image : children(root, "Image")) {
    for (const Node data : children(child(image, "Pixels"), "TiffData")) {
      const std::string name = child(data, "UUID").attribute("FileName").as_string();
      if (first.value_or(name) != name) return false;
      first = name;
    }
  }
  return true;
}

}  // namespace

std::vector<TiffSeries> ome_series(const std::vector<TiffPage>& pages,
                                   std::vector<std::string>& notes) {
  const std::string& xml = pages[0].description;
  if (xml.find("OME>") == xml.npos) return {};
  pugi::xml_document document;
  const bool parsed = static_cast<bool>(document.load_buffer(xml.data(), xml.size()));
  const Node root = document.document_element();
  if (local_name(root) != "OME") return {};

  const auto own = std::make_shared<const std::vector<TiffPage>>(pages);
  const bool is_one_file = names_one_file(root);
  std::vector<TiffSeries> all;
  Index number = -1;
  for (const Node node : parsed ? children(root, "Image") : std::vector<Node>{}) {
    ++number;
    const OmeImage image(child(node, "Pixels"), pages[0]);
    if (!image.is_valid()) continue;
    TiffSeries series{.ome_image = number, .kind = pages[0].kind, .is_described = true};
    image.add_axes(series);
    const std::vector<PageRun> runs = image.runs(root.attribute("UUID").as_string(), is_one_file);
    // Each file of a set lists all of its images, but is read for those that it has a part in.
    const auto own_run = std::ranges::find(runs, "", &PageRun::file);
    if (own_run == runs.end() || !Interval{0, std::ssize(pages)}.contains(own_run->first_page))
      continue;
    series.kind = pages[own_run->first_page].kind;
    if (series.kind.size != image.size()) continue;
    series.find_pages = [own, runs, frames = series.frames()] {
      return gather_pages(*own, runs, frames);
    };
    all.push_back(std::move(series));
  }
  if (all.empty()) notes.emplace_back("its OME-XML does not describe its pages, and is ignored");
  return all;
}

void add_ome(const std::string& xml, Index image, Metadata& metadata) {
  metadata.tiff.ome = {xml, image};
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  const Node node = children(document.document_element(), "Image").at(image);
  metadata.description = child(node, "Description").child_value();
  const Node pixels = child(node, "Pixels");
  for (Axis& axis : metadata.axes) {
    const std::string letter = axis.role == Axis::Role::x   ? "X"
                               : axis.role == Axis::Role::y ? "Y"
                                                            : axis.name;
    const std::string key = letter == "T" ? "TimeIncrement" : "PhysicalSize" + letter;
    if (const auto step = leading_number(pixels.attribute(key.c_str()).value()); step > 0) {
      axis.step = step;
      axis.unit =
          pixels.attribute((key + "Unit").c_str()).as_string(letter == "T" ? "s" : "\u00b5m");
    }
  }
}

}  // namespace halotile
