// Compares what PTX instructions compute with digests that were recorded on
// NVIDIA's hardware.

#include "test/differential/Runner.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <format>
#include <fstream>
#include <iostream>
#include <map>

using namespace wis::differential;

namespace {

constexpr unsigned programs = 200, samplesShown = 4;

struct Options {
  std::string digests, only, saveRaw, compareRaw;
  bool record = false, printPtx = false;
};

template <typename Stream>
Stream open(const std::string &path) {
  Stream stream(path, std::ios::binary);
  if (!stream)
    throw std::runtime_error("cannot open " + path);
  stream.exceptions(std::ios::badbit);
  return stream;
}

std::string digestOf(const Form &form, const std::vector<uint64_t> &results) {
  uint64_t state = 0;
  for (uint64_t value : results)
    state = Random(state ^ form.result->canonical(value)).next();
  return std::format("{:08x}", state >> 32);
}

/// Each line is a digest and the name of its form.
std::map<std::string, std::string> readDigests(const std::string &path) {
  auto file = open<std::ifstream>(path);
  std::map<std::string, std::string> digests;
  for (std::string digest, name;
       file >> digest >> std::ws && std::getline(file, name);)
    digests[name.substr(0, name.find('\r'))] = digest;
  return digests;
}

/// For each form there is a line with its name, and then its results as they
/// lie in memory.
std::map<std::string, std::vector<uint64_t>> readRaw(const std::string &path) {
  auto file = open<std::ifstream>(path);
  std::map<std::string, std::vector<uint64_t>> raw;
  for (std::string name; std::getline(file, name);) {
    raw[name].resize(samples);
    if (!file.read(reinterpret_cast<char *>(raw[name].data()),
                   samples * sizeof(uint64_t)))
      throw std::runtime_error(path + " is not a whole file of raw results");
  }
  return raw;
}

void writeRaw(const std::string &path, std::span<const Form> forms,
              std::span<const Outcome> outcomes) {
  auto file = open<std::ofstream>(path);
  for (size_t i = 0; i < forms.size(); ++i)
    if (const std::vector<uint64_t> &results = outcomes[i].results;
        !results.empty())
      (file << forms[i].name << '\n')
          .write(reinterpret_cast<const char *>(results.data()),
                 samples * sizeof(uint64_t));
  file.flush();
}

/// Shows some of the samples that are out of bounds or, for an exact form,
/// unlike `reference`.
std::string wrongSamples(const Form &form, const std::vector<uint64_t> &results,
                         const std::vector<uint64_t> &reference) {
  std::vector<unsigned> wrong;
  for (unsigned i = 0; i < samples; ++i)
    if (form.bound
            ? !form.withinBound(i, results[i])
            : !reference.empty() && form.result->canonical(results[i]) !=
                                        form.result->canonical(reference[i]))
      wrong.push_back(i);
  if (wrong.empty())
    return "";
  std::string text =
      std::format("{} of {} samples are wrong", wrong.size(), samples);
  size_t shown = std::min<size_t>(wrong.size(), samplesShown);
  for (size_t k = 0; k < shown; ++k) {
    unsigned sample = wrong[k * wrong.size() / shown];
    text += "\n   ";
    for (unsigned i = 0; i < form.operands.size(); ++i)
      text += std::format(" {:#x}", operand(*form.operands[i], i, sample));
    text += std::format(" gives {:#x}", results[sample]);
    if (!reference.empty())
      text += std::format(", not {:#x}", reference[sample]);
  }
  return text;
}

bool compare(const Options &options, std::span<const Form> forms) {
  auto digests = options.record ? decltype(readDigests({})){}
                                : readDigests(options.digests);
  auto raw = options.compareRaw.empty() ? decltype(readRaw({})){}
                                        : readRaw(options.compareRaw);
  // NVIDIA's optimiser miscompiles a few of the forms, so the reference is made
  // without it.
  std::vector<Outcome> outcomes = run(forms, !options.record);
  if (!options.saveRaw.empty())
    writeRaw(options.saveRaw, forms, outcomes);

  std::string recorded;
  size_t failed = 0;
  for (size_t i = 0; i < forms.size(); ++i) {
    const Form &form = forms[i];
    auto [results, problem] = std::move(outcomes[i]);
    if (problem.empty())
      problem = wrongSamples(form, results, raw[form.name]);
    if (problem.empty() && !form.bound) {
      std::string digest = digestOf(form, results);
      if (options.record)
        recorded += digest + ' ' + form.name + '\n';
      else if (!digests.contains(form.name))
        problem = "no digest is recorded";
      else if (digests[form.name] != digest)
        problem = "the digest differs; --compare-raw shows the operands";
    }
    if (!problem.empty()) {
      std::cout << "FAIL  " << form.name << ": " << problem << '\n';
      ++failed;
    }
  }
  if (options.record)
    open<std::ofstream>(options.digests) << recorded << std::flush;
  std::cout << forms.size() - failed << " passed, " << failed << " failed\n";
  return failed == 0;
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  CLI::App app("Runs PTX instructions and random programs on seeded operands, "
               "and compares the "
               "results with digests from NVIDIA's hardware.");
  app.add_option("DIGESTS", options.digests, "The file of digests")->required();
  auto *only = app.add_option("--only", options.only,
                              "Takes the forms with this in their name");
  app.add_flag("--record", options.record,
               "Writes DIGESTS. Run it on NVIDIA's own driver")
      ->excludes(only);
  app.add_option("--save-raw", options.saveRaw,
                 "Writes every result to this file");
  app.add_option(
      "--compare-raw", options.compareRaw,
      "Shows the operands whose results differ from those in this file");
  app.add_flag("--print-ptx", options.printPtx,
               "Prints the forms as a module and runs nothing");
  CLI11_PARSE(app, argc, argv);

  try {
    std::vector<Form> forms = instructionForms();
    std::ranges::move(randomPrograms(forms, programs),
                      std::back_inserter(forms));
    std::erase_if(forms, [&](auto &form) {
      return form.name.find(options.only) == form.name.npos;
    });
    if (forms.empty())
      throw std::runtime_error("no form has '" + options.only +
                               "' in its name");
    if (!options.printPtx)
      return compare(options, forms) ? 0 : 1;
    std::cout << moduleFor(forms);
    return 0;
  } catch (const std::exception &error) {
    std::cerr << "wis-differential: " << error.what() << '\n';
    return 1;
  }
}
