#include "kernels/kernel_text.hpp"

#include "kernels/parameters.hpp"
#include "kernels/weights.hpp"

namespace halotile {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::string_view digits = "0123456789";

// A spreadsheet's error, such as #N/A, is a cell and no comment.
std::size_t start_of_comment(std::string_view line) {
  const std::size_t at = line.find('#');
  for (const char* error : {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (at != line.npos && line.substr(at).starts_with(error)) return line.npos;
  }
  return at;
}

// A line without its comment, and with one spelling of blanks and of the minus sign.
std::string cleaned(std::string_view line) {
  constexpr std::array<std::pair<std::string_view, char>, 6> spellings{
      {{"\uFEFF", ' '}, {"\u00A0", ' '}, {"\u2212", '-'}, {"\t", ' '}, {"[", ' '}, {"]", ' '}}};
  line = line.substr(0, std::min({start_of_comment(line), line.find("//"), line.find('\x1A')}));
  std::string text;
  while (!line.empty()) {
    const auto* known =
        std::ranges::find_if(spellings, [&](const auto& s) { return line.starts_with(s.first); });
    text += known != spellings.end() ? known->second : line.front();
    line.remove_prefix(known != spellings.end() ? known->first.size() : 1);
  }
  const std::size_t begin = std::min(text.find_first_not_of(' '), text.size());
  // A spreadsheet pads short rows with separators, and may name its separator first.
  text = text.substr(begin, text.find_last_not_of(" ,;") + 1 - begin);
  return text.starts_with('%') || text.starts_with("sep=") ? std::string() : text;
}

// Splits at `separator` outside quotes. Blanks around a field do not count, nor do quotes.
Fields split(std::string_view line, char separator) {
  Fields fields;
  bool quoted = false;
  for (std::size_t begin = 0, end = 0; end <= line.size(); ++end) {
    if (end < line.size() && line[end] == '"') quoted = !quoted;
    if (end < line.size() && (quoted || line[end] != separator)) continue;
    std::string_view field = line.substr(begin, end - begin);
    field.remove_prefix(std::min(field.find_first_not_of(" \""), field.size()));
    field = field.substr(0, field.find_last_not_of(" \"") + 1);
    if (separator != ' ' || !field.empty()) fields.push_back(field);
    begin = end + 1;
  }
  return fields;
}

std::string_view unsigned_part(std::string_view field) {
  return field.substr(field.starts_with('-') || field.starts_with('+') ? 1 : 0);
}

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(digits) == std::string_view::npos;
}

// Fields such as 0|25|0|5 or 1|0625, which are decimal numbers cut at their commas.
bool cut_at_decimal_commas(const Fields& fields) {
  bool all_fractions = fields.size() % 2 == 0;
  bool long_fraction = false;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string_view field = fields[i];
    if (field.size() > 1 && field[0] == '0' && all_digits(field.substr(1, 1))) return true;
    all_fractions &=
        i % 2 == 0 ? unsigned_part(field) == "0" : all_digits(field) && field.back() != '0';
    long_fraction |= i % 2 == 1 && field.size() > 1;
  }
  return all_fractions && long_fraction;
}

// Such as 1,250: a number with three decimals in one country, and a whole one in the next.
bool could_be_thousands(std::string_view field) {
  field = unsigned_part(field);
  const std::size_t comma = field.find(',');
  return comma >= 1 && comma <= 3 && field[0] != '0' && field.size() == comma + 4 &&
         all_digits(field.substr(comma + 1));
}

class MatrixReader {
 public:
  void add(std::string_view line, Index number) {
    line_ = number;
    const Fields fields = fields_of(line);
    const Index width = std::ssize(fields);
    if (matrix_.size.height > 0 && width != matrix_.size.width) {
      throw error(fmt::format("it has {} numbers, but the rows before it have {}", width,
                              matrix_.size.width));
    }
    if (width > largest_kernel_side || matrix_.size.height == largest_kernel_side) {
      throw error(fmt::format("a kernel may be at most {0}x{0}", largest_kernel_side));
    }
    for (const std::string_view field : fields) matrix_.values.push_back(number_of(field));
    matrix_.size = {width, matrix_.size.height + 1};
  }

  Matrix finish() {
    if (matrix_.values.empty()) throw UsageError("it holds no numbers");
    if (doubtful_line_ > 0 && (has_point_ || !has_decimal_comma_)) {
      line_ = doubtful_line_;
      throw error("its commas could mark decimals or thousands; write decimals with a point");
    }
    return std::move(matrix_);
  }

 private:
  UsageError error(const std::string& cause) const {
    return UsageError("line {}: {}", line_, cause);
  }

  // Commas separate numbers unless semicolons do, or blanks do and no comma stands next to one.
  Fields fields_of(std::string_view line) const {
    if (line.find(';') != std::string_view::npos) return split(line, ';');
    Fields words = split(line, ' ');
    const auto ends_in_comma = [](std::string_view w) {
      return w.starts_with(',') || w.ends_with(',');
    };
    if (words.size() > 1 && std::ranges::none_of(words, ends_in_comma)) return words;
    Fields fields = split(line, ',');
    // In "0,5, 0,5" some commas have a blank after them and some stand between digits.
    const bool two_kinds = words.size() > 1 &&
                           line.find_first_of(".\"") == std::string_view::npos &&
                           fields.size() == 2 * words.size();
    if (two_kinds || cut_at_decimal_commas(fields)) {
      throw error(
          "its commas could mark decimals or separate numbers; write decimals with a point, or "
          "separate with spaces");
    }
    return fields;
  }

  double number_of(std::string_view field) {
    std::string text(field);
    has_point_ |= text.find('.') != std::string::npos;
    if (const std::size_t comma = text.find(','); comma != std::string::npos) {
      text[comma] = '.';
      has_decimal_comma_ |= !could_be_thousands(field);
      if (could_be_thousands(field) && doubtful_line_ == 0) doubtful_line_ = line_;
    }
    if (const std::optional<double> value = finite_number(text)) return *value;
    if (field.empty()) throw error("a number is missing between two separators");
    throw error(fmt::format("'{}' is not a finite number", field.substr(0, 40)));
  }

  Matrix matrix_;
  Index line_ = 0;
  bool has_point_ = false;
  bool has_decimal_comma_ = false;
  Index doubtful_line_ = 0;
};

}  // namespace

Matrix parse_kernel_text(std::string_view text) {
  MatrixReader reader;
  for (Index number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (const std::string line = cleaned(text.substr(0, end)); !line.empty())
      reader.add(line, number);
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return reader.finish();
}

}  // namespace halotile
