#include "report/documents.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "report/json_formats.h"
#include "report/xml_format.h"

namespace mylna::report {

using DestinationKind = options::Destination::Kind;

Documents::Documents(const Run& run, const Log& log)
    : run_(run),
      options_(run.options),
      log_(log),
      is_first_(!options_.traced_child || options_.first_pid == getpid()) {
  const options::Destination& xml = options_.xml_destination;
  if (options_.xml && (is_first_ || xml.kind == DestinationKind::kFile)) xml_state_ = XmlState::kUnopened;
  if (!is_first_) return;
  if (options_.xml) {
    try {
      xml_.open(xml, Sink::Mode::kReplace, "the XML");
    } catch (const Error& error) {
      if (!options_.traced_child) throw;
      log_.print(error.what());
      xml_state_ = XmlState::kNone;
    }
  }
  if (!options_.json_file.empty()) {
    Sink().open_file(json_path_ = path_of(options_.json_file), Sink::Mode::kReplace, "the JSON");
  }
  if (!options_.sarif_file.empty()) {
    Sink().open_file(sarif_path_ = path_of(options_.sarif_file), Sink::Mode::kReplace, "the SARIF");
  }
}

std::string Documents::path_of(const options::FilePattern& file) const {
  return file.expand(getpid()) + (has_own(file) ? "" : fmt::format(".{}", getpid()));
}

void Documents::start() {
  if (xml_state_ != XmlState::kUnopened || !has_own(options_.xml_destination.file)) return;
  // After an exec, the document on a descriptor goes on where the former program left it.
  if (options_.traced_child && options_.xml_destination.kind == DestinationKind::kFd) {
    xml_state_ = XmlState::kOpen;
  } else {
    open_xml();
  }
}

void Documents::open_xml() {
  try {
    if (!xml_.is_open())
      xml_.open_file(path_of(options_.xml_destination.file), Sink::Mode::kReplace, "the XML");
  } catch (const Error& error) {
    log_.print(error.what());
    xml_state_ = XmlState::kNone;
    return;
  }
  xml_state_ = XmlState::kOpen;
  write_xml(xml::head(run_) + xml::status("RUNNING", log_.elapsed()));
  if (ended_) write_xml(xml::status("FINISHED", log_.elapsed()));
}

void Documents::write_xml(std::string_view piece) {
  if (xml_state_ != XmlState::kOpen || xml_.write(piece)) return;
  log_.print(fmt::format("cannot write the XML: {}", std::strerror(errno)));
  xml_state_ = XmlState::kNone;
}

bool Documents::add_xml(std::string_view piece) {
  if (xml_state_ == XmlState::kUnopened) open_xml();
  write_xml(piece);
  return xml_state_ == XmlState::kOpen;
}

void Documents::program_ended() {
  if (ended_) return;
  if (xml_state_ == XmlState::kUnopened && has_own(options_.xml_destination.file)) open_xml();
  write_xml(xml::status("FINISHED", log_.elapsed()));
  ended_ = true;
}

void Documents::write_whole(const options::FilePattern& file, std::string& path,
                            std::string (*format)(const Run&)) {
  const bool wanted = is_first_ || (ended_ && file.names_process()) || !run_.own_findings().empty();
  if (file.empty() || silent_ || !wanted) return;
  if (path.empty()) path = path_of(file);
  try {
    Sink sink;
    sink.open_file(path, Sink::Mode::kReplace, "the errors");
    if (sink.write(format(run_))) return;
    log_.print(fmt::format("cannot write the errors to '{}': {}", path, std::strerror(errno)));
  } catch (const Error& error) {
    log_.print(error.what());
  }
}

void Documents::write_json_and_sarif() {
  write_whole(options_.json_file, json_path_, json_document);
  write_whole(options_.sarif_file, sarif_path_, sarif_document);
}

void Documents::finish() {
  program_ended();
  if (xml_state_ == XmlState::kOpen) write_xml(xml::tail(run_));
  xml_state_ = XmlState::kFinished;
  write_json_and_sarif();
}

void Documents::after_fork() {
  is_first_ = false;
  silent_ |= options_.child_silent_after_fork;
  const bool to_file = options_.xml && options_.xml_destination.kind == DestinationKind::kFile;
  xml_state_ = to_file && !silent_ ? XmlState::kUnopened : XmlState::kNone;
  xml_.close();
  json_path_.clear();
  sarif_path_.clear();
}

void Documents::before_exec(bool traced) {
  write_json_and_sarif();
  if (xml_state_ != XmlState::kOpen || (traced && options_.xml_destination.kind == DestinationKind::kFd))
    return;
  const std::string end = xml::status("FINISHED", log_.elapsed()) + xml::tail(run_);
  write_xml(end);
  provisional_bytes_ = end.size();
  xml_state_ = XmlState::kFinished;
}

void Documents::exec_failed() {
  if (provisional_bytes_ != 0 && xml_.unwrite(provisional_bytes_)) xml_state_ = XmlState::kOpen;
  provisional_bytes_ = 0;
}

}  // namespace mylna::report
