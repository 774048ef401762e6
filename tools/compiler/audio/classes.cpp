#include "audio/classes.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <utility>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

namespace fs = std::filesystem;

using ClassNames = std::set<std::string>;

/// Without those whose names hide them, as macOS leaves beside each file.
std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string()[0] != '.') entries.push_back(entry.path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

/// Any other kind than WAV is read too, or refused, so that none is left out unnoticed.
bool is_sound(const Path& path) {
  constexpr const char* kEndings[] = {".wav", ".wave", ".flac", ".ogg", ".opus",
                                      ".mp3", ".m4a",  ".aif",  ".aiff"};
  const auto ends_it = [&](const char* ending) {
    return strcasecmp(path.extension().c_str(), ending) == 0;
  };
  return std::any_of(std::begin(kEndings), std::end(kEndings), ends_it) && !fs::is_directory(path);
}

std::vector<Path> sounds_below(const Path& folder, int depth = 0) {
  concerning(folder.string(), [&] { require_shallow(depth); });
  std::vector<Path> found;
  for (const Path& entry : entries_of(folder)) {
    if (is_sound(entry)) found.push_back(entry);
    if (!fs::is_directory(entry)) continue;
    const std::vector<Path> inner = sounds_below(entry, depth + 1);
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

/// With no dots, and no slash at its end.
Path whole_path(const Path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path();
}

std::string class_of(const Path& folder) { return whole_path(folder).filename(); }

/// None for a folder that cannot be read, as one beside the user's own may be.
std::vector<Path> folders_in(const Path& folder) {
  if (access(folder.c_str(), R_OK | X_OK) != 0) return {};
  std::vector<Path> folders = entries_of(folder);
  const auto is_other = [](const Path& entry) {
    std::error_code ignored;
    return !fs::is_directory(entry, ignored);
  };
  folders.erase(std::remove_if(folders.begin(), folders.end(), is_other), folders.end());
  return folders;
}

ClassNames names_of(const std::vector<Path>& folders) {
  ClassNames names;
  for (const Path& folder : folders) names.insert(class_of(folder));
  return names;
}

/// Whether they could be parts of one data set: half the classes of the smaller are the other's.
bool are_alike(const ClassNames& a, const ClassNames& b) {
  const std::size_t shared =
      std::count_if(a.begin(), a.end(), [&](const auto& name) { return b.count(name) != 0; });
  return shared > 0 && 2 * shared >= std::min(a.size(), b.size());
}

/// Folders such as train and test hold the classes, where yes and no are classes that hold
/// speakers.
bool hold_the_classes(const std::vector<Path>& folders, const std::vector<std::string>& classes) {
  const auto all = [&](auto test) { return std::all_of(folders.begin(), folders.end(), test); };
  if (!all([](const Path& folder) { return !folders_in(folder).empty(); })) return false;
  if (!classes.empty()) {
    return all([&](const Path& folder) {
      return std::count(classes.begin(), classes.end(), class_of(folder)) == 0;
    });
  }
  const std::regex part("(train|test)(ing)?|val(id(ation)?)?|dev|eval(uation)?", std::regex::icase);
  if (all([&](const Path& folder) { return std::regex_match(class_of(folder), part); }))
    return true;
  const ClassNames inner = names_of(folders_in(folders[0]));
  for (const Path& other : folders) {
    if (class_of(other) == class_of(folders[0]) || !are_alike(inner, names_of(folders_in(other))))
      continue;
    refuse(
        "{} and {} hold folders of the same names, so the classes could be these or those; list "
        "them by --classes",
        folders[0].string(), other.string());
  }
  return false;
}

/// The classes of `part`, and of each folder beside it that is a part of the same data set.
ClassNames classes_of_all_parts(const Path& part, Diagnostics& diagnostics) {
  std::vector<ClassNames> parts = {names_of(folders_in(part))};
  std::vector<std::vector<Path>> others;
  for (const Path& other : folders_in(whole_path(part).parent_path()))
    others.push_back(folders_in(other));
  ClassNames all = parts[0];
  for (std::size_t next = 0; next < parts.size(); ++next) {
    for (std::vector<Path>& folders : others) {
      if (!are_alike(parts[next], names_of(folders))) continue;
      ClassNames heard;
      for (const Path& folder : std::exchange(folders, {})) {
        if (sounds_below(folder).empty()) continue;
        heard.insert(class_of(folder));
        if (!all.insert(class_of(folder)).second) continue;
        diagnostics.note("the class of {} keeps its number; --classes sets others",
                         literal(folder.string()));
      }
      parts.push_back(heard);
    }
  }
  return all;
}

/// Folders of one name, in different places, are one class.
Recordings by_class(const std::vector<Path>& folders, std::vector<std::string> classes,
                    Diagnostics& diagnostics) {
  const bool are_listed = !classes.empty();
  std::map<std::string, std::vector<Path>> files;
  for (const Path& folder : folders) {
    const std::vector<Path> found = sounds_below(folder);
    if (found.empty() && !are_listed) {
      refuse(
          "{}: it holds no sound file, and as a class would shift the labels; fill or remove it, "
          "or list the classes by --classes",
          folder.string());
    }
    if (are_listed && !found.empty() &&
        std::count(classes.begin(), classes.end(), class_of(folder)) == 0)
      refuse("{}: --classes does not list it; add it there, or move the folder", folder.string());
    std::vector<Path>& all = files[class_of(folder)];
    all.insert(all.end(), found.begin(), found.end());
  }
  if (!are_listed) {
    ClassNames names = names_of(folders);
    // Whoever names only some folders of a part has chosen the classes.
    std::set<Path> parts;
    for (const Path& folder : folders) parts.insert(whole_path(folder).parent_path());
    for (const Path& part : parts) {
      const ClassNames held = names_of(folders_in(part));
      const auto is_named = [&](const std::string& name) { return files.count(name) != 0; };
      if (std::all_of(held.begin(), held.end(), is_named))
        names.merge(classes_of_all_parts(part, diagnostics));
    }
    classes.assign(names.begin(), names.end());
  }
  Recordings recordings = {{}, std::move(classes)};
  for (std::size_t label = 0; label < recordings.classes.size(); ++label) {
    const std::vector<Path>& found = files[recordings.classes[label]];
    recordings.files.insert(recordings.files.end(), found.begin(), found.end());
    recordings.labels.resize(recordings.files.size(), static_cast<std::int32_t>(label));
  }
  return recordings;
}

}  // namespace

Recordings find_recordings(const std::vector<std::string>& paths, std::vector<std::string> classes,
                           Diagnostics& diagnostics) {
  std::vector<Path> entries(paths.begin(), paths.end());
  const bool is_one_folder = entries.size() == 1 && fs::is_directory(entries[0]);
  if (is_one_folder) entries = entries_of(entries[0]);
  std::vector<Path> folders;
  Recordings recordings;
  for (const Path& entry : entries) {
    if (fs::is_directory(entry)) {
      folders.push_back(entry);
    } else if (!is_one_folder || is_sound(entry)) {
      recordings.files.push_back(entry);
    }
  }
  if (!folders.empty() && !recordings.files.empty()) {
    refuse("{}: it lies beside the class {}, and has none; move it into a class's folder",
           recordings.files[0].string(), literal(class_of(folders[0])));
  }
  if (!folders.empty() && hold_the_classes(folders, classes)) {
    const std::vector<Path> parts = std::exchange(folders, {});
    for (const Path& part : parts) {
      const std::vector<Path> inner = entries_of(part);
      if (const auto loose = std::find_if(inner.begin(), inner.end(), is_sound);
          loose != inner.end())
        refuse("{}: it has no class; move it into a class's folder", loose->string());
      for (const Path& folder : folders_in(part)) folders.push_back(folder);
    }
  }
  if (!folders.empty()) {
    recordings = by_class(folders, std::move(classes), diagnostics);
  } else if (!classes.empty()) {
    refuse("{}: the recordings lie in no folders by class; drop --classes", paths[0]);
  }
  if (recordings.files.empty()) refuse("{}: it holds no sound file; name another folder", paths[0]);
  return recordings;
}

}  // namespace kilonet::compiler
