// A job through the C++ library: INPUT OUTPUT [KEY=VALUE]... -- STEP...

#include <algorithm>
#include <halotile/halotile.hpp>

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto steps = std::find(words.begin(), words.end(), "--");
  if (steps == words.end() || steps - words.begin() < 2) return 2;
  halotile::Settings settings;
  for (auto word = words.begin() + 2; word != steps; ++word) {
    settings[word->substr(0, word->find('='))] = word->substr(word->find('=') + 1);
  }
  halotile::filter({words[0]}, words[1], {steps + 1, words.end()}, settings);
}
