// A folder that lasts as long as one test.

#ifndef WIS_TEST_SCRATCH_H
#define WIS_TEST_SCRATCH_H

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace wis::test {

class Scratch {
public:
  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "wis-XXXXXX";
    if (!mkdtemp(name.data()))
      throw std::system_error(errno, std::generic_category(), name);
    folder = name;
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  std::filesystem::path operator/(const std::filesystem::path &name) const {
    return folder / name;
  }

private:
  std::filesystem::path folder;
};

inline std::string readFile(const std::filesystem::path &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline void writeFile(const std::filesystem::path &path,
                      std::string_view bytes) {
  std::ofstream(path) << bytes;
}

} // namespace wis::test

#endif // WIS_TEST_SCRATCH_H
