#include <cmath>
#include <pugixml.hpp>
#include <sstream>

#include "apps/job/json.hpp"
#include "apps/scale/formats.hpp"

namespace halotile {
namespace {

constexpr int width = 720;
constexpr int height = 480;
constexpr Rect frame{{70, width - 50}, {70, height - 60}};
constexpr const char* measured_colour = "#1f5fa8";
constexpr const char* muted_colour = "#666";

// XML takes neither stray bytes nor control characters, and a file's name may hold both.
std::string xml_safe(const std::string& text) {
  std::string valid = Json::parse(json_text(text));
  std::ranges::replace_if(
      valid, [](unsigned char c) { return c < ' '; }, ' ');
  return valid;
}

class Plot {
 public:
  explicit Plot(const ScaleResult& result) : result_(result) {
    for (const ScaleRun& run : result.runs) {
      most_ =
          std::max({most_, static_cast<double>(run.devices), speedup_at(run, run.samples.front())});
    }
    svg_ = add(document_, "svg",
               {{"xmlns", "http://www.w3.org/2000/svg"},
                {"viewBox", fmt::format("0 0 {} {}", width, height)},
                {"font-family", "sans-serif"},
                {"font-size", "13"}});
    add(svg_, "rect", {{"width", "100%"}, {"height", "100%"}, {"fill", "white"}});
    draw_axes();
    draw_runs();
  }

  std::string text() const {
    std::ostringstream stream;
    document_.save(stream, " ");
    return stream.str();
  }

 private:
  struct Point {
    double x = 0;
    double y = 0;
  };

  static pugi::xml_node add(pugi::xml_node parent, const char* name,
                            const std::vector<std::pair<const char*, std::string>>& attributes) {
    pugi::xml_node node = parent.append_child(name);
    for (const auto& [key, value] : attributes) node.append_attribute(key) = value.c_str();
    return node;
  }
  static std::string number(double value) { return fmt::format("{:.1f}", value); }
  static double speedup_at(const ScaleRun& run, double seconds) {
    return run.speedup * run.seconds() / seconds;
  }

  Point at(double devices, double speedup) const {
    return {frame.x.begin + frame.x.size() * devices / most_,
            frame.y.end - frame.y.size() * speedup / most_};
  }

  pugi::xml_node line(Point from, Point to, const char* colour) {
    return add(svg_, "line",
               {{"x1", number(from.x)},
                {"y1", number(from.y)},
                {"x2", number(to.x)},
                {"y2", number(to.y)},
                {"stroke", colour}});
  }

  pugi::xml_node label(Point where, const std::string& words, const char* anchor = "middle",
                       const char* colour = "black") {
    pugi::xml_node node = add(svg_, "text",
                              {{"x", number(where.x)},
                               {"y", number(where.y)},
                               {"text-anchor", anchor},
                               {"fill", colour}});
    node.text() = xml_safe(words).c_str();
    return node;
  }

  void draw_axes() {
    label({width / 2.0, 24},
          fmt::format("{} scaling: {}", result_.weak ? "Weak" : "Strong", result_.workload))
        .append_attribute("font-weight") = "bold";
    label({width / 2.0, 44}, result_.devices.front(), "middle", muted_colour);
    const auto step =
        static_cast<Index>(std::exp2(std::max(std::ceil(std::log2(most_ / 10)), 0.0)));
    for (Index tick = 0; tick <= most_; tick += step) {
      line(at(0, tick), at(most_, tick), tick == 0 ? "black" : "#e4e4e4");
      line(at(tick, 0), at(tick, most_), tick == 0 ? "black" : "#e4e4e4");
      label({frame.x.begin - 8.0, at(0, tick).y + 4}, std::to_string(tick), "end");
      label({at(tick, 0).x, frame.y.end + 18.0}, std::to_string(tick));
    }
    label({at(most_ / 2, 0).x, frame.y.end + 42.0}, "Devices");
    label({-at(0, most_ / 2).y, 28}, "Speed-up").append_attribute("transform") = "rotate(-90)";
    line(at(0, 0), at(most_, most_), muted_colour).append_attribute("stroke-dasharray") = "5 4";
    const Point legend{frame.x.begin + 12.0, frame.y.begin + 20.0};
    label(legend, "Dashed: ideal", "start", muted_colour);
    label({legend.x, legend.y + 18}, "Points: median and range, with efficiency and bottleneck",
          "start", measured_colour);
  }

  void draw_runs() {
    Point previous = at(1, 1);
    double last_label = -width;
    for (const ScaleRun& run : result_.runs) {
      const Point point = at(run.devices, run.speedup);
      line(std::exchange(previous, point), point, measured_colour)
          .append_attribute("stroke-width") = 2;
      line(at(run.devices, speedup_at(run, run.samples.front())),
           at(run.devices, speedup_at(run, run.samples.back())), measured_colour);
      add(svg_, "circle",
          {{"cx", number(point.x)},
           {"cy", number(point.y)},
           {"r", "4"},
           {"fill", measured_colour}});
      if (point.x - last_label < 60) continue;  // they would overlap
      last_label = point.x;
      const double y = point.y + (point.y < frame.y.end - 44 ? 22 : -26);
      label({point.x + 12, y}, fmt::format("{:.2f}", run.efficiency()), "middle", measured_colour);
      label({point.x + 12, y + 14}, std::string(stage_name(run.median.bottleneck)), "middle",
            muted_colour);
    }
  }

  const ScaleResult& result_;
  double most_ = 2;  // the end of both axes
  pugi::xml_document document_;
  pugi::xml_node svg_;
};

}  // namespace

std::string scale_svg(const ScaleResult& result) { return Plot(result).text(); }

}  // namespace halotile
